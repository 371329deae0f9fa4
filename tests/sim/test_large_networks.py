"""Sparse networks too large for a matrix, against sums written with SciPy."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import command, write_config
from scipy import sparse

NODES, DEGREE, STEPS = 100_000, 6, 70


def scrambled_ring(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Neighbours on a ring whose nodes are numbered at random: worth reordering."""
    place = np.repeat(np.arange(NODES), DEGREE)
    neighbour = (place + np.tile([-3, -2, -1, 1, 2, 3], NODES)) % NODES
    name = random.permutation(NODES)
    return name[place], name[neighbour]


@pytest.mark.parametrize("shortest", [0, 15])
def test_a_reordered_network_sums_the_right_edges(tmp_path: Path, shortest: int) -> None:
    random = np.random.default_rng(shortest)
    target, source = scrambled_ring(random)
    weight = random.normal(size=target.size) / DEGREE
    delay = random.integers(shortest, 40, target.size)
    for name, values in (("weights", weight), ("lengths", delay + 0.25)):
        sparse.save_npz(tmp_path / name, sparse.csr_array((values, (target, source))), False)
    start = random.normal(size=NODES)
    config = {
        "duration": STEPS,
        "connectome": {"weights": "weights.npz", "lengths": "lengths.npz", "speed": 1.0},
        "model": {"name": "linear", "gamma": 0.5},
        "coupling": {"name": "linear", "a": 1.0},
        "integrator": {"name": "identity", "dt": 1.0},
        "initial": {"x": start},
        "monitors": {"last": {"kind": "subsample", "period": STEPS}},
    }
    history = np.tile(start, (STEPS + 1, 1))
    for n in range(STEPS):
        carried = weight * history[np.maximum(n - delay, 0), source]
        history[n + 1] = 0.5 * history[n] + np.bincount(target, carried, NODES)

    results = []
    for threads in (1, 2):
        output = tmp_path / f"{threads}.h5"
        arguments = ["-o", output, "--threads", threads, "--backend", "cpu"]
        command("run", write_config(tmp_path / "ring.cfg", config), *arguments)
        with h5py.File(output) as result:
            results.append(result["monitors/last/data"][0, 0, 0])
    np.testing.assert_allclose(results[0], history[-1], atol=1e-5 * np.abs(history[-1]).max())
    np.testing.assert_array_equal(results[0], results[1])
