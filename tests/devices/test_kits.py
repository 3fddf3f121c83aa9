"""Making, keeping and choosing kits, with the real pip against an index of our own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.devices import free_port, wait_for, write_script
from tests.support.kits import X86_64, Installation, library, registry, snapshot, zipped
from tests.support.models import scaling
from tests.support.processes import marked_processes
from tests.support.product import NNLAP
from tools.print_pins import read_pins

ARM = "linux-arm64"
LITERT, ORT = "ai_edge_litert/libLiteRt.so", "onnxruntime/capi/libonnxruntime.so.1"
OPENVINO, ONERT = "openvino/libs/libopenvino_c.so.1", "onert/native/libonert.so"
LIBRARIES = {"ai-edge-litert": LITERT, "onnxruntime": ORT, "openvino": OPENVINO}
LIBRARIES["executorch"] = "executorch/lib/libexecutorch.so"
PINS = dict(pin.split("==") for kind in read_pins().values() for pin in kind if "==" in pin)


def wheel(distribution, version, files, tag="manylinux_2_28_aarch64"):
    """Its name and its contents."""
    stem = f"{distribution.replace('-', '_')}-{version}"
    records = {
        "METADATA": f"Metadata-Version: 2.1\nName: {distribution}\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\n",
        "licenses/third-party.txt": "terms",
    }
    files = files | {f"{stem}.dist-info/{name}": text for name, text in records.items()}
    return f"{stem}-py3-none-{tag}.whl", zipped(files)


def own_wheel(*arguments, **options):
    name, contents = wheel(*arguments, **options)
    Path(name).write_bytes(contents)
    return name


def publish(index, distribution, path=None, **options):
    files = {
        path or LIBRARIES[distribution]: library("the maker's"),
        "python/only.py": bytes(1_500_000),
    }
    name, contents = wheel(distribution, PINS[distribution], files, **options)
    index.files[f"/{name}"] = contents
    index.files[f"/{distribution}/"] = f'<a href="/{name}">{name}</a>'.encode()


@pytest.fixture(autouse=True)
def index(monkeypatch):
    for name in [name for name in os.environ if re.match("PIP_|.*_PROXY$", name.upper())]:
        monkeypatch.delenv(name)
    with registry() as server:
        for name, value in {
            "CONFIG_FILE": os.devnull,
            "INDEX_URL": server.url,
            "TIMEOUT": "600",
        }.items():
            monkeypatch.setenv(f"PIP_{name}", value)
        for distribution in LIBRARIES:
            publish(server, distribution)
        yield server


@pytest.fixture
def installed(tmp_path):
    installation = Installation(tmp_path / "it's a $prefix")
    installation.add_base(ARM)
    return installation


def board(machine="aarch64", musl=False):
    write_script(Path("board/uname"), f"echo {machine}")
    if musl:
        write_script(Path("board/ls"), "exit 2")  # It finds no loader of glibc's.
    return ["-d", f'cmd:env PATH="{Path.cwd()}/board:$PATH"', "--device-folder", "staged"]


def connect(installed, device=None, command="backends"):
    """What is said, up to the made-up runner's last words."""
    return installed(command, *(device or board()), status=3).stderr


def start(installed, *arguments, log):
    with Path(log).open("w") as file:
        return subprocess.Popen([installed.program, *arguments], stdout=file, stderr=file)


def test_the_first_device_that_needs_a_kit_makes_it_and_says_what_it_downloads(installed, index):
    said = connect(installed)
    assert "first linux-arm64 runner" in said
    for distribution in LIBRARIES:
        assert f"{distribution} {PINS[distribution]} (1.5 MB)" in said
    engines = installed.engines(ARM)
    assert {name for name in engines if ".dist-info/" not in name} == set(LIBRARIES.values())
    assert sum(name.endswith("licenses/third-party.txt") for name in engines) == len(LIBRARIES)

    index.requests.clear()
    assert "making" not in connect(installed)
    assert "first linux-arm64 runner" in connect(installed, board(musl=True))
    assert not index.requests


def test_genai_comes_only_by_name_and_brings_onnx_runtime(installed, index):
    genai = "onnxruntime_genai/libonnxruntime-genai.so"
    publish(index, "onnxruntime-genai", path=genai)
    installed("kit", ARM)
    assert genai not in installed.engines(ARM)
    shutil.rmtree(installed.kits / ARM)
    installed("kit", ARM, "genai")
    assert {name for name in installed.engines(ARM) if ".so" in name} == {genai, ORT}

    installed("kit", ARM, own_wheel("onnxruntime", "1", {ORT: library("mine")}))
    installed("kit", ARM, "genai")
    assert installed.engines(ARM)[ORT] == library("mine")


@pytest.mark.parametrize("command", [["devices"], ["exec", "--", "true"]])
def test_a_command_that_needs_no_engine_downloads_nothing(installed, index, command):
    outcome = installed(command[0], *board(), *command[1:], status=3)
    assert "the runner did not start" in outcome.stdout + outcome.stderr
    assert not index.requests
    assert not (installed.kits / ARM).exists()


def test_offline_it_says_what_to_fetch_and_those_files_make_the_kit(installed):
    offline = {"PIP_INDEX_URL": f"http://127.0.0.1:{free_port()}"}
    said = installed("kit", ARM, "litert", "ort", status=3, env=offline).stderr
    assert "Connection refused" in said
    assert said.count("Retrying") == 1
    assert f"nnlap kit {ARM} FILE.whl" in said
    assert not (installed.kits / ARM).exists()

    command = re.search("`(pip download .*?)`", said)[1]
    subprocess.run(["bash", "-c", f"{sys.executable} -m {command}"], check=True)
    installed("kit", ARM, *Path().glob("*.whl"), env=offline)
    assert {LITERT, ORT} <= installed.engines(ARM).keys()


def test_an_environment_without_pip_says_so_and_still_takes_files(installed):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", installed.prefix], check=True)
    said = installed("kit", ARM, status=3).stderr
    assert "has no pip" in said
    assert f"onnxruntime=={PINS['onnxruntime']}" in said
    installed("kit", ARM, own_wheel("onert", "1", {ONERT: library("mine")}))
    assert installed.engines(ARM)[ONERT] == library("mine")


def test_a_wheel_must_suit_the_glibc_that_the_kit_carries(installed, index):
    publish(index, "onnxruntime", tag="manylinux_2_37_aarch64")
    assert "could not download onnxruntime" in installed("kit", ARM, "ort", status=3).stderr
    publish(index, "onnxruntime", tag="manylinux_2_36_aarch64")
    installed("kit", ARM, "ort")
    mine = own_wheel("onert", "1", {ONERT: library("")}, tag="manylinux_2_39_aarch64")
    assert "may need glibc 2.39" in installed("kit", ARM, mine).stderr


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda installed: installed.change_record(ARM, version="0.0.1"), "from nnlap 0.0.1"),
        (lambda installed: installed.change_record(ARM, protocol="other"), "another build"),
        (lambda installed: installed.add_base(ARM, "second"), "another build"),
    ],
    ids=["version", "protocol", "base"],
)
def test_a_stale_kit_is_made_again_with_the_same_engines(installed, index, change, reason):
    mine = own_wheel("onert", "1", {ONERT: library("mine")})
    installed("kit", ARM, "ort", mine)
    Path(mine).unlink()
    (installed.kits / ARM / "lib/nnlap/engines/by-hand.so").write_text("copied")
    before = installed.engines(ARM)
    change(installed)
    index.requests.clear()

    assert reason in connect(installed)
    assert installed.engines(ARM) == before
    runner = (installed.kits / ARM / "bin/nnlap-runner").read_bytes()
    assert runner == (installed.prefix / f"lib/nnlap/kit-bases/{ARM}/bin/nnlap-runner").read_bytes()
    assert not index.requests
    assert "making" not in connect(installed)


def test_a_download_follows_its_pin_and_the_users_own_file_does_not(installed, index):
    old = [own_wheel(name, "0.1", {LIBRARIES[name]: library("old")}) for name in LIBRARIES]
    installed("kit", ARM, *old[:2])
    litert, ort = json.loads((installed.kits / ARM / "kit.json").read_text())["engines"]
    downloaded = ort | {"choice": "ort", "packages": ["onnxruntime==0.1"]}
    installed.change_record(ARM, version="0.0.1", engines=[litert, downloaded])

    assert f"litert stays as it was, from {old[0]}" in connect(installed)
    engines = installed.engines(ARM)
    assert (engines[LITERT], engines[ORT]) == (library("old"), library("the maker's"))
    assert not any(name.startswith("onnxruntime-0.1") for name in engines)
    assert len(index.fetched(".whl")) == 1


def test_a_library_copied_over_a_download_is_the_users_own(installed, index):
    installed("kit", ARM, "ort")
    (ort,) = json.loads((installed.kits / ARM / "kit.json").read_text())["engines"]
    installed.change_record(ARM, engines=[ort | {"packages": ["onnxruntime==0.1"]}])
    (installed.kits / ARM / "lib/nnlap/engines" / ORT).write_bytes(library("mine"))
    assert "ort stays as it was" in installed("kit", ARM).stderr
    assert installed.engines(ARM)[ORT] == library("mine")


@pytest.mark.parametrize("record", [None, "{", '{"engines": [3]}'])
def test_a_kit_without_a_record_gets_a_new_runner_and_keeps_its_engines(installed, index, record):
    kit = installed.kits / ARM
    write_script(kit / "bin/nnlap-runner", "echo release 1 >&2; exit 1")
    files = [ORT, "onnxruntime-0.1.dist-info/METADATA", "onnxruntime_ep_mine/libmine.so"]
    for name in files:
        write_script(kit / "lib/nnlap/engines" / name, "mine")
    if record:
        (kit / "kit.json").write_text(record)
    before = installed.engines(ARM)

    said = connect(installed)
    assert "first linux-arm64 runner" in said
    assert f"`nnlap kit {ARM} ort` downloads" in said
    assert installed.engines(ARM) == before
    assert not index.requests

    installed("kit", ARM, "ort")
    engines = installed.engines(ARM)
    assert engines[ORT] == library("the maker's")
    assert [name in engines for name in files] == [True, False, True]


def test_the_users_files_stay_and_those_of_an_old_base_go(installed):
    base, kit = installed.add_base(ARM), installed.kits / ARM
    (base / "obsolete").touch()
    installed("kit", ARM, "litert")
    own = ["models/mine.tflite", "bin/experiment.sh", "lib/nnlap/system/libmine.so"]
    for name in own:
        write_script(kit / name, name)
    (base / "obsolete").unlink()
    for name in ("second", "third"):
        installed.add_base(ARM, name)
        assert f"{name} linux-arm64 runner" in connect(installed)
    assert all(name in (kit / name).read_text() and os.access(kit / name, os.X_OK) for name in own)
    assert not (kit / "obsolete").exists()


def test_a_folder_that_is_no_kit_is_not_replaced(installed):
    write_script(installed.kits / ARM / "bin/nnlap-runner", "echo mine")
    before = snapshot(installed.kits / ARM)
    assert "is not a kit" in installed("backends", *board(), status=2).stderr
    assert snapshot(installed.kits / ARM) == before


def test_a_failed_download_shows_no_password(installed):
    said = installed("kit", ARM, status=3, env={"PIP_PROXY": "http://me:secret@127.0.0.1:x"}).stderr
    assert "127.0.0.1" in said
    assert "secret" not in said


def test_naming_an_engine_adds_it_and_a_damaged_download_is_mended(installed):
    installed("kit", ARM, "ort")
    (installed.kits / ARM / "lib/nnlap/engines" / ORT).unlink()
    installed("kit", ARM, own_wheel("onert", "1", {ONERT: library("")}))
    assert {name for name in installed.engines(ARM) if ".so" in name} == {ORT, ONERT}


def test_a_hand_made_kit_of_another_platform_is_used_as_it_is(installed):
    assert "no kit for linux-riscv64" in connect(installed, board("riscv64"))
    for platform, device in [("linux-riscv64", ["riscv64"]), (f"{ARM}-musl", ["aarch64", True])]:
        write_script(installed.kits / platform / "bin/nnlap-runner", "echo by hand >&2; exit 1")
        before = snapshot(installed.kits)
        assert "by hand" in connect(installed, board(*device))
        assert "cannot make a kit" in installed("kit", platform, status=2).stderr
        assert snapshot(installed.kits) == before


def test_an_arm64_host_sends_its_own_runner_only_if_it_has_no_base(installed):
    Path("arm64.c").write_text(
        "#include <string.h>\n#include <sys/utsname.h>\n"
        'int uname(struct utsname* name) { strcpy(name->machine, "aarch64"); return 0; }\n'
    )
    subprocess.run(["cc", "-shared", "-fPIC", "arm64.c", "-o", "arm64.so"], check=True)
    write_script(installed.prefix / "bin/nnlap-runner", "echo its own runner >&2; exit 1")
    command = ["exec", *board(), "--", "true"]
    on_arm64 = {"env": {"LD_PRELOAD": str(Path("arm64.so").absolute())}, "status": 3}
    assert "first linux-arm64 runner" in installed(*command, **on_arm64).stderr
    shutil.rmtree(installed.prefix / "lib/nnlap/kit-bases")
    assert "its own runner" in installed(*command, **on_arm64).stderr


def test_an_nnlap_without_a_base_says_how_to_get_one(installed):
    shutil.rmtree(installed.prefix / "lib/nnlap/kit-bases")
    assert f"make kit PLATFORM={ARM}" in connect(installed)


def test_a_kit_holds_nnlap_and_its_links_only_if_asked_and_then_keeps_them(installed):
    mine = own_wheel("onert", "1", {ONERT: library("")})
    assert "no build of itself" in installed("kit", ARM, mine, "--with-nnlap", status=2).stderr
    write_script(installed.add_base(ARM) / "bin/nnlap", "echo I am ${0##*/}").chmod(0o444)
    programs = installed.kits / ARM / "bin"
    installed("kit", ARM, mine)
    assert [path.name for path in programs.iterdir()] == ["nnlap-runner"]

    installed("kit", ARM, "--with-nnlap")
    installed.add_base(ARM, "second")
    assert "second linux-arm64 runner" in connect(installed)
    assert subprocess.check_output([programs / "onert_run"], text=True) == "I am onert_run\n"


BAD_FILES = {
    "leads out": lambda: [
        own_wheel("x", "1", {ORT: library(""), f"{ONERT}/../../../../../../../../x": ""})
    ],
    "leads out of it: /": lambda: [
        own_wheel("x", "1", {ORT: library(""), f"{Path.cwd()}/LICENSE": ""})
    ],
    "no arm64 library": lambda: [own_wheel("x", "1", {ORT: library("", X86_64)})],
    "that nnlap knows": lambda: [own_wheel("x", "1", {"x/libx.so": library("")})],
    "is for musl": lambda: [own_wheel("x", "1", {ORT: library("")}, "musllinux_1_2_aarch64")],
    "cannot be unpacked": lambda: [write_script(Path("x.whl"), "")],
    "are both ort": lambda: ["ort", own_wheel("x", "1", {ORT: library("")})],
    "no file absent.whl": lambda: ["absent.whl"],
    "neither one of litert, ort, openvino": lambda: ["onnx"],
}


@pytest.mark.parametrize("complaint", BAD_FILES)
def test_a_bad_file_is_refused_before_any_download_and_changes_nothing(installed, index, complaint):
    installed("kit", ARM, own_wheel("onert", "1", {ONERT: library("")}))
    words = BAD_FILES[complaint]()
    before = snapshot(Path())
    assert complaint in installed("kit", ARM, "litert", *words, status=2).stderr
    assert snapshot(Path()) == before
    assert not index.requests


def test_a_file_with_an_awkward_name_is_taken(installed):
    name = os.fsdecode(b"it's \xff $(x).whl")
    Path(own_wheel("onert", "1", {ONERT: library("")})).rename(name)
    installed("kit", ARM, name)
    assert ONERT in installed.engines(ARM)
    assert "making" not in connect(installed)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_download_leaves_the_old_kit_whole(installed, index, mark, ending):
    installed("kit", ARM, own_wheel("onert", "1", {ONERT: library("")}))
    before = snapshot(installed.kits / ARM)
    index.flowing.clear()
    with start(installed, "kit", ARM, "ort", log="log") as making:
        assert index.stalled.wait(60)
        making.send_signal(ending)
    wait_for(lambda: not marked_processes(mark))
    index.flowing.set()
    assert making.returncode != 0
    assert snapshot(installed.kits / ARM) == before

    installed("kit", ARM)
    assert sorted(path.name for path in installed.kits.iterdir()) == [f".{ARM}.lock", ARM]


def test_commands_that_need_a_kit_at_once_make_it_once(installed, index):
    index.flowing.clear()
    device = board()
    with start(installed, "backends", *device, log="first"):
        try:
            assert index.stalled.wait(60)
            second = start(installed, "backends", *device, log="second")
            wait_for(lambda: "waiting for another nnlap" in Path("second").read_text())
        finally:
            index.flowing.set()
    second.wait()
    assert all("first linux-arm64 runner" in Path(log).read_text() for log in ("first", "second"))
    assert len(index.fetched(".whl")) == len(LIBRARIES)


def test_a_kit_that_a_kill_left_aside_comes_back(installed):
    installed("kit", ARM, own_wheel("onert", "1", {ONERT: library("mine")}))
    (installed.kits / ARM).rename(installed.kits / f".{ARM}.old")
    assert "making" not in connect(installed)
    assert installed.engines(ARM)[ONERT] == library("mine")


def test_a_suite_whose_cell_made_the_kit_resumes_until_the_user_changes_that_kit(installed):
    def cells_to_do():
        printed = installed("suite", "suite.toml", "--resume", "--dry-run").stdout
        return int(printed.splitlines()[-1].split()[0])

    # The made-up engines cannot run, so the device has this machine's runner, and its LiteRT.
    write_script(installed.add_base(ARM) / "bin/nnlap-runner", f'exec {NNLAP}-runner "$@"')
    litert = (NNLAP.parents[1] / "lib/nnlap/engines" / LITERT).resolve()
    cell = {"models": str(scaling()), "backends": [f"litert,lib={litert}"], "devices": [board()[1]]}
    cell |= {"device-folder": "staged", "runs": 8, "warmup": 0, "no-check": True}
    Path("suite.toml").write_text("".join(f"{key} = {json.dumps(cell[key])}\n" for key in cell))
    installed("suite", "suite.toml")
    assert cells_to_do() == 0

    installed.change_record(ARM, version="0.0.1")
    assert cells_to_do() == 1
    shutil.rmtree(installed.kits / ARM)
    assert cells_to_do() == 0
    installed("kit", ARM, own_wheel("onert", "1", {ONERT: library("")}))
    assert cells_to_do() == 1
    shutil.rmtree(installed.kits / ARM)
    installed.add_base(ARM, "second")
    assert cells_to_do() == 1
