"""One run at a time. Regions use its Numba back end (single-precision state, no bounds), which is
handed the equations that it lacks; each run of a sweep would compile anew, and that is not counted.
The surface uses its Simulator, in double precision, as no other back end can run one."""

from collections.abc import Iterator

import numpy as np
from tvb.datatypes import connectivity, cortex, local_connectivity, region_mapping, surfaces
from tvb.simulator import coupling, integrators, models, monitors, noise, simulator
from tvb.simulator.backend.nb import NbBackend
from tvb.simulator.backend.nb_mpr import NbMPRBackend
from workloads import (
    DATA,
    DT,
    LOCAL_STRENGTH,
    MONTBRIO,
    OSCILLATOR,
    SIGMA,
    SPEED,
    WONG_WANG,
    Attempt,
    Workload,
)


class Oscillator(models.Generic2dOscillator):
    parameter_names = ["a", "b", "d", "e"]
    coupling_terms = ["c_V"]
    state_variable_dfuns = {"V": "d * (V * V * (e - V) + W + c_V)", "W": "d * (a + b * V - W)"}


def _rate(current: str, kind: str) -> str:
    drive = f"(a_{kind} * ({current}) - b_{kind})"
    return f"gamma_{kind} * {drive} / (1 - exp(-d_{kind} * {drive}))"


class WongWang(models.ReducedWongWangExcInh):
    parameter_names = ["w_p", "J_N", "J_i", "I_o"]
    parameter_names += [
        f"{p}_{kind}" for p in ("a", "b", "d", "gamma", "tau", "W") for kind in "ei"
    ]
    coupling_terms = ["c_e"]
    state_variable_dfuns = {
        "S_e": "-S_e / tau_e + (1 - S_e) * "
        + _rate("J_N * (w_p * S_e + c_e) - J_i * S_i + W_e * I_o", "e"),
        "S_i": "-S_i / tau_i + " + _rate("J_N * S_e - S_i + W_i * I_o", "i"),
    }


MODELS = {OSCILLATOR: Oscillator, MONTBRIO: models.MontbrioPazoRoxin, WONG_WANG: WongWang}


class CompiledOnce(NbMPRBackend):
    kernel = None

    def build_py_func(self, *arguments, **options):
        self.kernel = self.kernel or super().build_py_func(*arguments, **options)
        return self.kernel


def _cortex(workload: Workload, network: connectivity.Connectivity) -> cortex.Cortex:
    mesh = surfaces.CorticalSurface.from_file(str(DATA / "cortex_16384.zip"))
    mesh.configure()
    return cortex.Cortex(
        region_mapping_data=region_mapping.RegionMapping(
            array_data=workload.region, connectivity=network, surface=mesh
        ),
        local_connectivity=local_connectivity.LocalConnectivity(
            matrix=workload.local_matrix(), surface=mesh
        ),
        coupling_strength=np.array([LOCAL_STRENGTH]),
    )


def _simulator(workload: Workload) -> simulator.Simulator:
    n = len(workload.weights)
    network = connectivity.Connectivity(
        weights=workload.weights,
        tract_lengths=workload.delays * DT * SPEED,
        speed=np.array([SPEED]),
        region_labels=np.arange(n).astype(str),
        centres=np.zeros((n, 3)),
    )
    euler = workload.model == WONG_WANG
    scheme = integrators.EulerStochastic if euler else integrators.HeunStochastic
    model = MODELS[workload.model]()
    variables = zip(model.state_variables, workload.initial)
    model.state_variable_range.update({name: np.array([x, x]) for name, x in variables})
    return simulator.Simulator(
        connectivity=network,
        model=model,
        coupling=coupling.Linear(a=workload.gains.mean(keepdims=True)),
        integrator=scheme(dt=DT, noise=noise.Additive(nsig=np.array([SIGMA**2 / 2]))),
        surface=None if workload.region is None else _cortex(workload, network),
        monitors=[monitors.Raw() if workload.region is None else monitors.SubSample(period=1.0)],
    ).configure()


def attempts(workload: Workload, shrink: int) -> Iterator[Attempt]:
    sim = _simulator(workload)
    if workload.region is not None:
        steps = 200 // shrink
        yield Attempt("Simulator", 1, steps, lambda: list(sim(n_steps=steps))[-1][0][1][0])
        return
    steps = 20_000 // shrink
    content = {"sim": sim, "np": np, "debug_nojit": False}
    run = NbBackend().build_py_func('<%include file="nb-sim.py.mako"/>', content, name="run_sim")
    yield Attempt("NbBackend", 1, steps, lambda: run(sim, steps)[0, :, -1])
    if workload.model == MONTBRIO:
        backend = CompiledOnce()
        yield Attempt("NbMPRBackend", 1, steps, lambda: backend.run_sim(sim, steps)[0][1][-1, 0])
