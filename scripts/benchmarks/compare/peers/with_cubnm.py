"""On the CPU, in double precision; it has only the dense workload's model. It cannot give runs
independent noise: all share one stream, drawn before the clock starts."""

from collections.abc import Iterator

import numpy as np
from cubnm.sim import rWWSimGroup
from workloads import DT, WONG_WANG, Attempt, Workload


def attempts(workload: Workload, shrink: int) -> Iterator[Attempt]:
    if workload.model != WONG_WANG:
        return
    gains, steps = workload.gains[:: 8 * shrink], 20_000
    group = rWWSimGroup(
        duration=2,
        TR=1,
        sc=workload.weights,
        dt=str(DT),
        bold_remove_s=0,
        gof_terms=[],
        do_fc=False,
        do_fcd=False,
        do_fic=False,
        force_cpu=True,
    )
    group.N = len(gains)
    group.param_lists["G"] = gains
    group._set_default_params()

    def run() -> np.ndarray:
        group.run()
        return group.sim_bold[:, -1]

    yield Attempt("rWWSimGroup", len(gains), steps, run)
