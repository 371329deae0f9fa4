"""The model files against tvb-library, and the engine against the model files."""

import importlib

import numpy as np
import pytest
from conftest import simulate
from replay.compare import error, replay
from replay.files import read_config
from replay.job import Job
from replay.model import MODELS, Model, built_in, defaults
from replay.networks import network

CLASSES = {
    "linear": "linear.Linear",
    "generic_2d_oscillator": "oscillator.Generic2dOscillator",
    "kuramoto": "oscillator.Kuramoto",
    "sup_hopf": "oscillator.SupHopf",
    "hopfield": "hopfield.Hopfield",
    "wilson_cowan": "wilson_cowan.WilsonCowan",
    "jansen_rit": "jansen_rit.JansenRit",
    "zetterberg_jansen": "jansen_rit.ZetterbergJansen",
    "reduced_wong_wang": "wong_wang.ReducedWongWang",
    "reduced_wong_wang_exc_inh": "wong_wang_exc_inh.ReducedWongWangExcInh",
    "deco_balanced_exc_inh": "wong_wang_exc_inh.DecoBalancedExcInh",
    "montbrio_pazo_roxin": "infinite_theta.MontbrioPazoRoxin",
    "coombes_byrne": "infinite_theta.CoombesByrne",
    "coombes_byrne_2d": "infinite_theta.CoombesByrne2D",
    "gast_schmidt_knosche_sd": "infinite_theta.GastSchmidtKnosche_SD",
    "gast_schmidt_knosche_sf": "infinite_theta.GastSchmidtKnosche_SF",
    "dumont_gutkin": "infinite_theta.DumontGutkin",
    "larter_breakspear": "larter_breakspear.LarterBreakspear",
    "epileptor": "epileptor.Epileptor",
    "epileptor_2d": "epileptor.Epileptor2D",
    "epileptor_resting_state": "epileptor_rs.EpileptorRestingState",
    "zerlaut_first_order": "zerlaut.ZerlautAdaptationFirstOrder",
    "k_ion_exchange": "k_ion_exchange.KIonEx",
}
FLAGS = {"hopfield": "dynamic", "wilson_cowan": "shift_sigmoid"}
FLAGS |= dict.fromkeys(["epileptor", "epileptor_2d"], "modification")

# Where TVB's initial range misses a branch of the equations, or leaves their domain.
RANGES = {
    "epileptor": {"z": (-1, 5)},
    "epileptor_2d": {"z": (-1, 5)},
    "epileptor_resting_state": {"x1": (-2, 1), "z": (-1, 5), "x2": (-2, 0)},
    "jansen_rit": {"y0": (0, 0.2), "y1": (0, 20), "y2": (0, 15)},
    "zetterberg_jansen": {f"v{i}": (0, 10) for i in range(1, 8)},
    "zerlaut_first_order": {"W_i": (0, 10), "ou_drift": (-0.01, 0.01)},
    "k_ion_exchange": {"DKi": (-10, -5), "Kg": (-10, -5)},
}


def tvb(module: str):
    pytest.importorskip("tvb.simulator", reason="tvb-library is not installed")
    return importlib.import_module(f"tvb.{module}")


def tvb_model(name: str, **parameters):
    module, class_name = CLASSES[name].split(".")
    model = getattr(tvb(f"simulator.models.{module}"), class_name)(**parameters)
    model.configure()
    return model


def random_state(name: str, rng: np.random.Generator, n: int) -> np.ndarray:
    variables = built_in("neural", name)["variables"]
    ranges = {key: entry["initial"] for key, entry in variables.items()} | RANGES.get(name, {})
    return np.array([rng.uniform(*limits, n) for limits in ranges.values()])


def test_every_model_is_compared():
    assert {path.stem for path in (MODELS / "neural").iterdir()} == set(CLASSES)


@pytest.mark.parametrize("name", CLASSES)
def test_names_defaults_ranges_and_bounds(name):
    ours, theirs = built_in("neural", name), tvb_model(name)
    array = tvb("basic.neotraits.api").NArray
    kind = type(theirs)
    declared = [key for key in kind.declarative_attrs if isinstance(getattr(kind, key), array)]
    assert {key: np.ravel(value).tolist() for key, value in defaults(ours).items()} == {
        key: getattr(theirs, key).tolist() for key in declared
    }
    assert list(ours["variables"]) == list(theirs.state_variables)
    assert ours["observe"] == list(theirs.variables_of_interest)
    sent = [theirs.state_variables[i] for i in theirs.cvar]
    assert list(ours["inputs"].values()) == (["x", "theta"] if name == "hopfield" else sent)
    largest = np.finfo(float).max
    for key, entry in ours["variables"].items():
        assert entry["initial"] == theirs.state_variable_range[key].tolist()
        bounds = (theirs.state_variable_boundaries or {}).get(key, [-largest, largest])
        assert [entry.get("min", -largest), entry.get("max", largest)] == list(bounds)


@pytest.mark.parametrize(
    ("name", "flag"), [(name, False) for name in CLASSES] + [(name, True) for name in FLAGS]
)
def test_derivatives_with_every_parameter_moved_and_local_coupling(name, flag):
    rng, definition, usual = np.random.default_rng(1), built_in("neural", name), tvb_model(name)
    parameters = {}
    for key in defaults(definition):
        value = getattr(usual, key)
        moved = value * rng.uniform(0.9, 1.1, value.shape) + (value == 0) * rng.uniform(0.01, 0.1)
        if key == FLAGS.get(name):
            moved = np.array([flag])
        parameters[key] = (value + 7 if key.startswith("K_ext") else moved).astype(value.dtype)
    elements = {f"{key}[{i}]": v for key, value in parameters.items() for i, v in enumerate(value)}
    x, strength = random_state(name, rng, 200), 0.3
    c = rng.uniform(-0.1, 0.1, (len(definition["inputs"]), 200))

    ours = Model(definition, parameters | elements).derivatives(x, c, lambda sent: strength * sent)
    theirs = tvb_model(name, **parameters).dfun(x[..., None], c[..., None], strength)[..., 0]
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("name", CLASSES)
def test_engine_follows_the_model_file(tmp_path, name):
    definition = built_in("neural", name)
    gains = {key: 0.1 for key in ("Kvf", "Kf", "Ks", "cv", "lamda") if key in defaults(definition)}
    observed = [*definition["variables"], *definition.get("terms", ())]
    config = {
        "duration": 0.1,
        "connectome": network(5, None, density=1.0),
        "model": {"name": name} | gains,
        "coupling": {"name": "linear", "a": 0.05},
        "integrator": {"name": "euler", "dt": 0.005},
        "initial": {"history": random_state(name, np.random.default_rng(2), 5)[None]},
        "monitors": {"all": {"kind": "subsample", "period": 0.05, "variables": observed}},
    }
    run = simulate(tmp_path, config, precision="double")
    _, expected = replay(Job(read_config(run.config), tmp_path))["all"]
    assert error(run.data("all")[0], expected) < 1e-11


def test_bold_kernel_is_the_bold_monitor_of_tvb(tmp_path, backend, precision):
    config = {
        "duration": 30000.0,  # past the 20 s at which TVB cuts its kernel
        "connectome": {"weights": np.zeros((2, 2))},
        "model": {"name": "linear", "gamma": -0.002},
        "integrator": {"dt": 2.0},
        "noise": {"sigma": 0.05},
        "monitors": {"x": {"kind": "raw"}, "bold": {"kind": "bold_kernel", "period": 500.0}},
    }
    run = simulate(tmp_path, config, backend=backend, precision=precision)
    connectivity = tvb("datatypes.connectivity").Connectivity(
        weights=np.eye(2),
        tract_lengths=np.eye(2),
        centres=np.eye(2, 3),
        region_labels=np.r_[["a", "b"]],
    )
    monitor = tvb("simulator.monitors").Bold(period=500.0)
    tvb("simulator.simulator").Simulator(
        connectivity=connectivity,
        model=tvb_model("linear"),
        integrator=tvb("simulator.integrators").EulerDeterministic(dt=2.0),
        monitors=[monitor],
    ).configure()
    samples = [monitor.sample(n + 1, x[..., None]) for n, x in enumerate(run.data("x")[0])]
    time, bold = map(np.array, zip(*filter(None, samples)))
    np.testing.assert_allclose(run.time("bold"), time)
    assert error(run.data("bold")[0], bold[..., 0]) < 2e-5
