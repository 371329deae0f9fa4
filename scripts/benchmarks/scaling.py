#!/usr/bin/env python3
"""How a job scales with threads, ranks, runs and duration, and how soon it starts.

    scripts/benchmarks/scaling.py build/axonal [threads|ranks|runs|memory|start]...

Whole processes are timed by the clock, alternating, best of --rounds. Use a quiet machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SWEEP = """
duration = 10000.0;
seed = 42;
connectome = { synthetic = { regions = 76; density = 0.27; seed = 1; }; speed = 3.0; };
model = { name = "generic_2d_oscillator"; };
integrator = { name = "heun"; dt = 0.1; };
noise = { sigma = 0.01; };
initial = { V = 0.0; W = 0.0; };
monitors = { lfp = { kind = "temporal_average"; period = 100.0; variables = ["V"]; }; };
sweep = ( { parameter = "coupling.a"; from = 0.0; to = 0.015; count = 64; } );
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    rounds: int

    def command(self, *settings: str, threads: int = 1, ranks: int = 0) -> list[str]:
        launcher = ["mpirun", "-n", str(ranks)] if ranks else []
        words = [str(self.program), "run", "sweep.cfg", "-o", "out.h5", "--backend", "cpu"]
        return [*launcher, *words, f"--threads={threads}", *(f"--set={s}" for s in settings)]

    def once(self, command: list[str], cache: str = "cache") -> Cost:
        (self.folder / "out.h5").unlink(missing_ok=True)
        environment = os.environ | {
            "AXONAL_CACHE": str(self.folder / cache),
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_oob_tcp_if_include": "lo",
        }
        began = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=self.folder, env=environment, stderr=subprocess.PIPE
        )
        said = process.stderr.read() if process.stderr else b""
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{' '.join(command)} failed:\n{said.decode()}")
        return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)

    def compare(self, *commands: list[str]) -> list[Cost]:
        for command in commands:  # so that the compiler's time and memory are not counted
            self.once(command)
        rounds = [[self.once(command) for command in commands] for _ in range(self.rounds)]
        return [min(costs) for costs in zip(*rounds, strict=True)]


def speed_up(what: str, one: Cost, two: Cost) -> str:
    ratio = one.seconds / two.seconds
    return f"two {what} are {ratio:.2f} times one ({two.seconds:.2f} s, {one.seconds:.2f} s)"


def threads(bench: Bench) -> str:
    return speed_up("threads", *bench.compare(bench.command(), bench.command(threads=2)))


def ranks(bench: Bench) -> str:
    commands = (bench.command("repeats=8", ranks=count) for count in (1, 2))
    return speed_up("ranks", *bench.compare(*commands))


def runs(bench: Bench) -> str:
    short = ("duration=1.0", "monitors.lfp.period=1.0", "connectome.synthetic.regions=8")
    axis = 'sweep=( { parameter = "coupling.a"; from = 0.0; to = 0.015; count = %d; } )'
    few, many = bench.compare(*(bench.command(*short, axis % n) for n in (100_000, 1_000_000)))
    return (
        f"a million short runs take {many.seconds / few.seconds:.1f} times as long as 100,000 "
        f"({many.seconds:.2f} s, {few.seconds:.2f} s) and peak at {many.megabytes:.0f} MB"
    )


def memory(bench: Bench) -> str:
    bench.once(bench.command(threads=2))
    usual, long = (bench.once(bench.command(f"duration={d}", threads=2)) for d in (1e4, 1e5))
    return f"the sweep peaks at {usual.megabytes:.0f} MB; ten times longer, at {long.megabytes:.0f}"


def start(bench: Bench) -> str:
    command = bench.command("duration=0.1", "monitors.lfp.period=0.1")
    cold = min(bench.once(command, cache=f"empty-{i}") for i in range(bench.rounds))
    (warm,) = bench.compare(command)
    return f"one step takes {cold.seconds:.2f} s with a new kernel, {warm.seconds:.3f} s cached"


def main() -> None:
    measures = {measure.__name__: measure for measure in (threads, ranks, runs, memory, start)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("program", type=Path)
    parser.add_argument("measures", nargs="*", default=list(measures))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.measures) - set(measures):
        parser.error(f"no such measure: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "sweep.cfg").write_text(SWEEP)
        bench = Bench(options.program.resolve(), Path(folder), options.rounds)
        for name in options.measures:
            print(f"{name}: {measures[name](bench)}", flush=True)


if __name__ == "__main__":
    main()
