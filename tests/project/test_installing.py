"""Each way of installing gives a program that works away from the checkout."""

import importlib.metadata
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.product import ROOT, run
from tools.print_pins import users_requirements

pytestmark = pytest.mark.xdist_group("installing")


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def assert_works(prefix, examples):
    program = prefix / "bin/nnlap"
    assert program.read_bytes().startswith(b"\x7fELF")
    for model, backend in [("tflite", "litert"), ("onnx", "ort"), ("onnx", "openvino")]:
        result = run(examples / f"small.{model}", "-b", backend, program=program)
        assert result["check"]["status"] == "pass"
        assert Path(result["backend"]["library"]).is_relative_to(prefix)


def test_cmake_install(tmp_path, examples):
    call("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "prefix")
    assert_works(tmp_path / "prefix", examples)


def test_a_wheel_built_from_git(tmp_path, examples):
    """Installing from a folder or from git builds this same wheel, from no fewer files."""
    clone = tmp_path / "clone"
    files = call("git", "ls-files", "--cached", "--others", "--exclude-standard", "-z", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), files.split("\0")):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Snapshot"]):
        call("git", *step, cwd=clone)

    prefix = tmp_path / "environment"
    call(sys.executable, "-m", "venv", prefix)
    # The packaging is under test, and without optimising it builds much sooner.
    settings = ["--config-settings=cmake.build-type=None"]
    call(prefix / "bin/pip", "wheel", "--quiet", "--no-deps", *settings, f"git+file://{clone}")
    (wheel,) = tmp_path.glob("nnlap-*.whl")
    call(prefix / "bin/pip", "install", "--quiet", "--no-compile", wheel)
    shutil.rmtree(clone)
    script = f"import nnlap; print(nnlap.run('{examples}/small.onnx', runs=12)[0].check)"
    assert call(prefix / "bin/python", "-c", script) == "pass\n"
    assert_works(prefix, examples)


def test_users_get_the_versions_that_are_tested():
    pins = dict(pin.split("==") for pin in users_requirements() if pin != "numpy")
    assert pins == {wheel: importlib.metadata.version(wheel) for wheel in pins}
    manifest = json.loads((ROOT / "src/device/engine/manifest.json").read_text())
    assert {engine["wheel"] for engine in manifest} <= set(pins)
