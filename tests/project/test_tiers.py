"""Each target of `make` installs what it needs, and no more."""

import shlex
import subprocess

import pytest

from tests.support.product import ROOT

SERVERS = {"slurm-wlm", "munge", "chromium", "openssh-server", "qemu-user-static"}
LINTERS = {"clang-tidy-19", "clang-format-19", "mypy", "ruff"}


def output_of(*command):
    return subprocess.check_output(command, text=True, cwd=ROOT)


def installed_by(target):
    """On a new machine."""
    names = []
    command = ["make", "--dry-run", "--always-make", "BUILT_BASES=", target]
    for line in output_of(*command).splitlines():
        if line.startswith("tools/install-needs"):
            debian, python, engines = (word.split() for word in shlex.split(line)[1:])
            names += output_of("tools/list-tiers", "tools/debian-packages.txt", *debian).split()
            names += output_of("tools/list-tiers", "tools/requirements.txt", *python).split()
            names += engines
    return {name.partition("==")[0] for name in names}


@pytest.mark.parametrize("target", ["demo", "check", "wheel"])
def test_the_lighter_targets_bring_no_server_or_linter(target):
    installed = installed_by(target)
    assert "g++" in installed
    assert not installed & (SERVERS | LINTERS)


def test_ci_brings_everything():
    lines = (ROOT / "tools/debian-packages.txt").read_text().splitlines()
    lines += (ROOT / "tools/requirements.txt").read_text().splitlines()
    listed = {line.partition("==")[0] for line in lines if line and not line.startswith("#")}
    assert SERVERS | LINTERS <= listed <= installed_by("test") | installed_by("lint")


def test_the_demos_runner_compiles_without_openvinos_header():
    assert "openvino" not in installed_by("demo")
    sources = (ROOT / "src/device/engine/openvino").glob("*.cc")
    output_of("g++", "-std=c++20", "-fsyntax-only", "-Isrc", *sources)
