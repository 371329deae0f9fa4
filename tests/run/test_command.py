"""The subcommands, their exit statuses, and the result as other programs see it."""

import csv
import hashlib
import os
import pty
import subprocess

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import BUILD, PROGRAM, command, write_config
from sweeps import N_RUNS, arguments, datasets, run, write_sweep


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("sweep"))


@pytest.fixture(scope="module")
def result(config):
    run(config, config.with_suffix(".h5"))
    return config.with_suffix(".h5")


def test_help_and_version():
    listed = command("--help").stdout
    for name in ("run", "check", "init", "models", "info", "merge", "compile", "devices"):
        assert f"\n  {name} " in listed
        assert f"axonal {name}" in command(name, "--help").stdout
    assert command("--version").stdout.startswith("axonal 0.")
    assert "unknown command" in command("simulate", status=2).stderr
    assert "did you mean 'check'" in command("chek", status=2).stderr
    assert command("help", "Run").stdout == command("run", "--help").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--shard 4/4", "0/4 to 3/4"),
        ("--runs 100", "runs 0 to 99"),
        ("--runs 9-3", "rising range"),
        ("--runs 1 --shard 0/2", "not both"),
        ("--threads many", "--threads"),
        ("--precision half", "single, double"),
        ("--backend metal", "auto, cpu, cuda, opencl"),
        ("--force --resume", "give one"),
        ("--set model.aa=1", "aa"),
        ("--fast", "--help"),
        ("second.cfg", "unexpected argument"),
    ],
)
def test_bad_arguments_write_nothing(config, tmp_path, words, message):
    assert message in run(config, tmp_path / "out.h5", *words.split(), status=2)
    assert not list(tmp_path.iterdir())


def test_bad_outputs_lose_nothing(tmp_path):
    config = write_sweep(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    before = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    assert "-o OUT.h5" in command("run", config, status=2).stderr
    assert "no folder" in run(config, tmp_path / "absent/out.h5", status=2)
    assert "ordinary file" in run(config, tmp_path / "pipe", "--force", status=2)
    assert "also an input" in run(config, config, "--force", status=2)
    assert "also an input" in run(config, tmp_path / "target.txt", "--force", status=2)
    assert {path: path.stat().st_ino for path in tmp_path.iterdir()} == before


def test_an_explicit_back_end_never_falls_back(config, tmp_path):
    said = run(config, tmp_path / "out.h5", "--backend", "cuda", "--device", 999, status=None)
    assert "cuda" in said.lower() and not list(tmp_path.iterdir())


def test_a_small_plain_run_loads_no_driver_and_no_mpi(config, result, tmp_path):
    words = arguments(config, tmp_path / "out.h5", "--backend", "auto")
    loaded = command(*words, env={"LD_DEBUG": "libs"}).stderr
    assert "libhdf5" in loaded
    for library in ("libcuda", "libnvrtc", "libOpenCL", "libmpi", "libaxonal_mpi"):
        assert library not in loaded
    assert "libmpi" not in subprocess.check_output(["ldd", BUILD / "libaxonal.so"], text=True)


def test_default_threads_follow_the_affinity(config):
    words = [PROGRAM, "check", config]
    one = {min(os.sched_getaffinity(0))}
    said = subprocess.check_output(
        words, text=True, preexec_fn=lambda: os.sched_setaffinity(0, one)
    )
    assert "threads    1\n" in said


def test_the_starter_config_runs_and_is_never_overwritten(tmp_path):
    command("init", cwd=tmp_path)
    command("run", "axonal.cfg", "-o", "out.h5", "--set", "duration=50", cwd=tmp_path)
    assert datasets(tmp_path / "out.h5")["monitors/lfp/data"].shape == (32, 50, 1, 76)
    assert "exists" in command("init", cwd=tmp_path, status=2).stderr


def test_check_tells_runs_size_and_rounding(config, result, tmp_path):
    said = command("check", config).stdout
    assert f"runs       {N_RUNS}, of 20000 steps" in said
    size, unit = said.split("output     about ")[1].split()
    assert unit == "MB" and float(size) == pytest.approx(result.stat().st_size / 1e6, rel=0.05)
    pair = {
        "duration": 10.0,
        "connectome": {
            "weights": np.array([[0.0, 1.0], [1.0, 0.0]]),
            "lengths": np.array([[0.0, 0.03], [2.04, 0.0]]),
            "speed": 1.0,
        },
        "model": {"name": "linear"},
        "integrator": {"dt": 0.1},
        "monitors": {"x": {"kind": "raw"}},
    }
    said = command("check", write_config(tmp_path / "pair.cfg", pair)).stdout
    assert "up to 20 steps (2 ms); rounding moves one by 0.04 ms at most, and 1 to zero" in said


def test_compile_serves_a_machine_without_a_compiler(config, tmp_path):
    cache = {"AXONAL_CACHE": str(tmp_path / "cache")}
    command("compile", config, "--backend", "cpu", "--threads", 1, env=cache)
    command(*arguments(config, tmp_path / "out.h5"), env=cache | {"PATH": str(tmp_path)})
    assert len(command("compile", config, "--source").stdout.splitlines()) > 100


def test_models_lists_and_describes():
    assert "generic_2d_oscillator" in command("models").stdout
    assert "tau" in command("models", "generic_2d_oscillator").stdout
    assert "derivatives" in command("models", "kuramoto", "--source").stdout
    command("models", "generic_3d_oscillator", status=2)
    assert "'jansen_rit'" in command("models", "JansenRit", "--source", status=2).stderr


def test_the_bar_needs_a_terminal(config, tmp_path):
    def on_a_terminal(*more):
        screen, terminal = pty.openpty()
        words = [PROGRAM, *arguments(config, tmp_path / "out.h5", "--force", *more)]
        subprocess.run(words, stderr=terminal, check=True)
        os.write(terminal, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(screen, 65536)
        os.close(screen)
        os.close(terminal)
        return shown.decode()

    assert "]   0%" in on_a_terminal()
    assert "%" not in on_a_terminal("--quiet")
    said = run(config, tmp_path / "out.h5", "--force")
    assert "%" not in said and f"{N_RUNS} runs in" in said and "node-steps/s on cpu" in said


def test_a_diverging_run_is_named_and_the_others_finish(tmp_path):
    (tmp_path / "w.csv").write_text(",left,right\nleft,0,1\nright,1,0\n")
    growth = {
        "duration": 200.0,
        "connectome": {"weights": "w.csv"},
        "model": {"name": "linear"},
        "coupling": {"name": "linear", "a": 0.0},
        "integrator": {"name": "euler", "dt": 1.0},
        "initial": {"x": [0.0, 1.0]},
        "monitors": {"x": {"kind": "raw"}},
        "sweep": ({"parameter": "model.gamma", "values": [-0.5, 1.0, 0.0]},),
    }
    config, output = write_config(tmp_path / "growth.cfg", growth), tmp_path / "out.h5"
    line = "run 1 (model.gamma = 1): x diverged at node 1 (right), t = 128 ms"  # 2^128 overflows
    assert line in run(config, output, "--quiet", status=3)
    assert line in command("info", output).stdout
    assert line in run(config, output, "--resume", status=3)
    found = datasets(output)
    assert found["status"].tolist() == [0, 1, 0] and found["failure_node"].tolist() == [-1, 1, -1]
    assert (found["monitors/x/data"][2, :, 0, 1] == 1).all()


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_xarray_unstacks_the_grid(result, engine):
    pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
    with xr.open_datatree(result, engine=engine) as tree:
        data = tree["monitors/lfp/data"].assign_coords(tree["sweep"].to_dataset().data_vars)
        assert data.dims == ("run", "time", "variable", "node")
        assert tree["features/fc/data"].dims == ("run", "node", "other_node")
        assert data["time"].attrs["units"] == "ms"
        grid = data.set_index(run=["coupling.a", "connectome.speed", "repeat"]).unstack("run")
        chosen = grid.sel({"coupling.a": 0.02, "connectome.speed": 2.0, "repeat": 1})
        series = chosen.sel(variable="W", node="synthetic-3").values
        assert tree["sweep"].attrs["shape"].tolist() == [25, 2, 2]
    assert (series == datasets(result)["monitors/lfp/data"][97, :, 1, 3]).all()


def test_provenance_is_enough_to_run_again(config, result, tmp_path):
    digest = hashlib.sha256(config.with_name("target.txt").read_bytes()).hexdigest()
    assert f"{digest}  target.txt" in command("info", result).stdout
    assert "derivatives" in command("info", result, "--model").stdout
    again = write_sweep(tmp_path, command("info", result, "--config").stdout)
    run(again, tmp_path / "out.h5")
    got, expected = (datasets(p)["monitors/lfp/data"] for p in (tmp_path / "out.h5", result))
    assert (got == expected).all()


def test_info_ranks_and_exports_the_runs(result):
    found = datasets(result)
    order = np.lexsort((-found["scores/goodness"], -found["scores/pooled_goodness"]))
    table = command("info", result, "--best", 3).stdout.split("best runs\n")[1].splitlines()
    assert [int(line.split()[0]) for line in table[1:]] == order[:3].tolist()
    rows = list(csv.DictReader(command("info", result, "--csv").stdout.splitlines()))
    for heading, name in (("coupling.a", "sweep/coupling.a"), ("fc.score", "features/fc/score")):
        assert [float(row[heading]) for row in rows] == found[name].tolist()


def test_subjects_share_no_batch_and_their_names_are_no_formulas(tmp_path):
    names, gains = ["=1+1.txt", 'b,"c".txt'], [1.0, 3.0]
    for name, gain in zip(names, gains, strict=True):
        np.savetxt(tmp_path / name, gain * (1 - np.eye(2)))
    subjects = {
        "duration": 1.0,
        "connectome": {"weights": names[0]},
        "model": {"name": "linear", "gamma": -1.0},
        "integrator": {"name": "euler", "dt": 1.0},
        "initial": {"x": 1.0},
        "monitors": {"x": {"kind": "raw"}},
        "sweep": (
            {"parameter": "coupling.a", "values": [1.0, 2.0]},
            {"parameter": "connectome.weights", "files": names},
        ),
    }
    run(write_config(tmp_path / "subjects.cfg", subjects), tmp_path / "out.h5")
    assert datasets(tmp_path / "out.h5")["monitors/x/data"][:, 0, 0, 0].tolist() == [1, 3, 2, 6]
    rows = csv.DictReader(command("info", tmp_path / "out.h5", "--csv").stdout.splitlines())
    assert [row["connectome"] for row in rows] == ["'=1+1.txt", names[1]] * 2
    said = run(tmp_path / "subjects.cfg", tmp_path / "big.h5", "--set", "initial.x=1e38", status=3)
    assert f"run 3 (connectome = {names[1]}, coupling.a = 2)" in said


def test_info_refuses_what_is_not_a_result(config, result, tmp_path):
    assert "not a whole HDF5 file" in command("info", config, status=2).stderr
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["x"] = [1.0]
    assert "not an Axonal result" in command("info", tmp_path / "other.h5", status=2).stderr
    with h5py.File(tmp_path / "other.h5", "r+") as other:
        other.attrs["format_version"] = 2
    assert "update Axonal" in command("info", tmp_path / "other.h5", status=2).stderr
    assert "not a shard" in command("merge", result, "-o", tmp_path / "m.h5", status=2).stderr
