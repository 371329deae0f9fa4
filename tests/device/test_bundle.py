"""scripts/bundle makes a folder that runs from any path with its own libraries."""

import shutil
import subprocess

import pytest
from conftest import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("patchelf"), reason="patchelf is not installed")


def run(*words: object, status: int = 0) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_a_moved_bundle_runs(tmp_path):
    run(ROOT / "scripts" / "bundle", tmp_path / "made")
    bundle = (tmp_path / "made").rename(tmp_path / "moved here")
    assert sum(path.stat().st_size for path in bundle.rglob("*")) < 40e6
    program = bundle / "bin" / "axonal"
    needed = [line for line in run("ldd", program).splitlines() if "libhdf5" in line]
    assert needed and all("moved here" in line for line in needed)
    config, output = bundle / "small" / "dense.cfg", tmp_path / "out.h5"
    assert "35 runs" in run(program, "run", config, "-o", output, "--backend", "cpu")


def test_another_folder_is_not_replaced(tmp_path):
    (tmp_path / "mine").write_text("kept")
    assert "not a bundle" in run(ROOT / "scripts" / "bundle", tmp_path, status=2)
    assert (tmp_path / "mine").read_text() == "kept"
