"""The arm64 kit: cross-built, with the makers' arm64 engines, under qemu-user."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.devices import write_script
from tests.support.product import ROOT, nnlap

pytestmark = pytest.mark.xdist_group("arm64")


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    kits = tmp_path_factory.mktemp("kits")
    command = ["make", "kit", "PLATFORM=linux-arm64", "ENGINES=litert ort"]
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | {"NNLAP_KITS": str(kits)})
    return kits / "linux-arm64"


@pytest.fixture
def emulated(kit):
    """Without binfmt_misc the kernel does not start qemu by itself, so a script stands in front."""
    front = Path.cwd() / "kits/linux-arm64"
    # The engines crash on this machine's own /proc/cpuinfo, so qemu is given a Cortex-A72's.
    core = (
        "Features\t: fp asimd\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd08\n\n"
    )
    Path("root/proc").mkdir(parents=True)
    Path("root/proc/cpuinfo").write_text(
        "".join(f"processor\t: {n}\n{core}" for n in range(os.cpu_count()))
    )
    Path("root/lib").symlink_to("/usr/aarch64-linux-gnu/lib")
    libraries = f"-L {Path.cwd()}/root"
    write_script(
        front / "bin/nnlap-runner",
        f"exec qemu-aarch64 -cpu cortex-a72 {libraries} {kit}/bin/nnlap-runner",
    )
    (front / "lib").symlink_to(kit / "lib")
    write_script(Path("board/uname"), "echo aarch64")
    device = ["-d", f'cmd:env PATH={Path.cwd()}/board:"$PATH"', "--device-folder", "staged"]
    return lambda *arguments: (
        nnlap(*arguments, *device, "--json", "-", env={"NNLAP_KITS": "kits"}).result
    )


@pytest.mark.parametrize(
    ("extension", "other"), [("tflite", "litert:builtin"), ("onnx", "ort,threads=2")]
)
def test_a_model_gives_the_right_outputs_whole_and_cut(emulated, examples, extension, other):
    data = ["-i", f"@{examples}/small_input.npy", "--expect", f"@{examples}/small_output.npy"]
    for placing in ([], ["--place", f"1-2={other}", "--executor", "parallel"]):
        result = emulated(
            "run", examples / f"small.{extension}", *data, *placing, "--runs", 2, "--warmup", 0
        )
        assert result["device"]["architecture"] == "aarch64"
        assert (result["expect"]["status"], result["check"]["status"]) == ("pass", "pass")


@pytest.mark.parametrize("file", ["bin/nnlap-runner", "lib/libnnlap.so"])
def test_it_needs_only_the_glibc_that_the_manual_states(kit, file):
    headers = subprocess.check_output(["aarch64-linux-gnu-objdump", "-p", kit / file], text=True)
    assert set(re.findall(r"NEEDED\s+(\w+)", headers)) <= {"libc", "libm", "ld"}
    newest = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers))
    assert newest <= int(re.search(r"glibc 2\.(\d+)", (ROOT / "docs/devices.md").read_text())[1])
