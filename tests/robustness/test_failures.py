"""Bad files, bad arguments, and engines that go wrong."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import models
from tests.support.devices import wait_for
from tests.support.processes import marked_files
from tests.support.product import FAULTY_LITERT, NNLAP, nnlap, refusal, run

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


@pytest.mark.parametrize(
    ("contents", "named"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (LFS_POINTER, "git lfs pull"),
        (b"<!DOCTYPE html><html>Not found</html>", "web page"),
        (bytes(range(200, 256)) * 9, "not a"),
    ],
)
@pytest.mark.parametrize("name", ["model.tflite", "model.onnx"])
def test_a_file_that_is_no_model(name, contents, named):
    if contents is not None:
        Path(name).write_bytes(contents)
    message = refusal(name)
    assert name in message
    assert named in message


@pytest.mark.parametrize("name", ["small.tflite", "small.onnx"])
@pytest.mark.parametrize("kept", [0.05, 0.5, 0.95])
def test_a_truncated_model(examples, name, kept):
    whole = (examples / name).read_bytes()
    Path(name).write_bytes(whole[: int(len(whole) * kept)])
    assert "truncated" in refusal(name)


@pytest.mark.parametrize(("real", "claimed"), [("tflite", "onnx"), ("onnx", "tflite")])
@pytest.mark.parametrize("backend", [[], ["-b", "openvino"]])
def test_the_contents_decide_the_format(examples, real, claimed, backend):
    Path(f"model.{claimed}").write_bytes((examples / f"small.{real}").read_bytes())
    assert run(f"model.{claimed}", *backend)["model"]["format"] == real


def test_an_unknown_operator_is_named():
    onnx = models.onnx_model("(float[2] x) => (float[2] y) { y = made.up.Frobnicate(x) }")
    for model in (onnx, models.one_operator("Frobnicate")):
        assert "Frobnicate is a custom operator" in refusal(model, status=3)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--runs", "0"],
        ["--runs", "1.5"],
        ["--warmup", "-1"],
        ["--time", "nan"],
        ["--timeout", "0"],
        ["--seed", "x"],
        ["--atol", "-1"],
        ["--device", "toaster"],
        ["--json", "absent/result.json"],
        ["--log", "absent/engine.log"],
        ["--no-such-flag"],
    ],
)
def test_a_bad_argument_is_named(examples, arguments):
    assert arguments[0] in refusal(examples / "small.onnx", *arguments)


def test_help_and_version():
    assert "--backend" in nnlap("run", "--help").stdout
    assert nnlap("--version").stdout.startswith("nnlap 0.")
    assert "no command" in nnlap(status=2).stderr
    assert "no model" in refusal()


@pytest.mark.parametrize("command", [["run"], ["plan"], ["tune", "-o", "tuned"]])
def test_a_command_for_one_model_says_so(examples, command):
    assert "[OPTIONS] [MODEL]\n" in nnlap(command[0], "--help").stdout
    assert "takes one model" in nnlap(*command, *[examples / "small.onnx"] * 2, status=2).stderr


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("crash", "Segmentation fault"),
        ("killed", "memory"),
        ("exit", "exited with status 0"),
        ("hang", "--timeout"),
    ],
)
@pytest.mark.parametrize("first_bad_run", [0, 5, 13])
def test_an_engine_that_dies_gives_no_timing(examples, mark, fault, named, first_bad_run):
    arguments = ["-b", FAULTY_LITERT, "--timeout", 2 if fault == "hang" else 60]
    env = {"FAULT": fault, "FAULT_FROM": str(first_bad_run)}
    result = run(examples / "small.tflite", *arguments, env=env, status=3)
    assert result["status"] == "failed"
    assert named in result["error"] + result.get("hint", "")
    assert not {"latency_ms", "samples_ns", "phases_ms"} & set(result)


def test_running_out_of_memory(mark):
    model = models.onnx_model(
        "(float[1] x, int64[1] n) => (float[1] y) { big = Expand(x, n) y = ReduceMax(big) }"
    )

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    assert "memory" in refusal(model, "-i", "n=4000000000", status=3, preexec_fn=cap_memory)


def start_long_run(model):
    command = [NNLAP, "run", model, "--time", "600", "--warmup", "0", "--json", "result.json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_runs(mark):
    def cpu_seconds(stat):
        return int(stat.rpartition(")")[2].split()[11]) / os.sysconf("SC_CLK_TCK")

    wait_for(lambda: any(cpu_seconds(stat) > 0.5 for stat in marked_files(mark, "stat").values()))


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_reports_what_was_measured(examples, mark, interrupt):
    with start_long_run(examples / "small.onnx") as process:
        wait_for_runs(mark)
        process.send_signal(interrupt)
        screen, _ = process.communicate(timeout=60)
    assert process.returncode == 128 + interrupt
    assert "until interrupted" in screen
    (result,) = json.loads(Path("result.json").read_text())["results"]
    assert (result["status"], result["check"]["status"]) == ("interrupted", "unchecked")
    assert result["latency_ms"]["n"] == len(result["samples_ns"]) > 0


def test_a_kill_leaves_no_runner_and_the_old_result(examples, mark):
    Path("result.json").write_text("the last result")
    with start_long_run(examples / "small.onnx") as process:
        wait_for_runs(mark)
        process.kill()
    assert [path.name for path in Path().iterdir()] == ["result.json"]
    assert Path("result.json").read_text() == "the last result"


def test_a_refusal_keeps_the_old_result():
    Path("result.json").write_text("the last result")
    refusal("absent.onnx", "--json", "result.json")
    assert Path("result.json").read_text() == "the last result"
    assert run("absent.onnx", status=2)["status"] == "failed"


@pytest.mark.parametrize("flag", ["--json", "--log", "--dump", "--dump-inputs"])
def test_an_output_never_overwrites_the_model(flag):
    model = Path(models.identity()).rename("model.pb")
    before = model.read_bytes()
    assert "is the model" in refusal(model, flag, "./model.pb")
    assert model.read_bytes() == before
