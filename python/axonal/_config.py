"""A config given as a dict: its libconfig text, and the files that hold its arrays."""

import csv
import hashlib
import io
import math
import numbers
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
import xarray as xr

from ._errors import InputError

_NAME = re.compile(r"[A-Za-z][-A-Za-z0-9_]*")
_LONGEST_INLINE = 1024


class ConfigWriter:
    """Turns values into text. Arrays become files in folder, named by their content, so that equal
    configs give equal text and a run can be resumed. A relative folder starts at base."""

    def __init__(self, folder: Path, base: Path) -> None:
        self._folder = folder
        self._base = base
        self._created: list[Path] = []

    def text(self, config: Mapping[str, Any]) -> str:
        return "".join(f"{setting}\n" for setting in self._settings(config, ""))

    def value(self, value: Any, path: str) -> str:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, bool):
            return "true" if value else "false"
        if isinstance(value, int):
            return str(value) if abs(value) < 2**31 else f"{value}L"
        if isinstance(value, float):
            if not math.isfinite(value):
                raise InputError(f"{path} is {value}, but must be finite")
            return repr(value)
        if isinstance(value, str | os.PathLike):
            return _quoted(os.fspath(value), path)
        if isinstance(value, Mapping):
            return " ".join(["{", *self._settings(value, f"{path}."), "}"])
        if scipy.sparse.issparse(value):
            return self._file(scipy.sparse.csr_matrix(value), path)
        if _is_labelled(value) and _name(path) != "values":
            return self._table(value, path)
        if hasattr(value, "__array__"):
            return self._array(np.asanyarray(value), path)
        if _is_matrix(value) and _name(path) != "regions":
            if len({len(row) for row in value}) > 1:
                raise InputError(f"{path} has rows of different lengths")
            return self._array(np.array(value), path)
        if isinstance(value, Sequence) and not isinstance(value, bytes):
            items = (self.value(item, f"{path}[{i}]") for i, item in enumerate(value))
            return f"({', '.join(items)})"
        raise InputError(f"{path} is of type {type(value).__name__}, which a config cannot hold")

    def assignments(self, overrides: Mapping[str, Any]) -> list[str]:
        """As --set takes them. None removes a setting."""
        if not isinstance(overrides, Mapping):
            raise InputError('overrides must be a dict, such as {"model.a": -0.5}')
        return [
            f"{path}={'null' if value is None else self.value(value, path)}"
            for path, value in overrides.items()
        ]

    def discard(self) -> None:
        """Removes the files that this writer was the first to write."""
        for file in self._created:
            file.unlink()
        if self._created and not any(self._created[0].parent.iterdir()):
            self._created[0].parent.rmdir()

    def _settings(self, group: Mapping[str, Any], prefix: str) -> list[str]:
        for name in group:
            if not isinstance(name, str) or not _NAME.fullmatch(name):
                raise InputError(
                    f"{prefix}{name!r} is not a setting's name: use letters, digits, - and _, "
                    'and a nested dict for each group; any region\'s label can go in "regions": '
                    "[(label, value)]"
                )
        return [
            f"{name} = {self.value(value, prefix + name)};"
            for name, value in group.items()
            if value is not None
        ]

    def _array(self, array: np.ndarray, path: str) -> str:
        if np.ma.is_masked(array):
            raise InputError(f"{path} has masked values: fill them first")
        name = _name(path)
        short = array.size <= _LONGEST_INLINE and name != "region_mapping"
        if array.ndim == 0 or (array.ndim == 1 and (short or name == "values")):
            return self.value(array.tolist(), path)
        return self._file(np.asarray(array), path)

    def _file(self, array: Any, path: str) -> str:
        if array.dtype.kind not in "biuf":
            raise InputError(f"{path} must hold real numbers, not {array.dtype}")
        sparse = scipy.sparse.issparse(array)
        content = io.BytesIO()
        if sparse:
            scipy.sparse.save_npz(content, array.astype(float), compressed=False)
        else:
            np.save(content, np.ascontiguousarray(array, dtype=float))
        return self._store(content.getbuffer(), "npz" if sparse else "npy", path)

    def _table(self, labelled: Any, path: str) -> str:
        """As text, which keeps the labels by which the engine puts regions in order."""
        table = pd.DataFrame(_to_pandas(labelled)).astype(float)
        text = table.to_csv(
            index=_holds_text(table.index),
            header=labelled.ndim == 2 and _holds_text(table.columns),
            index_label="",
            quoting=csv.QUOTE_NONNUMERIC,
        )
        return self._store(memoryview(text.encode()), "csv", path)

    def _store(self, content: memoryview, extension: str, path: str) -> str:
        digest = hashlib.sha256(content).hexdigest()[:16]
        stem = re.sub(r"\W+", "-", path).strip("-")
        reference = self._folder / f"{stem}-{digest}.{extension}"
        self._publish(self._base / reference, content)
        return _quoted(str(reference), path)

    def _publish(self, file: Path, content: memoryview) -> None:
        if file.exists():
            return
        if not file.parent.parent.is_dir():
            raise InputError(f"there is no folder {file.parent.parent}")
        file.parent.mkdir(exist_ok=True)
        # By rename, since the shards of one job write the same files at the same time.
        with tempfile.TemporaryDirectory(dir=file.parent) as private:
            draft = Path(private) / file.name
            draft.write_bytes(content)
            draft.replace(file)
        self._created.append(file)


def _name(path: str) -> str:
    return path.rpartition(".")[2]


def _to_pandas(value: Any) -> Any:
    return value.to_pandas() if isinstance(value, xr.DataArray) and value.ndim <= 2 else value


def _holds_text(axis: pd.Index) -> bool:
    return all(isinstance(label, str) for label in axis)


def _is_labelled(value: Any) -> bool:
    """Whether it is numbers from pandas or xarray, with text along an axis."""
    value = _to_pandas(value)
    return (
        isinstance(value, pd.Series | pd.DataFrame)
        and any(map(_holds_text, value.axes))
        and all(dtype.kind in "biuf" for dtype in pd.DataFrame(value).dtypes)
    )


def _is_matrix(value: Any) -> bool:
    """Whether it is lists of numbers in a list."""
    return (
        isinstance(value, list | tuple)
        and len(value) > 0
        and all(isinstance(row, list | tuple | np.ndarray) for row in value)
        and all(isinstance(item, numbers.Real) for row in value for item in row)
    )


def _quoted(text: str, path: str) -> str:
    if "\0" in text:
        raise InputError(f"{path} holds a NUL character")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def write_config(config: Mapping[str, Any], path: str | os.PathLike) -> None:
    """Saves a dict as a config file for the axonal command.

    Matrices and long arrays go into a folder beside it: NAME.inputs for NAME.cfg.
    """
    path = Path(path).expanduser()
    text = ConfigWriter(Path(f"{path.stem}.inputs"), path.parent).text(config)
    path.write_text(text, encoding="utf-8")
