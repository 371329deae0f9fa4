"""However a sweep is split, it gives the same bits."""

import os
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import command
from sweeps import (
    N_RUNS,
    OFTEN,
    assert_identical,
    datasets,
    finish,
    finished_rows,
    resume_and_compare,
    run,
    start_ranks,
    wait_until,
    write_sweep,
)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("sweep"))


@pytest.fixture(scope="module")
def whole(config):
    run(config, config.with_suffix(".h5"))
    found = datasets(config.with_suffix(".h5"))
    assert len(np.unique(found["monitors/lfp/data"][:, -1, 0, 0])) == N_RUNS
    assert np.isfinite(found["scores/pooled_goodness"]).all()
    return found


@pytest.fixture(scope="module")
def shards(config):
    paths = [config.with_name(f"shard-{i}.h5") for i in range(3)]
    for i, path in enumerate(paths):
        run(config, path, "--shard", f"{i}/3")
    return paths


def attributes(path):
    found = {}
    with h5py.File(path) as result:

        def keep(name, item):
            for key in item.attrs.keys() - {"DIMENSION_LIST", "REFERENCE_LIST"}:
                found[name, key] = np.asarray(item.attrs[key]).tolist()
            if isinstance(item, h5py.Dataset) and not item.is_scale:
                found[name] = [dimension[0].name for dimension in item.dims]

        keep("/", result)
        result.visititems(keep)
    return found


def test_threads(config, whole, tmp_path):
    run(config, tmp_path / "out.h5", "--threads", 3)
    assert_identical(datasets(tmp_path / "out.h5"), whole)


def test_merged_shards_equal_the_whole(config, whole, shards, tmp_path):
    command("merge", *reversed(shards), "-o", tmp_path / "out.h5")
    assert_identical(datasets(tmp_path / "out.h5"), whole)
    assert attributes(tmp_path / "out.h5") == attributes(config.with_suffix(".h5"))


def test_more_shards_than_runs(config, tmp_path):
    text = config.read_text().replace("count = 25", "count = 2").replace("repeats = 2;", "")
    small = write_sweep(tmp_path, text.replace("2000.0", "200.0"))
    run(small, tmp_path / "whole.h5")
    for i in range(5):
        run(small, tmp_path / f"shard-{i}.h5", "--shard", f"{i}/5")
    command("merge", *tmp_path.glob("shard-*.h5"), "-o", tmp_path / "out.h5")
    assert_identical(datasets(tmp_path / "out.h5"), datasets(tmp_path / "whole.h5"))


def test_merge_names_missing_and_repeated_shards(shards, tmp_path):
    output = tmp_path / "out.h5"
    assert "missing: 0,2" in command("merge", shards[1], "-o", output, status=2).stderr
    assert "both shard 1" in command("merge", *shards, shards[1], "-o", output, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_merge_refuses_another_config_or_input(config, shards, tmp_path):
    def refusal():
        return command("merge", *shards[:2], other, "-o", tmp_path / "out.h5", status=2).stderr

    other = tmp_path / "other.h5"
    run(config, other, "--shard", "2/3", "--set", "seed=8")
    assert "seed was 7, and is now 8" in refusal()
    moved = write_sweep(tmp_path)
    np.savetxt(tmp_path / "target.txt", np.loadtxt(tmp_path / "target.txt") ** 3)
    run(moved, other, "--shard", "2/3", "--force")
    assert "target.txt have changed" in refusal()
    assert not (tmp_path / "out.h5").exists()


def test_merge_keeps_an_existing_file(shards, tmp_path):
    output = tmp_path / "out.h5"
    output.write_text("precious")
    assert "--force" in command("merge", *shards, "-o", output, status=2).stderr
    assert output.read_text() == "precious"
    command("merge", *shards, "-o", shards[0], "--force", status=2)


def test_chosen_runs_keep_their_noise_under_richer_monitors(config, whole, tmp_path):
    output = tmp_path / "out.h5"
    richer = 'monitors.all={ kind = "raw"; }'
    run(config, output, "--runs", "21-22, 17,22", "--set", richer)
    found = datasets(output)
    assert found["run"].tolist() == [17, 21, 22]
    for name in ("monitors/lfp/data", "features/fc/data", "sweep/coupling.a", "sweep/repeat"):
        assert (found[name] == whole[name][[17, 21, 22]]).all(), name


def test_three_ranks_with_an_empty_cache(config, whole, tmp_path, monkeypatch):
    monkeypatch.setenv("AXONAL_CACHE", str(tmp_path / "cache"))
    said = finish(start_ranks(3, config, tmp_path / "out.h5"))
    assert said.count("node-steps/s") == 1 and "3 ranks" in said
    assert_identical(datasets(tmp_path / "out.h5"), whole)


def test_ranks_with_threads_share_many_short_runs(config, tmp_path):
    more = ("--set", "duration=80.0", "--set", "repeats=100")
    run(config, tmp_path / "whole.h5", *more)
    finish(start_ranks(2, config, tmp_path / "out.h5", *more, "--threads", 2))
    assert_identical(datasets(tmp_path / "out.h5"), datasets(tmp_path / "whole.h5"))


def test_ranks_refuse_together(config, tmp_path):
    (tmp_path / "out.h5").write_text("precious")
    assert finish(start_ranks(2, config, tmp_path / "out.h5"), 2).count("--force") == 1


def rank_process(launcher, rank):
    for process in Path("/proc").glob("[0-9]*"):
        try:
            parent = int((process / "stat").read_text().rpartition(")")[2].split()[1])
            if parent != launcher.pid:
                continue
            if f"OMPI_COMM_WORLD_RANK={rank}" in (process / "environ").read_text().split("\0"):
                return int(process.name)
        except OSError:
            continue
    raise AssertionError(f"rank {rank} has ended too soon")


@pytest.mark.parametrize(
    ("rank", "how", "ranks_after"),
    [(0, signal.SIGKILL, 2), (2, signal.SIGKILL, 1), (1, signal.SIGTERM, 2)],
)
def test_a_rank_is_killed(config, tmp_path, rank, how, ranks_after):
    output, more = tmp_path / "out.h5", ("--set", "repeats=12", *OFTEN)
    expected = config.with_name("longer.h5")
    run(config, expected, *more[:2], "--resume")
    launcher = start_ranks(3, config, output, *more)
    wait_until(launcher, lambda: len(finished_rows(output)))
    os.kill(rank_process(launcher, rank), how)
    finish(launcher, None)
    assert launcher.returncode != 0 and not output.exists()
    n_finished, _ = resume_and_compare(
        output,
        datasets(expected),
        lambda: finish(start_ranks(ranks_after, config, output, *more[:2], "--resume")),
    )
    assert n_finished > 0
