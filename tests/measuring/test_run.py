"""What a measurement reports."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, NNLAP, nnlap, refusal, run, warning_codes


@pytest.mark.parametrize(
    ("model", "spec", "reference"),
    [
        ("branchy.tflite", "litert:xnnpack,threads=1", "litert:builtin"),
        ("branchy.onnx", "ort:cpu,threads=1", "ort:cpu,set.optimization=none"),
    ],
)
def test_a_model_goes_to_its_home_engine(examples, model, spec, reference):
    result = run(examples / model)
    assert result["status"] == "ok"
    assert result["backend"]["spec"] == spec
    assert result["backend"]["precision"] == "f32"
    assert (result["check"]["status"], result["check"]["against"]) == ("pass", reference)
    assert result["inputs"][0]["shape"] == [1, 224, 224, 3]
    assert result["inputs"][0]["source"] == "generated"


def test_no_flag_is_needed(examples):
    nnlap("run", examples / "small.tflite", "--json", "result.json")
    (result,) = json.loads(Path("result.json").read_text())["results"]
    assert result["stopped_by"] in ("steady", "limit")
    assert result["warmup_runs"] > 0
    assert result["latency_ms"]["n"] == len(result["samples_ns"])
    assert "median_ci95" in result["latency_ms"]


def test_the_statistics_are_those_of_the_samples(examples):
    result = nnlap("run", examples / "small.onnx", "--runs", 700, "--json", "-").result
    samples = np.array(result["samples_ns"]) / 1e6
    expected = {
        "n": 700,
        "median": np.median(samples),
        "mean": samples.mean(),
        "geomean": np.exp(np.log(samples).mean()),
        "min": samples.min(),
        "max": samples.max(),
        "stddev": samples.std(ddof=1),
        "p90": np.sort(samples)[630],
        "p99": np.sort(samples)[693],
    }
    latency = result["latency_ms"]
    assert {key: latency[key] for key in expected} == pytest.approx(expected)
    assert latency["median_ci95"][0] < latency["median"] < latency["median_ci95"][1]
    assert sum(latency["histogram"]["counts"]) + latency["histogram"]["above"] == 700
    assert result["inferences_per_second"] == pytest.approx(1000 / samples.mean())


def test_what_few_samples_cannot_support_is_absent(examples):
    result = nnlap("run", examples / "small.onnx", "--runs", 3, "--json", "-").result
    assert not {"p90", "p99", "median_ci95"} & set(result["latency_ms"])
    assert "few_samples" in warning_codes(result)


def test_warm_up_and_first_run_are_not_among_the_samples(examples):
    arguments = ["-b", FAULTY_LITERT, "--runs", 5, "--warmup", 3, "--json", "-"]
    fault = {"FAULT": "slow", "FAULT_FROM": "4"}
    result = nnlap("run", examples / "small.tflite", *arguments, env=fault).result
    assert result["warmup_runs"] == 3
    assert len(result["samples_ns"]) == 5
    assert min(result["samples_ns"]) >= 20e6  # The shim sleeps that long, and uses no CPU for it.
    assert result["cpu_ms"] < result["latency_ms"]["min"] / 2


def test_time_ends_the_runs(examples):
    arguments = ["--time", 0.1, "--runs", 10**8, "--json", "-"]
    result = nnlap("run", examples / "small.onnx", *arguments).result
    assert result["stopped_by"] == "time"
    assert result["phases_ms"]["timed"] >= 100


def test_memory_is_told_by_phase(examples):
    result = run(examples / "branchy.tflite")
    memory = result["memory_kb"]
    weights_kb = (examples / "branchy.tflite").stat().st_size / 1024
    phases = memory["by_phase"]
    assert list(phases) == [
        "engine_load",
        "load",
        "prepare",
        "inputs",
        "first_run",
        "warmup",
        "timed",
    ]
    assert phases["timed"]["rss"] - memory["runner"] > weights_kb
    assert all(phase["pss"] <= phase["rss"] <= memory["peak_rss"] for phase in phases.values())
    assert result["page_faults"]["prepare"]["minor"] > 0


def test_the_screen_has_the_headline_and_fits(examples):
    screen = nnlap("run", "small.tflite", "--runs", 100, cwd=examples).stdout
    title = r"small.tflite on litert:xnnpack [\d.]+, 1 thread, f32, input 1x8x8x3\n"
    assert re.match(title + r"\n  [\d.]+ .?s median \(95% interval", screen)
    assert len(screen.splitlines()) <= 24
    assert "\x1b" not in screen


def test_verbose_shows_each_run(examples):
    screen = nnlap("run", examples / "small.tflite", *BRIEFLY, "-v", "--json", "out.json").stdout
    shown = [round(float(ms) * 1e6) for ms in re.findall(r"run \d+: ([\d.]+) ms", screen)]
    assert shown == json.loads(Path("out.json").read_text())["results"][0]["samples_ns"]


def test_what_the_engine_prints_goes_to_the_log_alone(examples):
    arguments = ["-b", FAULTY_LITERT, *BRIEFLY, "--log", "engine.log", "--json", "-"]
    outcome = nnlap("run", examples / "small.tflite", *arguments, env={"FAULT": "chatter"})
    assert "run 13 says hello" in Path("engine.log").read_text()
    assert "hello" not in outcome.stdout + outcome.stderr


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_progress_and_colour(examples, no_color, coloured):
    ours, theirs = pty.openpty()
    command = [NNLAP, "run", examples / "small.tflite", *BRIEFLY]
    env = os.environ | {"NO_COLOR": no_color}
    subprocess.run(command, stdout=theirs, stderr=theirs, env=env, check=True)
    shown = b""
    while b"Device" not in shown:
        shown += os.read(ours, 1 << 16)
    assert "measuring ░".encode() in shown
    assert (b"\x1b[1m" in shown) == coloured


def test_names_cannot_command_the_terminal():
    writer = models.TfliteWriter()
    models.add_scaling_graph(writer, 2)
    writer.model.subgraphs[0].tensors[0].name = b'\x1b[2J"a\\b"\xff'
    model = models.save(writer)
    for command in (["run", model, *BRIEFLY], ["inspect", model]):
        assert '\\x1b[2J"a\\b"\\xff' in nnlap(*command).stdout
    assert run(model)["inputs"][0]["name"] == '\x1b[2J"a\\b"\ufffd'


def test_pinning_limits_all_threads(examples):
    cpu = max(os.sched_getaffinity(0))
    result = run(examples / "small.tflite", "--cpus", cpu, "-b", "litert,threads=all")
    assert (result["device"]["cpus"], result["backend"]["threads"]) == ([cpu], 1)
    crowded = run(examples / "small.onnx", "--cpus", hex(1 << cpu), "-b", "ort,threads=2")
    assert "oversubscribed" in warning_codes(crowded)
    assert "9999" in refusal(examples / "small.onnx", "--cpus", 9999)


@pytest.mark.parametrize(("governor", "warned"), [("powersave", True), ("performance", False)])
def test_a_power_saving_governor_is_named(examples, governor, warned):
    folder = Path(f"sys/devices/system/cpu/cpu{min(os.sched_getaffinity(0))}/cpufreq")
    folder.mkdir(parents=True)
    (folder / "scaling_governor").write_text(governor + "\n")
    result = run(examples / "small.onnx", env={"NNLAP_SYSFS": "sys"})
    assert ("governor" in warning_codes(result)) == warned


def test_a_busy_machine_is_named(examples):
    cpu = str(min(os.sched_getaffinity(0)))
    with subprocess.Popen(["taskset", "-c", cpu, "sh", "-c", "while :; do :; done"]) as rival:
        try:
            arguments = ["--cpus", cpu, "--time", 0.5, "--json", "-"]
            result = nnlap("run", examples / "branchy.onnx", *arguments).result
        finally:
            rival.kill()
    assert "busy" in warning_codes(result)


def test_an_engine_that_slows_down_is_drift(examples):
    arguments = ["-b", FAULTY_LITERT, "--runs", 200, "--warmup", 0, "--json", "-"]
    outcome = nnlap("run", examples / "small.tflite", *arguments, env={"FAULT": "slowing"})
    assert "drift" in warning_codes(outcome.result)
    assert "let the device cool" in outcome.stderr
