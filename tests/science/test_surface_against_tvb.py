"""The replay's surfaces against TVB's simulator; tests/replay holds the engine to the replay."""

import numpy as np
import pytest
import scipy.sparse
from conftest import write_config
from replay.compare import error, replay
from replay.files import read_config
from replay.job import Job
from replay.networks import DT, SPEED, network, surface

lab = pytest.importorskip("tvb.simulator.lab", reason="tvb-library is not installed")


def tvb_cortex(connectivity, settings: dict):
    n = len(settings["region_mapping"])
    mesh = lab.surfaces.CorticalSurface(
        vertices=np.random.default_rng(0).random((n, 3)),
        vertex_normals=np.ones((n, 3)),
        triangles=(np.arange(n)[:, None] + [0, 1, 2]) % n,
    )
    mesh.configure()
    return lab.cortex.Cortex(
        region_mapping_data=lab.region_mapping.RegionMapping(
            array_data=settings["region_mapping"], connectivity=connectivity, surface=mesh
        ),
        local_connectivity=lab.local_connectivity.LocalConnectivity(
            matrix=scipy.sparse.csc_matrix(settings["local_connectivity"]), surface=mesh
        ),
        coupling_strength=np.r_[settings["strength"]],
    )


def test_surface(tmp_path):
    connectome, cortex = network(7), surface(43, 7)
    history = np.random.default_rng(1).uniform(-1, 1, (91, 2, 43))  # exactly the longest delay
    config = {
        "duration": 120 * DT,
        "connectome": connectome,
        "surface": cortex,
        "model": {"name": "generic_2d_oscillator", "d": 0.1},
        "coupling": {"name": "difference", "a": 1.5},
        "integrator": {"name": "heun", "dt": DT},
        "initial": {"history": history},
        "monitors": {"state": {"kind": "raw", "variables": ["V"]}},
    }
    path = write_config(tmp_path / "surface.cfg", config)
    _, ours = replay(Job(read_config(path), tmp_path))["state"]

    connectivity = lab.connectivity.Connectivity(
        weights=connectome["weights"],
        tract_lengths=connectome["lengths"],
        speed=np.r_[SPEED],
        centres=np.zeros((7, 3)),
        region_labels=np.array(list("abcdefg")),
    )
    connectivity.configure()
    simulator = lab.simulator.Simulator(
        connectivity=connectivity,
        conduction_speed=SPEED,
        surface=tvb_cortex(connectivity, cortex),
        model=lab.models.Generic2dOscillator(d=np.r_[0.1]),
        coupling=lab.coupling.Difference(a=np.r_[1.5]),
        integrator=lab.integrators.HeunDeterministic(dt=DT),
        initial_conditions=history[..., None],
        monitors=[lab.monitors.Raw()],
    )
    simulator.configure()
    [(_, theirs)] = simulator.run(simulation_length=config["duration"])
    assert error(ours, theirs[..., 0]) < 1e-6  # TVB's history is float32
