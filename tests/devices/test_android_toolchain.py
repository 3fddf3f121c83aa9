"""Holds all that runs on a device to Android's compiler and libraries, with no NDK."""

import subprocess
from pathlib import Path

import pytest

from tests.support.kits import Installation
from tests.support.product import NNLAP, ROOT

pytestmark = pytest.mark.xdist_group("arm64")

BUILD = ROOT / "build/android-stand-in"
CLANG = ["clang-19", "--target=aarch64-linux-gnu"]
LIBCXX = ROOT / ".venv/arm64/libc++/usr/lib/llvm-19/lib"
BIONIC = ROOT.parent / "shared/reference/bionic-api30-arm64.txt"
# What glibc's headers make of a standard name, and what Bionic's make of the same.
SPELLINGS = {"__errno_location": "__errno"}

with_bionics_names = pytest.mark.skipif(not BIONIC.exists(), reason="there is no ../shared")


def output_of(*command):
    return subprocess.check_output(command, text=True).strip()


def symbols(kind, files):
    options = ["--quiet", "--just-symbols", "--extern-only", f"--{kind}-only"]
    return set(output_of("aarch64-linux-gnu-nm", *options, *files).split())


def missing_from_bionic(objects):
    # The NDK links its own of these into each program: libc++, and the compiler's helpers.
    helpers = [output_of(*CLANG, f"-print-file-name={n}") for n in ("libgcc.a", "crtbeginS.o")]
    linked = [*objects, *LIBCXX.glob("libc++*.a"), *helpers]
    called = symbols("undefined", objects) - symbols("defined", linked)
    return {SPELLINGS.get(name, name) for name in called} - set(BIONIC.read_text().split())


@pytest.fixture(scope="module")
def objects():
    """Of the runner and libnnlap, built by the preset that an NDK is given."""
    toolchain = ROOT / "tests/support/stand_in_ndk.cmake"
    configure = ["--preset", "android-arm64", "-B", BUILD, "--toolchain", toolchain]
    for arguments in (configure, ["--build", BUILD]):
        subprocess.run(["cmake", *arguments], cwd=ROOT, check=True)
    inputs = output_of("ninja", "-C", BUILD, "-t", "inputs", "nnlap-runner", "libnnlap")
    return [BUILD / name for name in inputs.splitlines() if name.endswith(".o")]


def test_the_runner_builds_with_clang_and_libcxx_and_starts(objects):
    runner = BUILD / "bin/nnlap-runner"
    assert any(name.startswith("_ZNSt3__1") for name in symbols("undefined", objects))
    assert "libstdc++" not in output_of("aarch64-linux-gnu-objdump", "-p", runner)
    greeting = output_of("qemu-aarch64-static", "-L", "/usr/aarch64-linux-gnu", runner, "--version")
    assert greeting == output_of(NNLAP.with_name("nnlap-runner"), "--version")


@pytest.mark.parametrize("extension", ["tflite", "onnx"])
def test_that_runner_measures_a_model(objects, arm64_kit, strict_phone, examples, extension):
    """In a kit made by hand, with the C library and the engines of the Linux one."""
    installed = Installation(Path("prefix").absolute())
    kit = installed.kits / "android-arm64"
    subprocess.run(["cmake", "--install", BUILD, "--strip", "--prefix", kit], check=True)
    (kit / "lib/nnlap").symlink_to(arm64_kit / "lib/nnlap")
    data = ["-i", f"@{examples}/small_input.npy", "--expect", f"@{examples}/small_output.npy"]
    brief = ["--runs", 2, "--warmup", 0, "--json", "-"]
    result = installed("run", examples / f"small.{extension}", *data, "-d", "adb", *brief).result
    assert (result["expect"]["status"], result["check"]["status"]) == ("pass", "pass")


@with_bionics_names
def test_it_calls_only_the_c_functions_that_android_11_has(objects):
    assert {"dlopen", "sched_setaffinity"} <= symbols("undefined", objects)
    assert missing_from_bionic(objects) == set()


@with_bionics_names
def test_a_call_that_only_glibc_has_would_be_found(objects):
    Path("glibc.c").write_text(
        "#define _GNU_SOURCE\n#include <string.h>\n"
        "int order(const char* a, const char* b) { return strverscmp(a, b) + strcoll(a, b); }\n"
    )
    subprocess.run([*CLANG, "-c", "glibc.c"], check=True)
    assert missing_from_bionic([*objects, "glibc.o"]) == {"strverscmp"}
