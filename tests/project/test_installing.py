"""Each way of installing gives a program that works away from the checkout."""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bench.debian_root import DebianRoot
from tests.support import pte
from tests.support.product import BRIEFLY, ROOT, SHARED_MODELS, nnlap, refusal, run
from tools.print_pins import read_pins

pytestmark = pytest.mark.xdist_group("installing")

PIP_INSTALL = ["-m", "pip", "install", "--quiet", "--no-compile"]
BACKENDS = [("tflite", "litert"), ("onnx", "ort"), ("onnx", "openvino")]


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def new_python(prefix, *options):
    call(sys.executable, "-m", "venv", *options, prefix)
    return prefix / "bin/python"


def assert_works(prefix, examples):
    program = prefix / "bin/nnlap"
    assert program.read_bytes().startswith(b"\x7fELF")
    for model, backend in BACKENDS:
        result = run(examples / f"small.{model}", "-b", backend, program=program)
        assert result["check"]["status"] == "pass"
        assert Path(result["backend"]["library"]).is_relative_to(prefix)


def assert_runs_executorch(prefix):
    result = run(pte.program("features"), *pte.known_answer(), program=prefix / "bin/nnlap")
    assert result["expect"]["status"] == "pass"
    assert Path(result["backend"]["library"]).is_relative_to(prefix)


def assert_works_from_python(python, examples):
    script = f"import nnlap; print(nnlap.run('{examples}/small.onnx', runs=12)[0].check)"
    assert call(python, "-c", script) == "pass\n"


def kit_made_by(prefix, *options):
    nnlap("kit", "linux-arm64", "litert", *options, program=prefix / "bin/nnlap")
    return Path("cache/kits/linux-arm64")


def assert_has_licences(prefix, *sources):
    """Each source is named with its version, and has its notices and the texts that they cite."""
    folder = prefix / "share/nnlap/licences"
    listing = (folder / "README.txt").read_text()
    assert "No licence was found" not in listing
    for source in sources:
        package = re.search(rf"^(\S+) .* {source}=\d", listing, re.MULTILINE)[1]
        assert "copyright" in (folder / f"{package}.txt").read_text().lower()
    assert {"GPL-3", "LGPL-2.1"} <= {text.name for text in (folder / "common-licenses").iterdir()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call("make", "wheel", f"DIST={folder}", cwd=ROOT)
    (wheel,) = folder.glob("nnlap-*.whl")
    return wheel


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("environment")
    call(new_python(prefix), *PIP_INSTALL, wheel)
    yield prefix
    shutil.rmtree(prefix)


@pytest.fixture
def repository(tmp_path):
    """The URL of a repository of the checkout's files as they are now."""
    clone = tmp_path / "clone"
    files = call("git", "ls-files", "--cached", "--others", "--exclude-standard", "-z", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), files.split("\0")):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Snapshot"]):
        call("git", *step, cwd=clone)
    return f"git+file://{clone}"


def test_cmake_install(tmp_path, examples):
    prefix = tmp_path / "prefix"
    call("cmake", "--install", ROOT / "build", "--prefix", prefix)
    assert_works(prefix, examples)
    assert_runs_executorch(prefix)
    assert (kit_made_by(prefix) / "bin/nnlap-runner").exists()


def test_auditwheel_agrees_that_the_wheel_suits_ubuntu_22_04(wheel):
    tag = re.search(r"manylinux_2_(\d+)_x86_64", wheel.name)
    assert int(tag[1]) <= 35
    verdict = " ".join(call(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert f'consistent with the following platform tag: "{tag[0]}"' in verdict


def test_the_wheel_in_a_new_environment(environment, examples):
    assert_works_from_python(environment / "bin/python", examples)
    assert_works(environment, examples)
    assert_has_licences(environment, "hdf5", "libarchive", "libexif", "gcc-12")


def test_the_wheel_says_how_to_get_executorch_without_torch(environment):
    said = refusal(pte.program("features"), status=3, program=environment / "bin/nnlap")
    call(
        environment / "bin/python", *PIP_INSTALL, *re.search("`pip install (.*?)`", said)[1].split()
    )
    assert_runs_executorch(environment)
    assert not list(environment.glob("lib/*/site-packages/torch*"))


def test_the_wheel_in_a_root_that_has_only_python(wheel, examples, tmp_path):
    """The engines need the C++ library, which manylinux takes for granted."""
    root = DebianRoot(tmp_path / "root", "extract", ["python3", "libstdc++6"])
    call(sys.executable, *PIP_INSTALL, "--target", root.folder / "target", wheel)
    shutil.copytree(examples, root.folder / "models")
    root.environment["PYTHONPATH"] = "/target"
    for model, backend in BACKENDS:
        script = (
            f"import nnlap; r = nnlap.run('/models/small.{model}', backend='{backend}', runs=12)"
        )
        assert call(*root.command("python3", "-c", f"{script}; print(r[0].check)")) == "pass\n"

    kit = kit_made_by(root.folder / "target", "--with-nnlap")
    assert call("qemu-aarch64-static", kit / "bin/nnlap", "--version") == nnlap("--version").stdout
    assert_has_licences(kit, "glibc", "gcc-12", "hdf5", "bzip2")
    shutil.rmtree(root.folder)


def test_one_command_from_the_wheel_measures_on_a_phone(environment, strict_phone, examples):
    models = [
        SHARED_MODELS / "tflite/mlperf_tiny_resnet8_float.tflite",
        SHARED_MODELS / "onnx/mnist.onnx",
    ]
    if not SHARED_MODELS.is_dir():
        models = [examples / "small.tflite", examples / "small.onnx"]
    assert not Path("cache").exists()
    arguments = ["compare", *models, "-d", "adb", *BRIEFLY, "--json", "-"]
    results = nnlap(*arguments, program=environment / "bin/nnlap").document["results"]
    assert {result["backend"]["engine"] for result in results} >= {"litert", "ort"}
    for result in results:
        assert result["device"]["architecture"] == "aarch64"
        assert result["latency_ms"]["n"] >= 12
        assert result["check"]["status"] == "pass"


def test_installing_from_git_for_one_user(repository, examples, tmp_path, monkeypatch):
    """Installing from a folder builds the same, from no fewer files."""
    user = tmp_path / "user"
    # With the checkout's own layout and flags, everything is in the compiler's cache.
    cached = ["build-dir=build", "cmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON"]
    cached.append("cmake.define.CMAKE_CXX_COMPILER=c++")
    options = ["--user", "--no-warn-script-location", *(f"--config-settings={s}" for s in cached)]
    options.append("--ignore-installed")
    python = new_python(tmp_path / "python", "--system-site-packages")
    monkeypatch.setenv("PYTHONUSERBASE", str(user))
    call(python, *PIP_INSTALL, *options, repository)
    shutil.rmtree(tmp_path / "clone")
    assert_works_from_python(python, examples)
    assert_works(user, examples)
    assert (kit_made_by(user) / "lib/nnlap/system/ld-linux-aarch64.so.1").exists()
    shutil.rmtree(user)


def test_installing_from_git_names_every_missing_package(repository):
    hide = """
        for folder in /usr/include/fmt /usr/include/CLI /usr/lib/*/hdf5; do
          mount -t tmpfs none "$folder"
        done
        mount --bind /dev/null /usr/bin/aarch64-linux-gnu-g++
        exec "$@"
    """
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", repository]
    command = ["unshare", "--mount", "sh", "-ec", hide, "sh", *pip]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode != 0
    assert (
        "apt-get install g++-aarch64-linux-gnu libcli11-dev libfmt-dev libhdf5-dev\n" in done.stdout
    )


def test_users_get_the_versions_that_are_tested():
    pins = dict(pin.split("==") for kind in read_pins().values() for pin in kind if pin != "numpy")
    assert pins == {wheel: importlib.metadata.version(wheel) for wheel in pins}
    engines = json.loads((ROOT / "src/device/engine/manifest.json").read_text())
    assert {engine["wheel"] for engine in engines if engine["wheel"]} <= set(pins)
