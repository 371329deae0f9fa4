"""A TVB Simulator's monitors."""

from typing import Any

import numpy as np

from .report import Report, kind

_KINDS = {
    "Raw": "raw",
    "RawVoi": "raw",
    "SubSample": "subsample",
    "TemporalAverage": "temporal_average",
    "GlobalAverage": "global_average",
    "SpatialAverage": "spatial_average",
    "AfferentCoupling": "coupling",
    "EEG": "projection",
    "MEG": "projection",
    "iEEG": "projection",
    "Bold": "bold_kernel",
}


def monitors(simulator: Any, report: Report) -> dict[str, Any]:
    """Each is named by its TVB class, then CLASS_2, CLASS_3... for more of one class."""
    found: dict[str, Any] = {}
    classes = [kind(monitor) for monitor in simulator.monitors]
    for index, theirs in enumerate(simulator.monitors):
        count = classes[: index + 1].count(kind(theirs))
        name = kind(theirs) if count == 1 else f"{kind(theirs)}_{count}"
        if obstacle := _obstacle(theirs, simulator):
            report.differs(f"the monitor {name} is left out: {obstacle}")
        else:
            found[name] = _monitor(theirs, name, simulator, report)
    if not found:
        report.refuse(f"any monitor; these classes can be: {', '.join(_KINDS)}")
    if simulator.current_step:
        lead = simulator.current_step * simulator.integrator.dt
        report.differs(f"TVB's clock stands at {lead:g} ms, and the config's starts at 0")
    return found


def _obstacle(theirs: Any, simulator: Any) -> str | None:
    if kind(theirs) not in _KINDS:
        return "Axonal has no such kind"
    if kind(theirs) == "Bold" and (
        kind(theirs.hrf_kernel) != "FirstOrderVolterra" or theirs.hrf_length != 20000
    ):
        return "only the FirstOrderVolterra kernel with the default hrf_length can be carried over"
    if kind(theirs) == "AfferentCoupling" and list(theirs.voi) != [
        *range(simulator.model.cvar.size)
    ]:
        return "it records only some coupling variables"
    return None


def _monitor(theirs: Any, name: str, simulator: Any, report: Report) -> dict[str, Any]:
    ours = _KINDS[kind(theirs)]
    steps = theirs._period_in_steps if ours == "projection" else theirs.istep
    settings: dict[str, Any] = {"kind": ours}
    if ours != "raw":
        settings["period"] = steps * simulator.integrator.dt
    if ours != "coupling":
        settings["variables"] = [simulator.model.variables_of_interest[i] for i in theirs.voi]
    if ours == "spatial_average":
        settings["groups"] = np.array(theirs.spatial_mask)
    if ours == "bold_kernel":
        settings |= theirs.hrf_kernel.parameters
    if ours == "projection":
        reference = theirs._ref_vec @ theirs.gain if kind(theirs) == "EEG" else 0.0
        settings["gain"] = theirs.gain - reference
        if theirs.obsnoise is not None:
            report.differs(f"the monitor {name} is without TVB's observation noise")
    if simulator.current_step % steps:
        report.differs(f"the monitor {name} samples at other steps than in TVB, whose clock runs")
    if ours == "bold_kernel" and simulator.calls:
        report.differs(f"the monitor {name} starts afresh, without the activity that TVB has seen")
    return settings
