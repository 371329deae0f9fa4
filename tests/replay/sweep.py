"""From a run's index to the values that the sweep gives it."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .files import Group, parse_table, read_array


def table_points(folder: Path, axis: Group) -> list[Group]:
    if "parameters" in axis:
        names, rows = axis["parameters"], read_array(folder, axis["table"])
    else:
        header, body = (folder / axis["table"]).read_text("utf-8-sig").split("\n", 1)
        names, rows = header.replace(",", " ").split(), parse_table(body)
    return [dict(zip(names, row)) for row in rows.reshape(-1, len(names))]


def axis_points(folder: Path, axis: Group) -> list[Group]:
    """Each point's settings. Those of a random sample are None: only the result knows them."""
    if "table" in axis:
        return table_points(folder, axis)
    if "sample" in axis:
        return [{item["parameter"]: None for item in axis["ranges"]}] * axis["count"]
    name = axis["parameter"]
    if "lengths" in axis:
        pairs = zip(axis["files"], axis["lengths"])
        return [{name: weights, "connectome.lengths": lengths} for weights, lengths in pairs]
    values: Any
    if "files" in axis:
        values = axis["files"]
    elif "values" in axis:
        values = read_array(folder, axis["values"]).ravel()
    else:
        spaced = np.geomspace if axis.get("scale") == "log" else np.linspace
        values = spaced(axis["from"], axis["to"], axis["count"])
    return [{name: value} for value in values]


def run_indices(config: Group, folder: Path, result: h5py.Group) -> list[int]:
    """The runs that a result should hold: all, unless it is a part of a sweep."""
    counts = [len(axis_points(folder, axis)) for axis in config.get("sweep", ())]
    n_runs = int(np.prod(counts)) * config.get("repeats", 1)
    if "run" in result and len(result["run"]) < result.attrs["total_runs"] == n_runs:
        return result["run"][()].tolist()
    return list(range(n_runs))


def swept_values(config: Group, folder: Path, run: int, result: h5py.Group | None) -> Group:
    values: Group = {}
    rest = run // config.get("repeats", 1)
    for axis in reversed(config.get("sweep", ())):
        points = axis_points(folder, axis)
        rest, index = divmod(rest, len(points))
        values |= points[index]
    for name in [name for name, value in values.items() if value is None]:
        if result is None:
            raise ValueError("a sampled sweep can only be replayed beside its result")
        values[name] = result["sweep"][name][result["run"][()].tolist().index(run)]
    return values
