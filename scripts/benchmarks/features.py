"""What each feature, and inhibition control, adds to the CPU time of a sweep.

CONFIG is a Wong-Wang job with a monitor named bold, such as the dense benchmark. Each case is
timed beside the same job without it, in turns, and the least of each counts.
"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
FAST = 'monitors.fast={ kind = "temporal_average"; period = 10.0; variables = ["S_e"]; }'


def feature(kind: str, settings: str = "", monitor: str = "bold") -> str:
    return f'features.f={{ kind = "{kind}"; monitor = "{monitor}"; {settings} }}'


def cases(fc: Path, fcd: Path) -> dict[str, dict[str, str]]:
    """The override of each case, by the override that it shares with its baseline."""
    return {
        "": {
            "mean": feature("mean"),
            "variance": feature("variance"),
            "fc, scored": feature("fc", f'target = "{fc}";'),
            "fc, band-passed": feature("fc", "band = [0.01, 0.1];"),
            "fcd, scored": feature("fcd", f'target = "{fcd}";'),
            "spectrum": feature("spectrum"),
            "kuramoto": feature("kuramoto", "band = [0.04, 0.07];"),
            "inhibition control": "inhibition_control={ }",
        },
        FAST: {
            "fc at 100 Hz": feature("fc", monitor="fast"),
            "spectrum at 100 Hz": feature("spectrum", monitor="fast"),
            "kuramoto at 100 Hz": feature("kuramoto", "band = [8.0, 12.0];", "fast"),
        },
    }


def cpu_seconds(command: list[str], *overrides: str) -> float:
    words = [word for override in overrides if override for word in ("--set", override)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command + words, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("--program", default=str(ROOT / "build/axonal"))
    parser.add_argument("--duration", type=float, default=60000.0, help="ms")
    parser.add_argument("--regions", type=int, default=100, help="of the config's connectome")
    parser.add_argument("--runs", default="0-15")
    parser.add_argument("--passes", type=int, default=3, help="the first also compiles")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        fc, fcd = Path(scratch, "fc.npy"), Path(scratch, "fcd.npy")
        generator = np.random.default_rng(1)
        np.save(fc, np.corrcoef(generator.normal(size=(args.regions, 50))))
        np.save(fcd, generator.uniform(size=14000))
        command = [args.program, "run", args.config, "-o", f"{scratch}/out.h5", "--force"]
        command += ["--quiet", "--backend", "cpu", "--threads", "1", "--runs", args.runs]
        command += ["--set", f"duration={args.duration}"]
        for shared, group in cases(fc, fcd).items():
            passes = [
                [cpu_seconds(command, shared, case) for case in ["", *group.values()]]
                for _ in range(args.passes)
            ]
            baseline, *times = np.min(passes, axis=0)
            print(f"{'without':22} {baseline:6.2f} s")
            for name, seconds in zip(group, times):
                print(f"{name:22} {seconds:6.2f} s  {seconds / baseline - 1:+6.1%}", flush=True)


if __name__ == "__main__":
    main()
