"""`nnlap doctor` on devices that are well, and on devices that are broken in one way each."""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.arm64.big_core import Waking
from tests.support.devices import BIG, LITTLE, wait_for, write_script
from tests.support.product import FAULTY_LITERT, NNLAP, ROOT, nnlap
from tests.support.schemas import validated

ADB = ["-d", "adb"]
ONE_BACKEND = ["-b", "litert"]
PATIENT = ["--timeout", "200"]


class Report:
    """What the doctor printed, and the document that it wrote."""

    def __init__(self, outcome):
        self.shown, self.messages = " ".join(outcome.stdout.split()), outcome.stderr
        self.text = Path("report.json").read_text()
        self.document = validated("doctor", self.text)
        self.checks = {check["name"]: check for check in self.document["checks"]}
        for name in self.named("fail"):
            assert self.checks[name]["remedy"]
        for name in self.named("absent"):
            assert self.checks[name]["cost"]

    def named(self, status):
        return [name for name, check in self.checks.items() if check["status"] == status]

    def detail(self, name):
        return self.checks[name]["detail"]

    def hides(self, *secrets):
        return [str(secret) for secret in secrets if str(secret) in self.text] == []


def doctor(*arguments, **options):
    patience = [] if "--timeout" in arguments else PATIENT
    return Report(nnlap("doctor", *arguments, *patience, "--json", "report.json", **options))


def failing(*arguments, **options):
    report = doctor(*arguments, status=3, **options)
    assert report.document["status"] == "fail"
    assert "FAILED" in report.shown and "remedy: " in report.shown
    return report


@pytest.fixture
def hang(tmp_path, mark):
    """A shell command that returns only once the test is over."""
    hold = tmp_path / "hold"
    hold.touch()
    yield f'while [ -e "{hold}" ]; do sleep 0.1; done'
    hold.unlink()


def test_every_backend_of_this_machine_is_tried():
    report = doctor()
    listed = nnlap("backends", "--json", "-").document["backends"]
    assert [name for name in report.checks if ":" in name] == [entry["name"] for entry in listed]
    assert {entry["name"] for entry in listed if not entry["available"]} <= {
        *report.named("absent")
    }
    engines = ["litert:xnnpack", "ort:cpu", "openvino:cpu", "onert:cpu", "iree:local-task"]
    assert {"start", "lock", "staging", "clock", "memory", *engines} <= {*report.named("pass")}
    assert "not run" in report.checks["executorch:cpu"]["detail"]
    assert report.checks["litert:xnnpack"]["library"] == "<path>/libLiteRt.so"
    assert report.document["status"] == "pass"
    assert "Nothing failed" in report.shown
    assert report.hides(ROOT, (ROOT / ".venv").resolve(), f"{Path.home()}/")


def test_a_phone_is_described_but_not_identified(plugged_in, phone):
    (phone.folder / "thermalservice").write_text(
        "Thermal Status: 2\nCurrent temperatures from HAL:\n"
        "\tTemperature{mValue=33.5, mType=3, mName=SKIN, mStatus=0}\n"
        "\tTemperature{mValue=-12983.0, mType=-1, mName=pa1, mStatus=0}\n"
    )
    for zone, (name, reading) in enumerate([("lmh-dcvs-00", 75_000), ("cpu", 41_000)]):
        phone.sysfs(f"class/thermal/thermal_zone{zone}/type", name)
        phone.sysfs(f"class/thermal/thermal_zone{zone}/temp", reading)
    for cpu in os.sched_getaffinity(0):
        phone.sysfs(f"devices/system/cpu/cpu{cpu}/cpufreq/scaling_cur_freq", 900_000)

    report = doctor(*ADB, *ONE_BACKEND, "-v")
    assert report.named("pass") == list(report.checks)
    assert report.detail(f"pinning to {BIG}").startswith(f"ran on CPU {BIG},")
    assert report.detail("thermal zones") == "41.0 °C at cpu; ignoring lmh-dcvs-00"
    assert report.detail("thermal service") == "33.5 °C at SKIN; ignoring pa1"
    assert report.detail("thermal status") == "2, moderate; runs would now be marked as throttled"
    assert (report.detail("frequency"), report.detail("battery")) == (
        "900 MHz now",
        "80%, plugged in",
    )
    ignored = {s["name"]: s["reading"] for s in report.document["sensors"] if "ignored" in s}
    assert ignored == {"lmh-dcvs-00": "75 °C", "pa1": "-12983 °C"}
    assert "-12983 °C" in report.shown
    assert report.document["device"]["model"] == "Made Up 1"
    assert plugged_in.serial in report.shown
    assert report.hides(plugged_in.serial, phone.folder, "$HOME", "`x`")

    staged = phone.files()
    doctor(*ADB, *ONE_BACKEND)
    assert phone.files() == staged


@pytest.mark.xdist_group("arm64")
def test_a_phones_core_that_stays_paused_fails_alone(strict_phone, with_arm64_kit):
    strict_phone.big_core.pause(Waking.NEVER)
    report = failing(*ADB, *ONE_BACKEND)
    assert (report.named("fail"), report.named("not_tried")) == ([f"pinning to {BIG}"], [])
    assert report.document["device"]["linux_build"]
    assert "Linux builds" in report.messages and "ANDROID_NDK" in report.document["notes"][0]


def test_what_is_absent_is_no_failure_but_there_must_be_an_engine():
    report = failing(env={"NNLAP_SYSFS": "nothing", "NNLAP_ENGINE_PATH": "nothing"})
    assert report.named("fail") == ["engines"]
    sensors = ["thermal zones", "frequency", "governor", "battery"]
    assert report.named("absent") == [
        *sensors,
        "litert",
        "ort",
        "openvino",
        "onert",
        "iree",
        "executorch",
        "llamacpp",
        "genai",
    ]
    assert "pip install" in report.checks["onert"]["cost"]
    assert "so nnlap cannot wait for the device to cool" in report.shown


def test_a_backend_that_is_named_must_be_there():
    assert failing("-b", "litert:npu").named("fail") == ["litert:npu"]
    assert "litert" in nnlap("doctor", "-b", "lightrt", *PATIENT, status=2).stderr


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("crash", "the engine crashed"),
        ("zeros", "element 0 of run 1 is 0, and should be -1"),
        ("swapped", "element 0 of run 1 is -16, and should be -1"),
        ("stale", "element 0 of run 2 is -1, and should be -18"),
    ],
)
def test_a_faulty_backend_fails_alone(fault, words):
    report = failing("-b", FAULTY_LITERT, "-b", "ort", env={"FAULT": fault})
    assert report.named("fail") == ["litert:xnnpack"]
    assert words in report.detail("litert:xnnpack")
    assert "ort:cpu" in report.named("pass")


def test_a_variant_that_crashes_as_it_loads_is_not_taken_for_absent():
    library = Path("engines/ai_edge_litert/libLiteRt.so").absolute()
    library.parent.mkdir(parents=True)
    shutil.copy(FAULTY_LITERT.partition("lib=")[2], library)
    fault = {"NNLAP_ENGINE_PATH": str(library.parents[1]), "FAULT_IN": "start", "FAULT": "crash"}
    report = failing(env=fault)
    assert "litert:builtin" in report.named("fail")
    assert "crashed" in report.detail("litert:builtin")


def test_a_hung_backend_is_given_up_on():
    report = failing("-b", FAULTY_LITERT, "--timeout", "5", env={"FAULT": "hang"})
    assert "timed out" in report.detail("litert:xnnpack")


def test_a_users_folder_among_the_systems_own_is_hidden_too():
    with tempfile.TemporaryDirectory(prefix="Bloggs", dir="/dev/shm") as folder:
        library = Path(folder, "libLiteRt.so")
        library.symlink_to(FAULTY_LITERT.partition("lib=")[2])
        report = doctor("-b", f"litert,lib={library}")
    assert report.checks["litert:xnnpack"]["library"] == "<path>/libLiteRt.so"
    assert report.hides("Bloggs")


def test_a_wrong_library_is_named_without_its_folder(plugged_in, phone):
    library = Path("Jo Bloggs/libwrong.so")
    library.parent.mkdir()
    library.write_text("not a library, though long enough to be read as one" * 9)
    assert failing("-b", f"litert,lib={library}").hides("Jo", "Bloggs")
    report = failing(*ADB, "-b", f"litert,lib={library}")
    assert "cannot load <path>/libwrong.so: " in report.detail("litert:xnnpack")
    assert str(phone.home) in report.shown
    assert report.hides(phone.folder, "$HOME", "`x`", "Bloggs")


@pytest.mark.parametrize(
    ("fault", "check", "words", "stops_models"),
    [
        ("spoilt files", "staging", "came back changed", True),
        ("lost log", "worker's log", "was lost", False),
        ("lost outputs", "worker's outputs", "", True),
        ("false pinning", f"pinning to {BIG}", f"ran on CPU {LITTLE}", False),
        ("coarse clock", "clock", "4000000 ns", False),
        ("jumping clock", "clock", "went backwards", False),
        ("fast clock", "clock rate", "faster than this machine's", False),
    ],
)
def test_a_faulty_system_is_found_out(adb, phone, fault, check, words, stops_models):
    phone.environment |= {
        "LD_PRELOAD": f"{ROOT}/build/tests/libfaulty-system.so",
        "SYSTEM_FAULT": fault,
        "SYSTEM_CPU": str(LITTLE),
    }
    serial = adb.plug_in(phone).serial
    report = failing(*ADB, *ONE_BACKEND)
    assert report.named("fail")[0] == check
    assert words in report.detail(check)
    assert report.named("not_tried") == (["litert:xnnpack"] if stops_models else [])
    assert report.hides(serial, phone.folder, "$HOME")


def test_a_sandbox_that_forbids_pinning_fails_only_that():
    sandbox = f"env 'SYSTEM_FAULT=no pinning' LD_PRELOAD={ROOT}/build/tests/libfaulty-system.so"
    report = failing("-d", f"cmd:{sandbox}", "--device-folder", "staged", *ONE_BACKEND)
    assert {name.split()[0] for name in report.named("fail")} == {"pinning"}
    assert "litert:xnnpack" in report.named("pass")


def test_a_lock_that_keeps_nobody_out_fails():
    assert failing(*ONE_BACKEND, env={"NNLAP_LOCK": "no/such/folder"}).named("fail") == ["lock"]


def test_a_measurement_is_not_disturbed():
    with Path("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        report = failing(*ONE_BACKEND, "--timeout", "2", env={"NNLAP_LOCK": "lock"})
    assert (report.named("pass"), report.named("fail")) == (["start"], ["lock"])


def test_a_shell_that_runs_no_program_fails(plugged_in, phone):
    phone.script("sh", '[ "$1" != -c ] && exec /bin/sh "$@"')
    assert failing(*ADB, *ONE_BACKEND).named("fail") == ["exec"]


@pytest.mark.parametrize("program", ["getprop", "head"])
def test_a_hang_while_starting_ends(phone, hang, program):
    """The runner waits for getprop, and nnlap cannot finish writing the runner to head."""
    phone.script(program, hang)
    device = ["-d", f"cmd:env PATH={phone.folder}/bin", "--device-folder", "staged"]
    report = failing(*device, "--timeout", "2")
    assert report.named("fail") == ["start"]
    assert "no answer in" in report.detail("start")
    assert report.named("pass") == []
    assert "not tried: the device stopped answering" in report.shown


def test_a_hung_sensor_is_named(plugged_in, phone, hang):
    # Each of the doctor's two runners asks once as it starts.
    asked = phone.folder / "asked"
    phone.script(
        "dumpsys",
        f'[ $1 = battery ] || {{ echo >>"{asked}"; [ $(wc -l <"{asked}") -le 2 ] || {hang}; }}',
    )
    report = failing(*ADB, *ONE_BACKEND, "--timeout", "8")
    assert report.named("fail") == ["thermal zones"]
    assert "litert:xnnpack" in report.named("not_tried")


@pytest.mark.parametrize("device", ["local", "adb"])
def test_nothing_is_tried_once_the_runner_is_gone(adb, phone, device):
    fault = {"FAULT": "runner killed"}
    phone.environment |= fault
    serial = adb.plug_in(phone).serial
    report = failing("-d", device, "-b", FAULTY_LITERT, "-b", "ort", env=fault)
    assert (report.named("fail"), report.named("not_tried")) == (["litert:xnnpack"], ["ort:cpu"])
    assert report.hides(serial)


def test_ctrl_c_keeps_what_was_found():
    write_script(Path("carrier"), "touch reached; exec cat >/dev/null")
    command = [NNLAP, "doctor", "-d", "cmd:./carrier", *PATIENT, "--json", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        wait_for(Path("reached").exists)
        process.send_signal(signal.SIGINT)
        assert validated("doctor", process.stdout.read())["status"] == "interrupted"
    assert process.returncode == 130


def test_no_serial_is_told_when_adb_cannot_choose(adb, plugged_in, phone):
    stranger = adb.plug_in(phone, authorised=False)
    for arguments, environment, detail in [
        (ADB, {}, "adb sees several devices: <name>, <name>"),
        (["-d", f"adb:{stranger.serial}"], {}, "adb device <name> is unauthorised"),
        (["-d", "adb:R58M12ABCDE"], {}, "adb sees no device <name>"),
        (ADB, {"ANDROID_SERIAL": "R58M12ABCDE"}, "adb sees no device <name>"),
    ]:
        report = failing(*arguments, env=environment)
        assert report.detail("start") == detail
        assert report.named("not_tried") == list(report.checks)[1:]
        assert report.hides("127.0.0.1", "R58M12ABCDE")


def test_no_home_is_told_when_the_runner_cannot_be_staged(plugged_in, phone):
    (phone.home / ".cache").write_text("a file in the folder's way")
    report = failing(*ADB)
    assert report.detail("start") == "adb:<name>: cannot use its folder '<path>'"
    assert "`x`" in report.shown
    assert report.hides(plugged_in.serial, phone.folder, "$HOME", "`x`")


def test_no_host_or_user_of_ssh_is_told(board, tmp_path):
    report = doctor("-d", "ssh:board", *ONE_BACKEND)
    assert report.document["address"] == "ssh"
    assert report.hides("board", tmp_path)

    # ssh names the address in its config, which nnlap was never told.
    report = failing("-d", "ssh:jbloggs@stranger")
    assert "jbloggs@127.0.0.1" in report.shown
    assert report.checks["start"]["link_output"].endswith("Permission denied")
    assert report.hides("jbloggs", "stranger", "127.0.0.1", tmp_path)


def test_no_user_or_host_is_told_by_a_devices_facts(plugged_in, phone):
    phone.script("getprop", "echo '[ro.build.fingerprint]: [made/up:14/eng.jo.2024/on.bench-pi]'")
    phone.script("uname", '[ "$1" = -n ] && echo bench-pi || exec /bin/uname "$@"')
    report = doctor(*ADB, *ONE_BACKEND, env={"USER": "jo"})
    assert report.document["device"]["build"] == "made/up:14/eng.<name>.2024/on.<name>"


def test_no_word_of_a_command_is_told():
    write_script(Path("carrier"), 'echo "$1 is wrong for $2" >&2')
    arguments = ["doctor", "-d", "cmd:./carrier hunter2 pod-7", "--json", "-"]
    text = nnlap(*arguments, status=3).stdout
    assert validated("doctor", text)["checks"][0]["link_output"] == "<withheld>"
    assert not any(word in text for word in ("carrier", "hunter2", "pod-7"))
