"""Measuring through the real adb, the real ssh, and any command."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support import pte
from tests.support.devices import BIG, LITTLE, Phone, wait_for, write_script
from tests.support.models import onnx_model, scaling
from tests.support.product import BRIEFLY, NNLAP, ROOT, nnlap, refusal, run, warning_codes

ADB = ["-d", "adb"]


@pytest.fixture(params=["adb", "ssh", "cmd"])
def device(request, tmp_path):
    if request.param == "cmd":
        write_script(Path("carrier"), 'echo Welcome to the cluster; cd /; exec "$@"')
        return ["-d", "cmd:./carrier", "--device-folder", tmp_path / 'far "away" $x']
    request.getfixturevalue({"adb": "plugged_in", "ssh": "board"}[request.param])
    return ["-d", {"adb": "adb", "ssh": "ssh:board"}[request.param]]


def test_a_model_runs_with_its_side_files_and_its_outputs_come_back(device):
    weights = np.arange(2048, dtype=np.float32)
    graph = "(float[2048] x) => (float[2048] y) { a = Neg(x) y = Add(a, w) }"
    name = 'it\'s $(touch hacked) "m".onnx'
    onnx.save(
        onnx.load(onnx_model(graph, w=weights)),
        name,
        save_as_external_data=True,
        location="w e'.bin",
    )
    np.save("x y.npy", 3 * weights)
    result = run(name, *device, "-i", "@x y.npy", "--dump", "y.npy", "--place", "Add=ort,threads=2")
    np.testing.assert_array_equal(np.load("y.npy"), -2 * weights)
    assert result["device"]["name"].startswith(device[1])
    assert "nnlap-files" in run(name, *device)["backend"]["library"]


def test_a_profile_and_its_trace_come_back(device, examples):
    arguments = [*device, *BRIEFLY, "--trace", "trace.json", "--json", "-"]
    result = nnlap("profile", examples / "small.onnx", *arguments).result
    assert "Conv" in {row["type"] for row in result["operators"]}
    spans = [e for e in json.loads(Path("trace.json").read_text())["traceEvents"] if e["ph"] == "X"]
    assert {"phase", "run", "operator"} == {span["cat"] for span in spans}
    assert all(0 < span["ts"] < 300e6 for span in spans)


@pytest.mark.parametrize("backend", ["litert", "openvino", "onert"])
def test_each_engine_is_staged_whole(plugged_in, examples, backend):
    result = run(examples / "small.tflite", *ADB, "-b", backend)
    assert result["check"]["status"] == "pass"
    assert (
        result["backend"]["version"]
        == run(examples / "small.tflite", "-b", backend)["backend"]["version"]
    )


def test_a_program_is_staged_with_its_weights(plugged_in):
    result = run(pte.program("features_apart"), *ADB, *pte.known_answer())
    assert result["expect"]["status"] == "pass"


def test_a_named_library_is_staged_with_its_plug_ins(plugged_in):
    library = run(scaling(), "-b", "onert")["backend"]["library"]
    assert run("model.tflite", *ADB, "-b", f"onert,lib={library}")["backend"]["library"] != library


def test_only_what_is_missing_is_sent(plugged_in, phone):
    run(scaling(), *ADB)
    staged, pushes = phone.files(), len(plugged_in.pushed)
    Path("copy.tflite").write_bytes(Path("model.tflite").read_bytes())
    run("copy.tflite", *ADB)
    assert (phone.files(), len(plugged_in.pushed)) == (staged, pushes)

    # The same size and time, as a quick edit leaves them.
    times = Path("model.tflite").stat()
    os.utime(scaling(3), ns=(times.st_atime_ns, times.st_mtime_ns))
    run("model.tflite", *ADB, "-i", "1x2xf32=1", "--expect", "1x2xf32=3")
    assert plugged_in.pushed[pushes:] == [times.st_size]

    (library,) = phone.staged.rglob("libLiteRt.so")
    library.write_bytes(b"cut short")
    run("model.tflite", *ADB)


def test_devices_are_listed_and_cleared(adb, plugged_in, phone):
    stranger = adb.plug_in(phone, authorised=False)
    listed = {entry["name"]: entry for entry in nnlap("devices", "--json", "-").document["devices"]}
    entry = listed[f"adb:{plugged_in.serial}"]
    assert (entry["model"], entry["soc"], entry["android"]) == ("Made Up 1", "Chips C42", "14")
    assert (entry["celsius"], entry["battery"]) == (33.5, {"percent": 80, "powered": True})
    assert entry["clusters"][-1] == {"cpus": [BIG], "max_mhz": 2800}
    assert listed["local"]["available"]
    assert "unauthorised" in listed[f"adb:{stranger.serial}"]["error"]
    assert f"{BIG} at 2.80 GHz  performance  34 °C" in nnlap("devices").stdout

    (phone.staged / "mine.txt").write_text("not nnlap's")
    nnlap("devices", "-d", f"adb:{plugged_in.serial}", "--clear")
    assert list(phone.files()) == [phone.staged / "mine.txt"]


@pytest.mark.parametrize(("cpus", "cpu"), [("big", BIG), ("little", LITTLE), (hex(1 << BIG), BIG)])
def test_cpus_are_resolved_on_the_device(plugged_in, cpus, cpu):
    result = run(scaling(), *ADB, "--cpus", cpus)
    assert cpu in result["device"]["cpus"]
    assert (BIG in result["device"]["cpus"]) == (cpu == BIG)


def test_compare_and_plan_try_each_cluster(plugged_in, examples):
    model = examples / "small.onnx"
    results = nnlap("compare", model, *ADB, *BRIEFLY, "--json", "-").document["results"]
    assert all("cpus=" in result["label"] for result in results)
    assert f"ort:cpu,threads=1,cpus={BIG}" in {result["label"] for result in results}

    options = ["-b", "ort,cpus=big/little", "--budget", 600, "-o", "plan.json", "--json", "-"]
    results = nnlap("plan", model, *ADB, "--goal=throughput", *options).document["results"]
    (pipeline,) = [result for result in results if result["label"] == "split, pipeline"]
    assert {segment["cpus"] == [BIG] for segment in pipeline["plan"]["placement"]} == {True, False}
    assert "other_device" not in warning_codes(run(model, *ADB, "--plan", "plan.json"))


def test_a_hot_device_is_waited_for_within_a_limit(plugged_in, phone):
    phone.heat_to(60)
    assert "hot" in warning_codes(run(scaling(), *ADB, "--cool-down-limit", 0.1))
    for setting in ("off", "61°C"):
        result = run("model.tflite", *ADB, "--cool-down", setting)
        assert not any(
            "cool" in text for text in [*result["notes"], json.dumps(result["warnings"])]
        )


def test_the_wait_ends_once_the_device_is_cool(plugged_in, phone):
    """A terminal is told when the wait begins."""
    phone.heat_to(60)
    ours, theirs = pty.openpty()
    command = [NNLAP, "run", scaling(), *ADB, *BRIEFLY, "--json", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"cooling from 60" not in shown:
            shown += os.read(ours, 1 << 16)
        phone.heat_to(44)
        (result,) = json.load(process.stdout)["results"]
    os.close(ours)
    assert any("from 60 to 44" in note for note in result["notes"])


def test_samples_are_marked_throttled_on_evidence_only(plugged_in, phone):
    phone.heat_to(95)
    phone.sysfs(f"devices/system/cpu/cpu{BIG}/cpufreq/scaling_max_freq", 1_000_000)
    phone.sysfs("class/thermal/cooling_device0/type", "thermal-cpufreq-1")
    phone.sysfs("class/thermal/cooling_device0/cur_state", 0)
    assert "throttled_samples" not in run(scaling(), *ADB, "--cool-down", "off")
    phone.sysfs("class/thermal/cooling_device0/cur_state", 2)
    result = run("model.tflite", *ADB, "--cool-down", "off")
    assert result["throttled_samples"] == [[0, 11]]
    assert "throttled" in warning_codes(result)
    phone.sysfs("class/thermal/cooling_device0/type", f"cpufreq-cpu{BIG}")
    for cpus in ("big", "little"):
        result = run("model.tflite", *ADB, "--cool-down", "off", "--cpus", cpus)
        assert ("throttled_samples" in result) == (cpus == "big")


def start_long_run(*arguments):
    command = [
        NNLAP,
        "run",
        *map(str, arguments),
        "--trace",
        "trace.json",
        "--trace-limit",
        "0",
        "--json",
        "-",
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def await_timed_blocks():
    wait_for(
        lambda: Path("trace.json").exists() and Path("trace.json").read_text().count('"timed"') > 2
    )


@pytest.mark.parametrize("ending", ["cable", "interrupt", "nnlap killed", "runner killed"])
def test_however_a_run_ends_nothing_stays_running_and_the_mode_is_restored(
    plugged_in, phone, ending
):
    with start_long_run(
        scaling(), *ADB, "--time", 100, "--delay", "1ms", "--fixed-performance"
    ) as process:
        await_timed_blocks()
        assert phone.mode_log.read_text() == "true\n"
        if ending == "cable":
            plugged_in.unplug()
        elif ending == "runner killed":
            os.kill(min(phone.processes()), signal.SIGKILL)
        else:
            process.send_signal(signal.SIGINT if ending == "interrupt" else signal.SIGKILL)
        stdout, stderr = process.communicate(timeout=60)
    wait_for(lambda: not phone.processes())
    assert phone.mode_log.read_text() == "true\nfalse\n"
    if ending != "runner killed":
        assert not list((phone.staged / "nnlap-scratch").iterdir())
    if ending != "nnlap killed":
        assert process.returncode == (130 if ending == "interrupt" else 3)
        assert ("was lost" in stderr) == (ending != "interrupt")
        assert json.loads(stdout)["results"][0]["latency_ms"]["n"] > 0


def test_fixed_performance_is_not_claimed_where_there_is_none(plugged_in, phone):
    assert run(scaling(), *ADB, "--fixed-performance")["device"]["fixed_performance"]
    phone.script("cmd", "echo Unknown command")
    assert "Unknown command" in refusal("model.tflite", *ADB, "--fixed-performance", status=3)


def test_choosing_among_adb_devices(adb, phone, tmp_path):
    assert "adb sees no device" in refusal(scaling(), *ADB, status=3)
    first, second = adb.plug_in(phone), adb.plug_in(Phone(tmp_path / "second"))
    assert "several devices" in refusal("model.tflite", *ADB, status=3)
    assert first.serial in refusal("model.tflite", "-d", "adb:other", status=3)
    chosen = run("model.tflite", *ADB, env={"ANDROID_SERIAL": second.serial})
    assert chosen["device"]["name"] == f"adb:{second.serial}"
    first.unplug()
    adb.await_state(first, "offline")
    assert "is offline" in refusal("model.tflite", "-d", f"adb:{first.serial}", status=3)


def test_a_runner_that_cannot_start_says_why(plugged_in):
    write_script(
        Path("kits/linux-x86_64/bin/nnlap-runner"), "echo libfoo.so.1: cannot open >&2; exit 127"
    )
    message = refusal(scaling(), *ADB, status=3, env={"NNLAP_KITS": "kits"})
    assert "did not start" in message
    assert "libfoo.so.1" in message


def test_an_engine_that_the_kit_lacks_is_missing(plugged_in):
    Path("kits/linux-x86_64/bin").mkdir(parents=True)
    Path("kits/linux-x86_64/bin/nnlap-runner").symlink_to(ROOT / "build/bin/nnlap-runner")
    assert "nnlap kit" in refusal(scaling(), *ADB, status=3, env={"NNLAP_KITS": "kits"})


@pytest.mark.parametrize("megabytes", [1, 6])
def test_a_full_disk_leaves_no_part_of_a_file(megabytes):
    """The first is too small for the runner, and the second for the engine."""
    Path("disk").mkdir()
    mount = f'mount -t tmpfs -o size={megabytes}m none disk && "$@"; find disk -type f >left.txt'
    write_script(Path("carrier"), f"exec unshare --map-root-user --mount sh -c '{mount}' sh \"$@\"")
    message = refusal(scaling(), "-d", "cmd:./carrier", "--device-folder", "disk", status=3)
    assert "No space left" in message
    left = {Path(name).parent.name for name in Path("left.txt").read_text().splitlines()}
    assert {name for name in left if "dist-info" not in name} == (
        {"nnlap-runners"} if megabytes > 1 else set()
    )


def test_ssh_tells_why_it_cannot_connect(board):
    assert "Permission denied" in refusal(scaling(), "-d", "ssh:stranger", status=3)


@pytest.mark.parametrize("text", ["phone", "ssh", "cmd:", "adb:", "local:1"])
def test_what_is_not_a_device_is_refused(text):
    assert "is not a device" in refusal(scaling(), "-d", text)
