"""Perfetto's importer takes each kind of trace with no error, and finds all that is in it."""

import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from examples.language import as_onnx, llama
from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, fake_sensors, nnlap
from tests.witnesses.perfetto_importer import ask

TRACE = ["--trace", "trace.json"]
FAULTS = "select name from stats where value > 0 and severity in ('error', 'data_loss')"
SPANS = """select process.name as process, thread.name as track, slice.name, category, ts, dur,
    extract_arg(slice.arg_set_id, 'args.type') as kind,
    extract_arg(slice.arg_set_id, 'args.caveat') as caveat
  from slice join thread_track on track_id = thread_track.id
  join thread using (utid) join process using (upid)"""
COUNTERS = """select process.name as process, track.name, ts, value
  from counter join process_counter_track as track on track_id = track.id
  join process using (upid)"""


def written():
    """The spans and the counters, as the queries should give them."""
    events = json.loads(Path("trace.json").read_text(), parse_float=Decimal)["traceEvents"]
    processes = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans, counters = Counter(), Counter()
    for event in events:
        process, name, args = processes[event["pid"]], event["name"], event.get("args", {})
        if event["ph"] == "X":
            where = process, tracks[event["tid"]], name, event["cat"]
            times = int(event["ts"] * 1000), int(event["dur"] * 1000)
            spans[*where, *times, args.get("type"), args.get("caveat")] += 1
        elif event["ph"] == "C":
            counters[process, f"{name} value", int(event["ts"] * 1000), float(args["value"])] += 1
    return spans, counters


def unescaped(value):
    """Perfetto 52 leaves JSON's escapes in a string, unless one of them is a quote."""
    return json.loads(f'"{value}"') if isinstance(value, str) and '"' not in value else value


def imported():
    """How many spans of each name Perfetto found, having found each where and when it should be."""
    faults, spans, counters = (
        [tuple(map(unescaped, row)) for row in rows]
        for rows in ask("trace.json", [FAULTS, SPANS, COUNTERS])
    )
    assert not faults, faults
    assert (Counter(spans), Counter(counters)) == written()
    assert counters
    return Counter(span[2] for span in spans)


def test_a_run(examples):
    nnlap("run", examples / "small.tflite", "--runs", 3000, *TRACE, env=fake_sensors())
    assert imported()["timed run"] == 3000


def test_a_comparison_in_streams(examples):
    arguments = ["-b", "ort", "-b", "ort", "-b", "openvino", "--streams", 2, "--json", "-"]
    document = nnlap("compare", examples / "small.onnx", *arguments, *BRIEFLY, *TRACE).document
    assert imported()["timed run"] == sum(len(r["samples_ns"]) for r in document["results"])


@pytest.mark.parametrize(
    ("model", "backends"),
    [
        ("branchy.tflite", ["litert", "litert:builtin", "openvino", "onert"]),
        ("branchy.onnx", ["ort", "ort,threads=2,set.execution_mode=parallel"]),
    ],
)
def test_a_profile(examples, model, backends):
    arguments = [f"--backend={backend}" for backend in backends]
    outcome = nnlap("profile", examples / model, *arguments, "--runs", 3, *TRACE, "--json", "-")
    found = imported()
    for result in outcome.document["results"]:
        assert all(found[row["name"]] for row in result["operators"])


def test_a_profile_of_a_loop():
    body = "step (int64 i, bool go, float[64] v) => (bool on, float[64] w)"
    body += "{ on = Identity(go) [inner] w = Sin(v) }"
    model = models.onnx_model(
        f"""(float[64] x) => (float[64] y) <int64 n = {{5}}, bool yes = {{1}}>
        {{ [outer] y = Loop<body = {body}>(n, yes, x) }}"""
    )
    nnlap("profile", model, *BRIEFLY, *TRACE)
    found = imported()
    assert (found["outer"], found["inner"]) == (12, 60)


def test_a_search_for_a_plan(examples):
    nnlap("plan", examples / "two_towers.onnx", "--budget", 2, *TRACE)
    assert imported()["timed run"] > 0


@pytest.mark.parametrize("executor", ["linear", "parallel", "pipeline"])
def test_a_split_model(examples, executor):
    arguments = ["--place", "CONV_2D=litert:builtin", "--executor", executor]
    nnlap("run", examples / "small.tflite", *arguments, *BRIEFLY, *TRACE)
    found = imported()
    assert min(found["segment 0"], found["segment 1"]) >= 12
    assert any(name.startswith("transfer to") for name in found)


def test_a_generation():
    as_onnx.write(llama.seeded(), Path("decoder/model.onnx"))
    options = "--prompt-ids 5,3,8 --new-tokens 9 --runs 4 --warmup 0 --no-bandwidth --no-check"
    nnlap("generate", "decoder/model.onnx", *options.split(), *TRACE)
    found = imported()
    assert found["prefill"] >= 4
    assert found["decode"] >= 4 * 8


def test_a_crash():
    arguments = ["run", models.scaling(), "-b", FAULTY_LITERT, "--warmup", 100, *TRACE]
    nnlap(*arguments, status=3, env={"FAULT": "crash", "FAULT_FROM": "21"})
    assert imported()["warmup run"] == 20


def test_hostile_names():
    names = ['a "b" \\ </script>\n\x1b[31m é', '"}]}', "{[", "😀\u2028", "x" * 5000]
    names += ["ends in \\", "\\\\", 'a\\"b', '\\\\"']
    writer = models.TfliteWriter()
    tensors = [writer.tensor([1, 2], name="x")]
    for name in [*names, b"not \xff UTF-8"]:
        tensors.append(writer.operator("TANH", tensors[-1:], writer.tensor([1, 2], name=name)))
    writer.end_graph(tensors[:1], tensors[-1:])
    paths = [models.save(writer, name) for name in ('a "]}.tflite', "b\\.tflite")]
    nnlap("profile", *paths, "-b", "litert:builtin", *BRIEFLY, *TRACE)
    found = imported()
    assert [found[name] for name in [*names, "not \ufffd UTF-8"]] == [24] * 10


def overlapping(text):
    document = json.loads(text)
    first, second, *_ = (e for e in document["traceEvents"] if e["name"] == "timed run")
    first["dur"] = round(second["ts"] + second["dur"] / 2 - first["ts"], 3)
    return json.dumps(document)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (overlapping, "overlapping"),
        (lambda text: text.replace('"dur":', '"length":', 1), "json_.*_failure"),
        (lambda text: text[: text.rindex('"ph"')], "(?i)json"),
    ],
    ids=["overlapping", "no duration", "cut short"],
)
def test_the_importer_objects_to_a_bad_trace(spoil, complaint):
    nnlap("run", models.scaling(), *BRIEFLY, *TRACE)
    Path("trace.json").write_text(spoil(Path("trace.json").read_text()))
    with pytest.raises(AssertionError, match=complaint):
        imported()
