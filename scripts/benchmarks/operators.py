#!/usr/bin/env python3
"""Times the operators on one core, beside memcpy and a NumPy loop.

Bytes are those read plus those written. An operator and its peer take turns, and each counts with
its best time. The exit status is 1 if a ratio misses its target.
"""

import argparse
import ctypes
import os
import sys
import time
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_int64, c_void_p
from pathlib import Path

import numpy as np

ROLE_INC = 1
ROOT = Path(__file__).resolve().parents[2]
random = np.random.default_rng(0)


class Operators:
    def __init__(self, build: Path) -> None:
        self.library = ctypes.CDLL(str(build / "libaxonal.so"))
        self.error = ctypes.create_string_buffer(2048)
        self.context = self.new("context_open", b"cpu", c_int(0))

    def call(self, name: str, *arguments: object) -> None:
        wide = [c_int64(value) if type(value) is int else value for value in arguments]
        if getattr(self.library, f"axn_{name}")(*wide, self.error):
            sys.exit(self.error.value.decode())

    def new(self, name: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self.call(name, *arguments, byref(made))
        return made

    def ragged(self, vectors: list[np.ndarray]) -> c_void_p:
        rows = np.array([vector.size for vector in vectors], np.int64)
        data = np.array([vector.ctypes.data for vector in vectors], np.uintp)
        kind = c_int(0)
        return self.new(
            "ragged_create", self.context, kind, rows.size, rows.ctypes, None, data.ctypes
        )

    def increment_plan(self, vectors: list[np.ndarray]) -> tuple[c_void_p, c_void_p]:
        """y += a * x, for vectors that are all the a, then all the x, then all the y."""
        signals, count = self.ragged(vectors), len(vectors) // 3
        plan = self.new("signal_plan_create", signals)
        defaults = (c_float(1), c_float(1), c_int(0), c_int(0))
        for k in range(count):
            items = (k, count + k, 2 * count + k)
            self.call("signal_plan_add", plan, c_int(ROLE_INC), *items, *defaults)
        return signals, plan


def race(rounds: int, *runners: Callable[[], object]) -> list[float]:
    best = [float("inf")] * len(runners)
    for _ in range(rounds):
        for i, runner in enumerate(runners):
            start = time.perf_counter()
            runner()
            best[i] = min(best[i], time.perf_counter() - start)
    return best


def share_of_memcpy(runner: Callable[[], object], n_bytes: int, rounds: int) -> float:
    """memcpy moves as many bytes."""
    source, target = np.ones(n_bytes // 2, np.uint8), np.ones(n_bytes // 2, np.uint8)
    own, peer = race(
        rounds, runner, lambda: ctypes.memmove(target.ctypes, source.ctypes, source.size)
    )
    return peer / own


def large_items(operators: Operators, size: int, rounds: int) -> float:
    vectors = [random.random(size // 4, np.float32) for _ in range(12)]
    signals, plan = operators.increment_plan(vectors)
    share = share_of_memcpy(lambda: operators.call("signal_plan_run", plan, 1), 16 * size, rounds)
    got = np.empty_like(vectors[8])
    operators.call("ragged_read", signals, 8, got.ctypes, got.size)
    np.testing.assert_allclose(got, vectors[8] + rounds * vectors[0] * vectors[4], rtol=1e-4)
    operators.library.axn_signal_plan_free(plan)
    operators.library.axn_ragged_free(signals)
    return share


def transpose(operators: Operators, rows: int, columns: int, rounds: int) -> float:
    values = random.random((rows, columns), np.float32)
    layout = (rows, columns, columns, 1)
    matrix = operators.new("matrix_upload", operators.context, values.ctypes, *layout)
    out = operators.new("matrix_transpose", matrix)
    share = share_of_memcpy(
        lambda: operators.call("matrix_transpose", matrix, byref(out)), 2 * values.nbytes, rounds
    )
    got = np.empty((columns, rows), np.float32)
    operators.call("matrix_download", out, got.ctypes, got.size)
    assert np.array_equal(got, values.T)
    operators.library.axn_matrix_free(matrix)
    operators.library.axn_matrix_free(out)
    return share


def named_transpose(operators: Operators, extents: tuple[int, ...], to: str, rounds: int) -> float:
    values = random.random(extents, np.float32)
    old, new = ((ctypes.c_char_p * 3)(*(name.encode() for name in names)) for names in ("abc", to))
    space = (c_int(3), old, np.array(extents, np.int64).ctypes)
    tensor = operators.new("tensor_upload", operators.context, *space, values.ctypes, values.size)
    arguments = ("tensor_transpose", tensor, c_int(3), new)
    out = operators.new(*arguments)
    share = share_of_memcpy(
        lambda: operators.call(*arguments, byref(out)), 2 * values.nbytes, rounds
    )
    wanted = np.einsum(f"abc->{to}", values)
    got = np.empty(wanted.shape, np.float32)
    operators.call("tensor_download", out, got.ctypes, got.size)
    assert np.array_equal(got, wanted)
    operators.library.axn_tensor_free(tensor)
    operators.library.axn_tensor_free(out)
    return share


def small_items(operators: Operators, rounds: int) -> tuple[float, float]:
    """As parts of a NumPy loop's time: a plan's step, and a call that also checks and prepares."""
    sizes = random.integers(1, 33, 10_000)
    a, x, y = ([random.random(size, np.float32) for size in sizes] for _ in range(3))
    _, plan = operators.increment_plan(a + x + y)
    operands = [operators.ragged(vectors) for vectors in (a, x, y)]

    def numpy_loop() -> None:
        for a_k, x_k, y_k in zip(a, x, y, strict=True):
            y_k += a_k * x_k

    planned, called, peer = race(
        rounds,
        lambda: operators.call("signal_plan_run", plan, 1),
        lambda: operators.call("elementwise_inc", *operands, None, None, None, c_int(0)),
        numpy_loop,
    )
    return planned / peer, called / peer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--build", type=Path, default=os.environ.get("AXONAL_BUILD", ROOT / "build")
    )
    parser.add_argument("--side", type=int, default=4096, help="large arrays have side^2 elements")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    if options.side < 64 or options.rounds < 2:
        parser.error("--side is at least 64, and --rounds at least 2")
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    operators, side, rounds = Operators(options.build), options.side, options.rounds
    met = []

    def report(name: str, ratio: float, target: float, at_least: bool = True) -> None:
        met.append(ratio >= target if at_least else ratio < target)
        goal = f"{'at least' if at_least else 'under'} {target:.2f}"
        print(f"  {name:<48}{ratio:6.3f}   {goal}{'' if met[-1] else '   MISSED'}", flush=True)

    print("Bytes per second, as a share of memcpy's")
    size = side * side
    report(f"elementwise_inc, 4 items of {size // 4}", large_items(operators, size, rounds), 0.7)
    for rows, columns in ((side, side), (side - 37, side + 41), (size // 16, 16), (16, size // 16)):
        report(f"transpose {rows} x {columns}", transpose(operators, rows, columns, rounds), 0.4)
    extents = (side // 16, side // 16 + 3, 250)
    for to in ("acb", "bac", "bca", "cab", "cba"):
        name = f"named transpose {' x '.join(map(str, extents))}, abc to {to}"
        report(name, named_transpose(operators, extents, to, rounds), 0.4)
    print("Time for 10,000 items of 1 to 32 elements, as a share of a NumPy loop's")
    planned, called = small_items(operators, rounds)
    report("a plan's step", planned, 0.1, at_least=False)
    report("one call, with its checks", called, 0.1, at_least=False)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
