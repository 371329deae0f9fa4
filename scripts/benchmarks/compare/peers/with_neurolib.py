"""Double precision, one run at a time. Euler's method throughout, so half of Heun's work on the
model. Its FitzHugh-Nagumo model stands in for the oscillator. Noise is Ornstein-Uhlenbeck."""

from collections.abc import Iterator

import numpy as np
from neurolib.models.fhn import FHNModel
from neurolib.models.ww import WWModel
from workloads import DT, OSCILLATOR, SIGMA, SPEED, WONG_WANG, Attempt, Workload

MODELS = {OSCILLATOR: FHNModel, WONG_WANG: WWModel}


def attempts(workload: Workload, shrink: int) -> Iterator[Attempt]:
    if workload.model not in MODELS or workload.region is not None:
        return
    steps = 20_000 // shrink
    model = MODELS[workload.model](Cmat=workload.weights, Dmat=workload.delays * DT * SPEED)
    model.params.update(dt=DT, duration=steps * DT, signalV=SPEED, sigma_ou=SIGMA)
    model.params.update(K_gl=float(workload.gains.mean()), coupling="additive")

    def run() -> np.ndarray:
        model.run()
        return model.output[:, -1]

    yield Attempt(type(model).__name__, 1, steps, run)
