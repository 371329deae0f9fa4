"""The operators through libaxonal.so, as a user's program reaches them."""

import ctypes
import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from ctypes import byref, c_bool, c_int64, c_void_p
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, ROOT, shared_file


@pytest.fixture(scope="module")
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(BUILD / "libaxonal.so"))


def call(function: ctypes._CFuncPtr, *arguments: object) -> None:
    error = ctypes.create_string_buffer(2048)
    wide = [c_int64(value) if type(value) is int else value for value in arguments]
    assert function(*wide, error) == 0, error.value.decode()


@pytest.fixture
def context(library: ctypes.CDLL, backend: str) -> Iterator[c_void_p]:
    opened = c_void_p()
    call(library.axn_context_open, backend.encode(), ctypes.c_int(0), byref(opened))
    yield opened
    library.axn_context_close(opened)


def test_every_declared_function_is_exported(library: ctypes.CDLL) -> None:
    header = (ROOT / "engine/include/axonal_operators.h").read_text()
    names = set(re.findall(r"\b(axn_\w+)\(", header))
    assert "axn_merged_tile" in names
    assert [name for name in names if not hasattr(library, name)] == []


def test_reference_tile_cases(library: ctypes.CDLL, context: c_void_p) -> None:
    reference = json.loads(shared_file("spec/tile_cases.json").read_text())
    assert reference["cases"]
    for case in reference["cases"]:
        inputs, attributes = case["inputs"], case["attributes"]
        rows = np.array(inputs["embeddings"], np.float32)
        table, out = c_void_p(), c_void_p()
        shape_and_strides = (*rows.shape, rows.shape[1], 1)
        call(library.axn_matrix_upload, context, rows.ctypes, *shape_and_strides, byref(table))
        lists = []
        for name in ("idx", "values", "segments", "groups"):
            array = np.array(inputs[name], np.float32 if name == "values" else np.int32)
            lists += [array.ctypes, array.size]
        options = (attributes["length"], c_bool(attributes["reverse"]))
        call(library.axn_merged_tile, table, *lists, *options, byref(out))
        got = np.empty((library.axn_matrix_rows(out), library.axn_matrix_columns(out)), np.float32)
        call(library.axn_matrix_download, out, got.ctypes, got.size)
        library.axn_matrix_free(table)
        library.axn_matrix_free(out)
        np.testing.assert_allclose(
            got, case["expected"], reference["rtol"], reference["atol"], err_msg=case["name"]
        )


def run(*words: object, **env: str) -> str:
    done = subprocess.run(
        list(map(str, words)), env=os.environ | env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def example(tmp_path_factory: pytest.TempPathFactory) -> Path:
    prefix = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    folder = next(prefix.rglob("axonal.pc")).parent
    flags = shlex.split(
        run("pkg-config", "--cflags", "--libs", "axonal", PKG_CONFIG_PATH=str(folder))
    )
    cache = (BUILD / "CMakeCache.txt").read_text()
    compiler = re.findall(r"^CMAKE_C_COMPILER:\w+=(.*)$", cache, re.MULTILINE)[0]
    if re.search(r"^AXONAL_SANITIZE:BOOL=ON$", cache, re.MULTILINE):
        flags.append("-fsanitize=address,undefined")
    program = prefix / "operators"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    source = ROOT / "examples/operators.c"
    run(compiler, *strict, source, "-o", program, *flags, f"-Wl,-rpath,{folder.parent}")
    return program


def test_example_runs_against_the_installed_library(example: Path, backend: str) -> None:
    weights = np.zeros((2, 3))
    for _ in range(3):
        weights = np.maximum(0.5 * weights + 0.25 * np.outer([1, 2], [1, -1, 2]), 0)
    rows = [" ".join(f"{value:.6f}" for value in row) for row in weights @ weights.T]
    assert run(example, backend) == f"[{rows[0]}]\n[{rows[1]}]\n\n"
