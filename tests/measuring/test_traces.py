import json
import os
import resource
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from tests.support import models
from tests.support.product import (
    BRIEFLY,
    FAULTY_LITERT,
    NNLAP,
    ROOT,
    fake_sensors,
    nnlap,
    refusal,
    run,
)

TRACY = ["--tracy", "--tracy-lib", ROOT / ".venv/tracy/lib/libTracyClient.so"]
OWN_NETWORK = ["unshare", "--map-root-user", "--net"]


class Trace:
    """Reading one checks what must hold of every trace."""

    def __init__(self, path="trace.json"):
        document = json.loads(Path(path).read_text())
        self.dropped = document["otherData"]["dropped_events"]
        events = document["traceEvents"]
        self.spans = [event for event in events if event["ph"] == "X"]
        self.counters = [event for event in events if event["ph"] == "C"]
        self.processes = {
            e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"
        }
        self.threads = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        self.count = Counter(span["name"] for span in self.spans)

        open_until = defaultdict(lambda: [float("inf")])
        latest = defaultdict(int)
        for span in self.spans:
            start, length = round(span["ts"] * 1000), round(span["dur"] * 1000)
            assert span["pid"] in self.processes
            assert span["tid"] in self.threads
            assert length >= 0
            assert start >= latest[span["tid"]]
            latest[span["tid"]] = start
            stack = open_until[span["tid"]]
            while stack[-1] <= start:
                stack.pop()
            assert start + length <= stack[-1]
            stack.append(start + length)

    def named(self, name):
        return [span for span in self.spans if span["name"] == name]


def test_phases_and_every_run(examples):
    arguments = ["--runs", 30, "--warmup", 7, "--trace", "trace.json", "--json", "-"]
    result = nnlap("run", examples / "small.tflite", *arguments).result
    trace = Trace()
    assert {"engine_load", "load", "prepare", "first_run", "warmup", "timed"} <= set(trace.count)
    assert trace.count["warmup run"] == 7
    assert [round(span["dur"] * 1000) for span in trace.named("timed run")] == result["samples_ns"]
    assert {"litert:xnnpack,threads=1", "reference: litert:builtin"} <= set(
        trace.processes.values()
    )
    assert trace.dropped == 0


def test_counters(examples):
    result = run(examples / "small.onnx", "--trace", "trace.json", "--no-check", env=fake_sensors())
    last = {counter["name"]: counter["args"]["value"] for counter in Trace().counters}
    assert (last["CPU frequency (MHz)"], last["temperature (°C)"]) == (1800, 54.321)
    assert last["minor faults"] > 100
    for name in ("RSS (kB)", "maxrss (kB)"):
        assert last[name] == pytest.approx(result["memory_kb"]["peak_rss"], rel=0.2)


def test_each_backend_and_stream_has_its_track(examples):
    backends = ["-b", "ort", "-b", "ort", "-b", "openvino", "--streams", 2]
    nnlap("compare", examples / "small.onnx", *backends, *BRIEFLY, "--trace", "trace.json")
    trace = Trace()
    tracks = {(span["pid"], span["tid"]) for span in trace.named("timed run")}
    assert (len({pid for pid, _ in tracks}), len(tracks)) == (3, 6)


@pytest.mark.parametrize(
    ("backend", "placed"),
    [("litert", False), ("litert:builtin", True), ("openvino", False), ("onert", True)],
)
def test_operators_say_whether_their_starts_are_known(examples, backend, placed):
    nnlap(
        "profile", examples / "branchy.tflite", "-b", backend, "--runs", 3, "--trace", "trace.json"
    )
    trace = Trace()
    operators = [span for span in trace.spans if span["cat"] == "operator"]
    assert len(operators) > 50
    assert all(("caveat" not in span["args"]) == placed for span in operators)
    assert {"inferred" not in trace.threads[span["tid"]] for span in operators} == {placed}
    first_run = trace.named("profile run")[0]
    assert 0 <= operators[0]["ts"] - first_run["ts"] < first_run["dur"]


def test_any_name_stays_text():
    name = 'a "b" \\ </script>\n\x1b[31m é'
    writer = models.TfliteWriter()
    x = writer.tensor([1, 2], name="x")
    writer.end_graph([x], [writer.operator("TANH", [x], writer.tensor([1, 2], name=name))])
    outcome = nnlap("profile", models.save(writer), *BRIEFLY, "--trace", "trace.json")
    assert Trace().count[name] == 12
    assert "\x1b" not in outcome.stdout


def test_events_past_the_limit_are_counted(examples):
    arguments = [
        "run",
        examples / "small.onnx",
        "--runs",
        500,
        "--warmup",
        0,
        "--trace",
        "trace.json",
    ]
    outcome = nnlap(*arguments, "--trace-limit", 100)
    trace = Trace()
    assert sum(span["cat"] == "run" for span in trace.spans) == 100
    assert trace.dropped > 400
    assert f"without {trace.dropped} events" in outcome.stderr
    assert trace.count["check"] >= 2


def test_a_crash_keeps_every_run_before_it():
    arguments = ["-b", FAULTY_LITERT, "--warmup", 100, "--trace", "trace.json"]
    refusal(models.scaling(), *arguments, status=3, env={"FAULT": "crash", "FAULT_FROM": "21"})
    trace = Trace()
    assert trace.count["warmup run"] == 20
    assert "never ended" in trace.named("warmup")[-1]["args"]["caveat"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_or_a_kill_leaves_it_whole(examples, ending):
    command = [NNLAP, "run", examples / "branchy.onnx", "--time", "60", "--trace", "trace.json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not (Path("trace.json").exists() and b"timed run" in Path("trace.json").read_bytes()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(ending)
    assert Trace().count["timed run"] > 0


def test_a_full_disk_costs_neither_the_result_nor_the_trace_so_far(examples):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    arguments = ["--runs", 5000, "--warmup", 0, "--trace", "trace.json"]
    outcome = nnlap("run", examples / "small.onnx", *arguments, status=2, preexec_fn=limit_files)
    assert "median" in outcome.stdout
    assert "--trace: cannot write trace.json" in outcome.stderr
    assert Trace().count["prepare"] == 1


def test_a_refusal_keeps_the_old_trace():
    Path("trace.json").write_text("the last trace")
    refusal("absent.onnx", "--trace", "trace.json")
    assert Path("trace.json").read_text() == "the last trace"
    assert "would be overwritten" in refusal(models.scaling(), "--trace", "model.tflite")
    assert "of its own" in refusal("model.tflite", "--trace", "x.json", "--json", "x.json")


def test_a_tracy_capture_gets_zones_plots_and_frames(examples):
    command = [NNLAP, "profile", examples / "small.tflite", *BRIEFLY, *TRACY]
    capture = [sys.executable, ROOT / "tests/support/tracy_capture.py"]
    subprocess.run(
        [*OWN_NETWORK, *capture, *command], check=True, env=os.environ | fake_sensors(), timeout=200
    )
    assert Path("listening.txt").read_text() == "0100007F:1F96"
    stream = Path("stream.bin").read_bytes()
    for name in ("prepare", "timed run", "CONV_2D", "litert:xnnpack,threads=1: temperature (°C)"):
        assert name.encode() in stream


def test_the_wait_for_a_capture_has_a_limit():
    command = [*OWN_NETWORK[1:], NNLAP, "run", models.scaling(), *TRACY, "--tracy-wait", 0.2]
    assert (
        "no Tracy capture connected in 0.2 s" in nnlap(*command, program="unshare", status=2).stderr
    )


def test_a_missing_tracy_client_says_how_to_get_one():
    assert "tracy-profiler-client" in refusal(
        models.scaling(), "--tracy", "--tracy-lib", "./absent.so"
    )
