"""Random jobs against the replay. AXONAL_TEST_SEEDS=100:400 tries more of them."""

import os

import numpy as np
import pytest
from conftest import command, simulate

from .random_jobs import STEP, random_job
from .test_against_replay import assert_agrees

SEEDS = range(*map(int, os.environ.get("AXONAL_TEST_SEEDS", "0:2").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_job(tmp_path, backend, seed):
    job = random_job(seed)
    options = {"backend": backend, "precision": job.precision, "env": job.env}
    whole = simulate(tmp_path, job.settings, threads=job.threads, **options)
    last = job.n_runs - 1
    assert_agrees(whole, job.precision, sorted({0, last}))

    # The last run alone, stopped part of the way and then extended, has the same bits.
    early = f"duration={(61 + seed % 9) * STEP}"
    alone = simulate(tmp_path, whole.config, "--runs", last, "--set", early, **options)
    words = ["--runs", last, "--resume", "--backend", backend, "--precision", job.precision]
    command("run", whole.config, "-o", alone.output, *words, env=job.env)
    for monitor in job.settings["monitors"]:
        np.testing.assert_array_equal(alone.data(monitor)[0], whole.data(monitor)[last], monitor)
