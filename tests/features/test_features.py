"""Features and scores against NumPy and SciPy, applied to the samples that the same job stored."""

import h5py
import numpy as np
import pytest
from conftest import command, shared_file, simulate, write_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

N, REPEATS, RATE, DISCARD = 7, 3, 500.0, 101.0
RNG = np.random.default_rng(5)
WEIGHTS = RNG.uniform(size=(N, N)) ** 3
FC_TARGET = np.corrcoef(RNG.normal(size=(N, 12)))
FCD_TARGET = RNG.uniform(-0.3, 0.9, 300).round(2)
BAND = {"band": [8.0, 60.0]}
FEATURES = {
    "mean": {},
    "variance": {},
    "fc": {"target": FC_TARGET, "weight": 2.0, "mean_weight": 0.5},
    "fcd": {"window": 99.0, "step": 41.0, "target": FCD_TARGET, "weight": 0.25},
    "spectrum": {},
    "kuramoto": {},
    "odd_spectrum": {"kind": "spectrum", "segment": 202.0, **BAND},
    "low_spectrum": {"kind": "spectrum", "segment": 200.0, "max_frequency": 40.0},
    "band_fc": {"kind": "fc", **BAND},
    "band_kuramoto": {"kind": "kuramoto", "filter_order": 3, "discard": 103.0, **BAND},
    "angles": {"kind": "kuramoto", "phase": "signal"},
}


def job(features, **changes):
    common = {"variable": "3 + 2 * x", "discard": DISCARD}
    return {
        "duration": 1500.0,
        "seed": 3,
        "connectome": {"weights": WEIGHTS},
        "model": {"name": "linear", "gamma": -0.2},
        "coupling": {"name": "linear"},
        "integrator": {"name": "euler", "dt": 0.5},
        "noise": {"sigma": 0.3},
        "monitors": {
            "m": {
                "kind": "temporal_average",
                "period": 2.0,
                "variables": ["x * x", "3 + 2 * x"],
                "discard": 20.0,
            }
        },
        "features": {name: common | settings for name, settings in features.items()},
        "sweep": [{"parameter": "coupling.a", "values": [0.02, 0.07]}],
        "repeats": REPEATS,
    } | changes


def triangle(matrix):
    return matrix[..., np.tri(matrix.shape[-1], k=-1, dtype=bool)]


def band_passed(x, order=2):
    return signal.sosfiltfilt(signal.butter(order, BAND["band"], "band", fs=RATE, output="sos"), x)


def order_parameter(phases):
    return np.abs(np.exp(1j * phases).mean(axis=0))


def phases_of(x):
    return np.angle(signal.hilbert(x - x.mean(axis=1, keepdims=True)))


def expected_features(x):
    """x is [node, time]."""
    windows = [np.corrcoef(x[:, t : t + 50]) for t in range(0, x.shape[1] - 49, 21)]
    return {
        "mean": x.mean(axis=1),
        "variance": x.var(axis=1),
        "fc": np.corrcoef(x),
        "fcd": np.corrcoef(triangle(np.array(windows))),
        "spectrum": signal.welch(x, RATE, nperseg=128)[1],
        "kuramoto": order_parameter(phases_of(x)),
        "odd_spectrum": signal.welch(band_passed(x), RATE, nperseg=101)[1],
        "low_spectrum": signal.welch(x, RATE, nperseg=100)[1][:, :9],
        "band_fc": np.corrcoef(band_passed(x)),
        "band_kuramoto": order_parameter(phases_of(band_passed(x[:, 1:], 3))),
        "angles": order_parameter(x),
    }


def expected_scores(fc, fcd):
    """Of the runs given, pooled."""
    pairs = triangle(fc.astype(float)).mean(axis=0)
    correlation = stats.pearsonr(pairs, triangle(FC_TARGET))[0]
    difference = abs(pairs.mean() - triangle(FC_TARGET).mean())
    distance = stats.ks_2samp(triangle(fcd.astype(float)).ravel(), FCD_TARGET, method="asymp")[0]
    return correlation, difference, distance, 2 * correlation - 0.5 * difference - 0.25 * distance


def stored_scores(run, prefix=""):
    paths = ["features/fc/{}score", "features/fc/{}mean_difference", "features/fcd/{}score"]
    return np.column_stack([run[path.format(prefix)] for path in [*paths, "scores/{}goodness"]])


def everything(path):
    found = {}
    with h5py.File(path) as result:
        for group in [*result["features"].values(), result["scores"]]:
            found |= {item.name: item[()] for item in group.values()}
    return found


def test_features_and_scores_agree_with_scipy(tmp_path, backend, precision):
    run = simulate(tmp_path, job(FEATURES), backend=backend, precision=precision)
    rtol = 1e-7 if precision == "single" else 1e-10
    times = run.time("m")[run.time("m") > DISCARD]
    for index, samples in enumerate(run.data("m")[:, -len(times) :, 1].astype(float)):
        expected = expected_features(samples.T)
        for name, values in expected.items():
            assert_allclose(run[f"features/{name}/data"][index], values, rtol, 1e-12, err_msg=name)
        hz, power = np.fft.rfftfreq(101, 1 / RATE), expected["odd_spectrum"]
        summaries = {
            "variance/average": expected["variance"].mean(),
            "fc/average": triangle(expected["fc"]).mean(),
            "fcd/average": triangle(expected["fcd"]).mean(),
            "kuramoto/average": expected["kuramoto"].mean(),
            "kuramoto/variability": expected["kuramoto"].std(),
            "odd_spectrum/peak": hz[power.argmax(axis=1)],
            "odd_spectrum/network_peak": hz[power.sum(axis=0).argmax()],
        }
        for name, values in summaries.items():
            assert_allclose(run[f"features/{name}"][index], values, rtol, rtol, err_msg=name)
    assert_allclose(run["features/odd_spectrum/frequency"], hz, 1e-14)
    assert_array_equal(run["features/kuramoto/time"], times)
    assert_array_equal(run["features/fcd/window"][:2], [times[:50].mean(), times[21:71].mean()])

    fc, fcd = run["features/fc/data"], run["features/fcd/data"]
    alone = [expected_scores(fc[[i]], fcd[[i]]) for i in range(len(fc))]
    assert_allclose(stored_scores(run), alone, 1e-11)
    pooled = [expected_scores(*point) for point in zip(np.split(fc, 2), np.split(fcd, 2))]
    assert_allclose(stored_scores(run, "pooled_"), np.repeat(pooled, REPEATS, axis=0), 1e-11)


def test_threads_and_merged_shards_give_the_same_bits(tmp_path):
    config = write_config(tmp_path / "job.cfg", job(FEATURES, repeats=25))
    whole = everything(simulate(tmp_path, config).output)
    threaded = simulate(tmp_path, config, threads=3).output
    shards = [simulate(tmp_path, config, "--shard", f"{i}/3").output for i in range(3)]
    for target in tmp_path.glob("*.npy"):
        target.unlink()
    command("merge", *shards, "-o", tmp_path / "merged.h5")
    assert np.isfinite(whole["/scores/pooled_goodness"]).all()
    for other in everything(threaded), everything(tmp_path / "merged.h5"):
        assert other.keys() == whole.keys()
        for path, values in whole.items():
            assert other[path].tobytes() == values.tobytes(), path


def test_a_sweep_may_store_scores_alone(tmp_path):
    scored = {name: FEATURES[name] for name in ("fc", "fcd")}
    full = simulate(tmp_path, job(scored))
    config = job({name: f | {"save": False, "pool": "scores"} for name, f in scored.items()})
    config["monitors"]["m"]["save"] = False
    lean = simulate(tmp_path, config)
    with h5py.File(lean.output) as result:
        assert "monitors/m" not in result and "features/fc/data" not in result
    assert_array_equal(stored_scores(lean), stored_scores(full))
    means = stored_scores(full).reshape(2, REPEATS, -1).mean(axis=1)
    assert_allclose(stored_scores(lean, "pooled_"), np.repeat(means, REPEATS, axis=0), 1e-12)


def test_a_constant_signal_is_flagged_with_its_cause(tmp_path):
    silent = np.arange(N) == 4
    config = job({"mean": {}, "fc": FEATURES["fc"]}, initial={"x": 0.0})
    config["connectome"]["weights"] = WEIGHTS * ~silent[:, None]
    config["noise"]["sigma"] = np.where(silent, 0, 0.3)
    run = simulate(tmp_path, config, status=3)
    assert set(run["status"]) == {4} and set(run["failure_node"]) == {4}
    assert "fc" in run.stderr and "constant" in run.stderr
    assert_array_equal(np.isnan(run["features/fc/data"][0]), silent[:, None] | silent)
    assert np.isnan(run["scores/pooled_goodness"]).all()


def test_phase_oscillators_need_no_hilbert_transform(tmp_path):
    config = job({}, model={"name": "kuramoto"}, coupling={"name": "kuramoto"})
    config["monitors"] = {"m": {"kind": "subsample", "period": 10.0, "variables": ["theta"]}}
    config["features"] = {"kuramoto": {}}
    run = simulate(tmp_path, config)
    expected = order_parameter(run.data("m")[0, :, 0].T.astype(float))
    assert_allclose(run["features/kuramoto/data"][0], expected, 1e-7)


def test_targets_as_users_save_them(tmp_path):
    labels, order = np.array(list("abcdefg")), [3, 0, 6, 1, 5, 2, 4]
    rows = [[labels[i], *map(str, np.triu(FC_TARGET)[i, :])] for i in range(N)]
    shuffled = [[labels[i], *map(str, FC_TARGET[i, order])] for i in order]
    for name, table in (
        ("upper", [["", *labels], *rows]),
        ("mix", [["", *labels[order]], *shuffled]),
    ):
        (tmp_path / f"{name}.csv").write_text("".join(";".join(row) + "\n" for row in table))
    matrix = np.corrcoef(RNG.normal(size=(9, 20)))
    fcd = {"kind": "fcd", "window": 100.0, "step": 100.0}
    targets = {"a": FC_TARGET, "b": "upper.csv", "c": "mix.csv", "d": np.tril(FC_TARGET, -1)}
    features = {name: {"kind": "fc", "target": target} for name, target in targets.items()}
    features |= {"e": fcd | {"target": matrix}, "f": fcd | {"target": triangle(matrix)[None]}}
    run = simulate(tmp_path, job(features, connectome={"weights": WEIGHTS, "labels": [*labels]}))
    for name, same in ("b", "a"), ("c", "a"), ("d", "a"), ("e", "f"):
        assert_allclose(run[f"features/{name}/score"], run[f"features/{same}/score"], 1e-12)


@pytest.mark.parametrize(
    ("feature", "words"),
    [
        ({"kind": "fc", "monitor": "bold"}, "unknown monitor"),
        ({"kind": "fc", "variable": "y"}, "unknown variable"),
        ({"kind": "fc", "discard": 1498.0}, "has 1 after `discard`"),
        ({"kind": "fc", "window": 10.0}, "window"),
        ({"kind": "fc", "weight": 2.0}, "without `target`"),
        ({"kind": "fc", "filter_order": 2}, "without `band`"),
        ({"kind": "fc", "band": [1.0, 250.0]}, "half the monitor's sampling rate"),
        ({"kind": "fc", "band": [9.0, 8.0]}, "below the second"),
        ({"kind": "fc", "target": np.eye(5)}, "expected a 7 x 7 matrix"),
        ({"kind": "fc", "target": np.eye(N)}, "same value for every pair"),
        ({"kind": "fc", "target": WEIGHTS}, "symmetric"),
        ({"kind": "fc", "target": 9 * FC_TARGET}, "Fisher"),
        ({"kind": "fc", "target": FC_TARGET, "save": False}, 'pool = "scores"'),
        ({"kind": "fcd"}, "two of its windows"),
        ({"kind": "fcd", "window": 3.0}, "must be 3 or more"),
        ({"kind": "fcd", "window": 90.0, "step": 9.0, "target": np.ones((3, 9))}, "one row"),
        ({"kind": "spectrum", "max_frequency": 0.1}, "lengthen `segment`"),
        ({"kind": "mean", "target": FC_TARGET}, "target"),
        ({"kind": "kuramoto", "phase": "signal", **BAND}, "cannot be band-passed"),
    ],
)
def test_refusals(tmp_path, feature, words):
    run = simulate(tmp_path, job({"f": feature}), status=2)
    assert "features.f" in run.stderr and words in run.stderr
    assert not run.output.exists()


def test_hcp_targets_load_as_they_are(tmp_path):
    targets = {kind: {"target": shared_file(f"data/hcp/{kind}.npz")} for kind in ("fc", "fcd")}
    config = job(targets, duration=60000.0)
    config["connectome"] = {"weights": shared_file("data/hcp/strength.npz")}
    command("check", write_config(tmp_path / "hcp.cfg", config))
