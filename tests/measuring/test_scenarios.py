"""The faulty engine sleeps for 20 ms a run, which gives each figure a known lower bound."""

import itertools
import json
import os
from pathlib import Path

import pytest

from tests.support import models
from tests.support.product import (
    BRIEFLY,
    FAULTY_LITERT,
    fake_sensors,
    nnlap,
    refusal,
    run,
    warning_codes,
)

SLOW = {"FAULT": "slow"}


def timed_runs():
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    return [event for event in events if event["name"] == "timed run"]


def test_a_rate_spaces_the_runs():
    result = run(models.scaling(), "--rate", 20, "--trace", "trace.json")
    runs = timed_runs()
    first_due = runs[0]["ts"] + runs[0]["dur"] - result["samples_ns"][0] / 1000
    assert all(span["ts"] >= first_due + i * 50_000 - 1 for i, span in enumerate(runs))
    assert result["deadlines"]["missed"] == sum(time > 50e6 for time in result["samples_ns"])
    assert result["cpu_ms"] < 10
    assert "inferences_per_second" not in result


def test_lateness_builds_up_across_blocks_and_is_counted():
    result = run(models.scaling(), "-b", FAULTY_LITERT, "--rate", 100, env=SLOW)
    assert result["deadlines"]["missed"] == 12
    assert all(time >= 20e6 + i * 10e6 for i, time in enumerate(result["samples_ns"]))
    assert 20 <= result["deadlines"]["service_median_ms"] < result["latency_ms"]["median"]
    assert "missed_deadlines" in warning_codes(result)


def test_a_delay_is_kept_and_not_timed():
    result = run(models.scaling(), "--delay", "30ms", "--trace", "trace.json")
    runs = timed_runs()
    assert all(b["ts"] - a["ts"] - a["dur"] >= 29_999 for a, b in itertools.pairwise(runs))
    assert [round(span["dur"] * 1000) for span in runs] == result["samples_ns"]


def test_sustained_shows_the_drift():
    arguments = [
        "run",
        models.scaling(),
        "-b",
        FAULTY_LITERT,
        "--sustained",
        2,
        "--json",
        "result.json",
    ]
    screen = nnlap(*arguments, env={"FAULT": "slowing"} | fake_sensors()).stdout
    (result,) = json.loads(Path("result.json").read_text())["results"]
    windows = result["windows"]
    assert sum(window["n"] for window in windows) == result["latency_ms"]["n"]
    assert windows[-1]["median_ms"] > windows[0]["median_ms"]
    assert windows[-1]["end_s"] > 1.9
    assert (windows[0]["cpu_mhz"], windows[0]["celsius"]) == (1800, 54.321)
    assert "1800 MHz" in screen


def test_a_cold_start_is_a_fresh_process_each_time():
    # A process's ninth run would crash it. The check makes fewer.
    arguments = ["-b", FAULTY_LITERT, "--cold-start", "--runs", 12, "--json", "-"]
    result = nnlap(
        "run", models.scaling(), *arguments, env={"FAULT": "crash", "FAULT_FROM": "8"}
    ).result
    assert result["latency_ms"]["n"] == 12
    assert result["check"]["status"] == "pass"


@pytest.mark.parametrize("phase", ["start", "load", "prepare"])
def test_a_cold_start_counts_each_phase(phase):
    fault = SLOW | {"FAULT_IN": phase}
    arguments = ["-b", FAULTY_LITERT, "--cold-start", "--runs", 3, "--no-check", "--json", "-"]
    result = nnlap("run", models.scaling(), *arguments, env=fault).result
    assert result["latency_ms"]["min"] >= 20 + 20  # The phase, and the first run.


def test_streams_run_at_once():
    result = run(
        models.scaling(), "-b", FAULTY_LITERT, "--streams", 4, "--trace", "trace.json", env=SLOW
    )
    runs = timed_runs()
    assert len({span["tid"] for span in runs}) == 4
    assert any(
        a["tid"] != b["tid"] and a["ts"] < b["ts"] < a["ts"] + a["dur"] for a in runs for b in runs
    )
    assert 1000 / result["latency_ms"]["max"] < result["inferences_per_second"] <= 4 * 50
    assert result["latency_ms"]["min"] >= 20


def test_more_streams_than_cpus_cannot_beat_one_cpu(examples):
    cpu = min(os.sched_getaffinity(0))
    result = run(examples / "small.onnx", "--streams", 6, "--cpus", cpu)
    assert result["inferences_per_second"] * result["cpu_ms"] / 1000 < 1.5


@pytest.mark.parametrize("backend", ["litert", "openvino", "onert", "iree", "iree:local-task"])
def test_every_engine_takes_streams(examples, backend):
    result = run(examples / "small.tflite", "-b", backend, "--streams", 3)
    assert (result["latency_ms"]["n"], result["check"]["status"]) == (12, "pass")


def test_a_crash_on_one_stream_is_an_error():
    fault = {"FAULT": "crash", "FAULT_FROM": "9"}
    assert "crashed" in refusal(
        models.scaling(), "-b", FAULTY_LITERT, "--streams", 2, status=3, env=fault
    )


@pytest.mark.parametrize(
    "way",
    [
        ["--rate", 25, *BRIEFLY],
        ["--delay", 0.001, *BRIEFLY],
        ["--streams", 2, "--runs", 48],
        ["--sustained", 1],
        ["--cold-start", "--runs", 8],
    ],
    ids=lambda way: way[0],
)
def test_each_way_can_be_compared(way):
    arguments = [models.scaling(), "-b", "litert", "-b", FAULTY_LITERT, *way, "--json", "-"]
    document = nnlap("compare", *arguments, env=SLOW).document
    (comparison,) = document["comparisons"]
    assert comparison["ratio"] > 1
    assert comparison["paired"] == (way[0] != "--sustained")
    assert document["results"][0]["way"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--rate", 0], "not a rate"),
        (["--rate", 30, "--delay", 1], "excludes"),
        (["--cold-start", "--streams", 2], "excludes"),
        (["--sustained", "5 hours"], "seconds"),
        (["--delay", 10, "--timeout", 5], "--timeout"),
        (["-b", "litert,threads=1/2"], "nnlap compare"),
    ],
)
def test_bad_ways(arguments, words):
    assert words in refusal(models.scaling(), *arguments)
