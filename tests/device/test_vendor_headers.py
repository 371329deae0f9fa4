"""The engine declares the GPU APIs itself. Here a compiler compares that with the real headers."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

CUDA_INCLUDE = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"

APIS = {
    "cuda": (
        ["cuda.h", "nvrtc.h", "cublas_v2.h"],
        "AXN_CUDA_CONSTANTS(CONSTANT) AXN_CUDA_FUNCTIONS(FUNCTION) "
        "AXN_NVRTC_FUNCTIONS(FUNCTION) AXN_CUBLAS_FUNCTIONS(FUNCTION)",
    ),
    "opencl": (
        ["CL/cl.h", "CL/cl_ext.h"],
        "AXN_OPENCL_CONSTANTS(CONSTANT) AXN_OPENCL_FUNCTIONS(FUNCTION)",
    ),
}

# A header renames a function that has a newer version, so a name must also expand to itself.
CHECKS = """
#define QUOTE(name) #name
#define CONSTANT(name, value) _Static_assert(name == (value), #name);
#define FUNCTION(result, name, parameters) \\
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name); \\
    _Static_assert(sizeof #name == sizeof QUOTE(name), #name " has been replaced");
"""


def compile_c(source: str) -> subprocess.CompletedProcess[str]:
    flags = ["-fsyntax-only", "-DCL_TARGET_OPENCL_VERSION=120", "-isystem", str(CUDA_INCLUDE)]
    return subprocess.run(["cc", *flags, "-xc", "-"], input=source, capture_output=True, text=True)


def compare(api: str, old: str = "", new: str = "") -> subprocess.CompletedProcess[str]:
    headers, lists = APIS[api]
    includes = "".join(f"#include <{header}>\n" for header in headers)
    if compile_c(includes).returncode:
        pytest.skip(f"one of {', '.join(headers)} is not installed")
    ours = (ROOT / "engine" / "device" / f"{api}_api.h").read_text()
    assert old in ours
    ours = ours.replace('#include "device/library.h"', "").replace(old, new)
    return compile_c(includes + ours + CHECKS + lists)


@pytest.mark.parametrize("api", APIS)
def test_declarations_match(api):
    done = compare(api)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("api", "old", "new", "blamed"),
    [
        ("cuda", "cuMemAlloc_v2", "cuMemAlloc", "cuMemAlloc"),
        ("cuda", "(CUdeviceptr *, size_t)", "(CUdeviceptr *, int)", "cuMemAlloc_v2"),
        ("opencl", "0x1023", "0x1022", "CL_DEVICE_LOCAL_MEM_SIZE"),
    ],
)
def test_a_wrong_declaration_is_caught(api, old, new, blamed):
    done = compare(api, old, new)
    assert done.returncode != 0
    assert blamed in done.stderr
