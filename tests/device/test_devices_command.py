"""axonal devices, and what a back end says when it cannot start."""

import re

import pytest
from conftest import ROOT, command, require_backend

SMALL = ROOT / "tests" / "device" / "small" / "delayed.cfg"


@pytest.fixture
def no_gpus(tmp_path):
    (tmp_path / "vendors").mkdir()
    return {
        "CUDA_VISIBLE_DEVICES": "-1",
        "OCL_ICD_VENDORS": str(tmp_path / "vendors"),
        "OCL_ICD_FILENAMES": "",
    }


def test_the_list_says_why_a_back_end_is_missing(tmp_path, no_gpus):
    settings = {"AXONAL_VECTOR_BYTES": "16", "AXONAL_CACHE": str(tmp_path / "cache")}
    text = command("devices", env=no_gpus | settings).stdout
    assert re.search(r"^cpu 0: .*\n.*16-byte vectors", text)
    assert "cuda: none\n  the cuda back end cannot start: " in text
    assert "opencl: none\n  the opencl back end cannot start: " in text
    assert f"kernel cache: {tmp_path / 'cache'}" in text


@pytest.mark.parametrize("name", ["cuda", "opencl"])
def test_a_named_back_end_never_falls_back(tmp_path, no_gpus, name):
    for words in (["devices"], ["run", SMALL, "-o", tmp_path / "out.h5"]):
        done = command(*words, "--backend", name, status=1, env=no_gpus)
        assert f"the {name} back end cannot start: " in done.stderr
    assert not list(tmp_path.glob("out*"))


def test_an_unknown_back_end_is_bad_input():
    assert "cpu, cuda or opencl" in command("devices", "--backend", "metal", status=2).stderr


@pytest.mark.parametrize("name", ["cuda", "opencl"])
def test_a_back_end_that_starts_lists_its_devices(name):
    text = command("devices", "--backend", require_backend(name).upper()).stdout
    assert re.match(rf"{name} 0: .+\n.* [1-9]\d* compute units", text)
