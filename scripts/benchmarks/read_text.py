#!/usr/bin/env python3
"""Time the array reader beside numpy.loadtxt and scipy.sparse.load_npz, on the same files.

Axonal's time is that of a whole process, which reads the file into compressed rows and exits.
The peers' times are those of the call alone. Each is the best of several, from a warm file cache.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse

BUILD = Path(os.environ.get("AXONAL_BUILD", Path(__file__).resolve().parents[2] / "build"))


def best_time(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(name: str, path: Path, peer: Callable[[Path], object], repeats: int) -> None:
    command = [BUILD / "tests" / "dump_array", "sparse", path, "peak"]
    peak = int(subprocess.check_output(command)) / 1024
    ours = best_time(partial(subprocess.check_output, command), repeats)
    theirs = best_time(partial(peer, path), repeats)
    size = path.stat().st_size / 2**20
    print(f"| {name} | {size:.0f} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} | {peak:.0f} |")


def compare_text(path: Path, n: int, repeats: int) -> None:
    random = np.random.default_rng(0)
    reals = random.random((n, n))
    counts = random.integers(0, 1000, (n, n)) * (reals < 0.2)
    for name, values, form, separator in [
        ("reals, NumPy's default format", reals, "%.18e", " "),
        ("reals, 6 digits, commas", reals, "%.6g", ","),
        ("counts, 80% zeros", counts, "%d", " "),
    ]:
        np.savetxt(path, values, form, separator)
        load = partial(np.loadtxt, delimiter=separator)
        compare(f"{n} x {n} {name}", path, load, repeats)


def compare_sparse(path: Path, n: int, repeats: int) -> None:
    random = np.random.default_rng(0)
    columns = np.sort(random.integers(0, n, (n, 20), dtype=np.int32)).ravel()
    starts = np.arange(n + 1, dtype=np.int32) * 20
    matrix = scipy.sparse.csr_array((random.random(20 * n), columns, starts), (n, n))
    for packed in False, True:
        scipy.sparse.save_npz(path, matrix, packed)
        name = f"{n} rows of 20, {'compressed' if packed else 'plain'} .npz"
        compare(name, path, scipy.sparse.load_npz, repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=5000, help="of the text matrices")
    parser.add_argument("--sparse-rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| file | MiB | Axonal, s | peer, s | times faster | Axonal's peak MiB |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        compare_text(Path(folder, "w.txt"), options.size, options.repeats)
        compare_sparse(Path(folder, "w.npz"), options.sparse_rows, options.repeats)


if __name__ == "__main__":
    main()
