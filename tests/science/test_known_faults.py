"""Kinds of fault that simulators have shipped. Most tests share one kernel."""

import copy

import numpy as np
import pytest
from conftest import command, simulate, write_config
from pytest import approx

WEIGHTS = np.array([[0, 0.5, 0], [2.0, 0.1, -0.3], [0.2, 0, 0]])
LENGTHS = np.array([[0, 12.0, 0], [30.0, 3.0, 15.0], [21.0, 0, 0]])


def config(**changes: object) -> dict:
    return {
        "duration": 40.0,
        "seed": 3,
        "connectome": {"weights": WEIGHTS, "lengths": LENGTHS, "speed": 3.0},
        "model": {"name": "linear", "gamma": -0.1},
        "coupling": {"name": "linear", "a": 0.1},
        "integrator": {"name": "euler", "dt": 0.1},
        "monitors": {"x": {"kind": "raw"}},
    } | changes


def first_step_moved(folder, backend: str, dt: float, lengths: np.ndarray, sender: int) -> list:
    """The step at which each node first moves, after the sender jumps from 0 to 1 at t = 0."""
    history = np.zeros((2, 1, 3))
    history[1, 0, sender] = 1
    settings = config(
        connectome={"weights": WEIGHTS, "lengths": lengths, "speed": 3.0},
        integrator={"name": "euler", "dt": dt},
        initial={"history": history},
    )
    x = simulate(folder, settings, backend=backend).data("x")[0, :, 0]
    return (x != 0).argmax(axis=0).tolist()


@pytest.mark.parametrize("dt", [1.0, 0.25, 0.1, 0.02])
def test_a_delay_is_length_over_speed_in_its_own_direction(tmp_path, backend, dt):
    assert first_step_moved(tmp_path, backend, dt, LENGTHS, 0) == approx([0, 10 / dt, 7 / dt])
    through_node_0 = 4 / dt + 1 + 7 / dt  # which takes one step to answer
    assert first_step_moved(tmp_path, backend, dt, LENGTHS, 1) == approx(
        [4 / dt, 0, through_node_0]
    )


def test_a_delay_halfway_between_steps_goes_to_the_even_one(tmp_path, backend):
    lengths = LENGTHS.copy()
    lengths[1:, 0] = 7.5, 10.5
    assert first_step_moved(tmp_path, backend, 1.0, lengths, 0) == [0, 2, 4]


def test_step_counts_are_rounded_and_not_truncated(tmp_path, backend):
    assert simulate(tmp_path, config(duration=0.7), backend=backend).data("x").shape[1] == 7
    every_step = simulate(tmp_path, config(duration=2.1), backend=backend).data("x")
    monitors = {"x": {"kind": "subsample", "period": 0.7}}
    run = simulate(tmp_path, config(duration=2.1, monitors=monitors), backend=backend)
    np.testing.assert_array_equal(run.data("x"), every_step[:, 6::7])


def test_without_coupling_speed_changes_nothing(tmp_path, backend):
    uncoupled = config(coupling={"name": "linear", "a": 0.0}, noise={"sigma": 0.1})
    slow, fast = (
        simulate(tmp_path, uncoupled, "--set", f"connectome.speed={speed}", backend=backend)
        for speed in (0.5, 40.0)
    )
    assert slow.data("x").std() > 0.1
    np.testing.assert_array_equal(slow.data("x"), fast.data("x"))


EVERYTHING = config(
    noise={"sigma": 0.1, "tau": 2.0},
    stimuli=[{"variables": ["x"], "weights": [1.0, 0.0, 0.5], "waveform": "sin(0.3 * t)"}],
    plasticity={"period": 1.3, "rate": 0.001, "decay": 0.002, "pre": "tanh(x)", "post": "tanh(x)"},
    monitors={
        "x": {"kind": "temporal_average", "period": 0.7},
        "bold": {"kind": "bold", "period": 5.0},
        "kernel": {"kind": "bold_kernel", "period": 8.0},
    },
    checkpoint={"keep_final": True},
    repeats=2,
)


def recorded(run) -> np.ndarray:
    return np.concatenate([run.data(name).ravel() for name in EVERYTHING["monitors"]])


def test_a_run_in_pieces_equals_the_whole_bit_for_bit(tmp_path, backend):
    whole = simulate(tmp_path, EVERYTHING, backend=backend)
    pieces = simulate(tmp_path, EVERYTHING, "--set", "duration=13.1", backend=backend)
    for duration in (15.4, 40.0):  # the second piece is shorter than the longest delay
        options = ["--backend", backend, "--resume", "--set", f"duration={duration}"]
        done = command("run", pieces.config, "-o", pieces.output, *options)
        assert "again" not in done.stderr
    np.testing.assert_array_equal(recorded(pieces), recorded(whole))


def test_every_setting_changes_the_result(tmp_path):
    changes = {
        "seed": 4,
        "connectome.speed": 2.0,
        "connectome.transpose": True,
        "connectome.diagonal": False,
        "connectome.threshold": 0.25,
        "connectome.normalize": "mean",
        "connectome.scale": 0.5,
        "model.gamma": -0.2,
        "coupling.a": 0.2,
        "coupling.aj": 0.5,
        "integrator.dt": 0.05,
        "noise.sigma": 0.2,
        "noise.tau": 3.0,
        "initial.x": 0.5,
        **{f"plasticity.{key}": 0.003 for key in ("rate", "decay")},
        "plasticity.period": 2.0,
        "plasticity.sign": "positive",
        "monitors.x.discard": 5.0,
        **{f"monitors.bold.{key}": 0.5 for key in ("kappa", "gamma", "tau", "alpha", "rho", "V0")},
        **{f"monitors.kernel.{key}": 0.5 for key in ("tau_s", "tau_f", "k_1", "V_0")},
    }
    seen = {recorded(simulate(tmp_path, EVERYTHING, precision="double")).tobytes(): "no change"}
    for path, value in changes.items():
        group = settings = copy.deepcopy(EVERYTHING)
        *parents, key = path.split(".")
        for parent in parents:
            group = group.setdefault(parent, {})
        group[key] = value
        result = recorded(simulate(tmp_path, settings, precision="double")).tobytes()
        assert seen.setdefault(result, path) == path


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"integrator": {"name": "rk4", "dt": 0.1}, "noise": {"sigma": 0.1}}, "noise"),
        ({"coupling": {"name": "scaling", "b": 1.0}}, "b"),
        ({"monitors": {"x": {"kind": "subsample", "period": 1.0, "kappa": 0.5}}}, "kappa"),
        ({"monitors": {"x": {"kind": "raw", "period": 1.0}}}, "period"),
        ({"noise": {"tau": 5.0}}, "sigma"),
        (
            {
                "model": {"name": "jansen_rit"},
                "sweep": [{"parameter": "model.p_min", "values": [0.1, 0.2]}],
            },
            "p_min",
        ),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(tmp_path, changes, named):
    run = simulate(tmp_path, config(**changes), status=2)
    assert named in run.stderr.replace(str(tmp_path), "")
    assert not run.output.exists()


def test_negative_blood_flow_and_a_constant_signal_are_flagged(tmp_path, backend):
    settings = config(
        duration=4000.0,
        model={"name": "linear", "gamma": 0.0},
        coupling={"name": "linear", "a": 0.0},
        integrator={"name": "euler", "dt": 1.0},
        initial={"x": 0.0},
        monitors={"bold": {"kind": "bold", "period": 100.0}},
        features={"fc": {"kind": "fc", "monitor": "bold"}},
        sweep=[{"parameter": "initial.x", "values": [0.5, -5.0, 0.0]}],
    )
    run = simulate(tmp_path, settings, backend=backend, status=3)
    assert run["status"].tolist() == [0, 2, 4]
    assert "blood flow" in run.stderr
    assert "constant" in run.stderr


def test_a_huge_length_without_a_weight_costs_and_changes_nothing(tmp_path, backend):
    huge = config(connectome={"weights": WEIGHTS, "lengths": np.where(WEIGHTS, LENGTHS, 1e12)})
    results = [simulate(tmp_path, item, backend=backend).data("x") for item in (config(), huge)]
    np.testing.assert_array_equal(*results)
    costs = [
        command("check", write_config(tmp_path / "cost.cfg", item)).stdout
        for item in (config(), huge)
    ]
    assert "memory" in costs[0].lower()
    assert costs[0] == costs[1]


def test_row_normalisation_leaves_an_isolated_region_alone_and_says_so(tmp_path, backend):
    weights = WEIGHTS * [[1], [1], [0]]
    connectome = {"weights": weights, "lengths": LENGTHS, "normalize": "row_sum"}
    settings = config(connectome=connectome, initial={"x": [1.0, 1.0, 0.0]})
    run = simulate(tmp_path, settings, backend=backend)
    first = run.data("x")[0, 0, 0]
    assert first == approx([1, 0.99 + 0.01 * 2.1 / 2.4, 0])
    assert not run.data("x")[..., 2].any()
    assert "isolated" in run.stderr
