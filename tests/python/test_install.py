"""A C program finds an installed Axonal through CMake and through pkg-config."""

import os
import subprocess

import pytest
from conftest import BUILD, command

PROGRAM = """#include <axonal.h>
#include <axonal_operators.h>
#include <stdio.h>
int main(void) { return puts(axn_version()) < 0; }
"""
PROJECT = """cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(axonal 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user axonal::axonal)
"""


def output(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", folder)
    (folder / "user.c").write_text(PROGRAM)
    (folder / "CMakeLists.txt").write_text(PROJECT)
    return folder


def test_command(prefix):
    assert output(prefix / "bin/axonal", "models") == command("models").stdout


def test_cmake_package(prefix, tmp_path):
    output("cmake", "-S", prefix, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path)
    assert output(tmp_path / "user").strip() in command("--version").stdout.split()


def test_pkg_config(prefix, tmp_path):
    folder = next(prefix.rglob("axonal.pc")).parent
    env = os.environ | {"PKG_CONFIG_PATH": str(folder), "LD_LIBRARY_PATH": str(folder.parent)}
    flags = output("pkg-config", "--cflags", "--libs", "axonal", env=env).split()
    output("cc", prefix / "user.c", *flags, "-o", tmp_path / "user")
    assert output(tmp_path / "user", env=env).strip() in command("--version").stdout.split()
