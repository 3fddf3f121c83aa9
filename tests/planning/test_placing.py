"""--place and --executor in each command, with drawings and traces."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import onnx
import pytest

from tests.support.models import onnx_model
from tests.support.product import (
    BRIEFLY,
    FAULTY_LITERT,
    nnlap,
    operators_by_segment,
    refusal,
    run,
    warning_codes,
)

FORK = """(float[2] x) => (float[2] y) {
    stem = Neg(x) left = Abs(stem) right = Exp(stem) further = Sqrt(right)
    y = Add(left, further) }"""


@pytest.mark.parametrize(
    "selector", ["2-3", "2,3", " 2 - 3 ", "exp,SQRT", "right,further", "[rf]*", "Exp,3"]
)
def test_operators_are_named_by_index_type_name_or_pattern(selector):
    result = run(onnx_model(FORK), "--place", f"{selector}=openvino,threads=1")
    assert operators_by_segment(result) == ["0-1", "2-3", "4"]
    assert result["backend"]["engine"] == "plan"
    assert result["check"]["status"] == "pass"


def test_the_last_rule_holds_and_the_rest_goes_to_the_backend():
    result = run(onnx_model(FORK), "-b", "openvino", "--place", "2-=ort", "--place", "Add=openvino")
    engines = [segment["backend"].split(":")[0] for segment in result["plan"]["placement"]]
    assert engines == ["openvino", "ort", "openvino"]


def test_parallel_parts_a_stem_from_its_branch_so_that_the_other_can_start():
    document = nnlap(
        "run",
        onnx_model(FORK),
        "--place",
        "2-3=openvino",
        "--executor",
        "parallel",
        *BRIEFLY,
        "--json",
        "-",
    ).document
    assert (document["plan"]["segments"], document["plan"]["executor"]) == (4, "parallel")
    segments = {segment["operators"]: segment for segment in document["plan"]["placement"]}
    assert [segments[name]["worker"] for name in ("0", "1", "2-3", "4")] == [0, 0, 1, 0]
    assert not set(segments["1"]["cpus"]) & set(segments["2-3"]["cpus"])
    assert segments["0"]["start_ms"] < segments["2-3"]["start_ms"] < segments["4"]["start_ms"]
    assert document["results"][0]["backend"]["threads"] == 2


def test_more_workers_than_cpus_still_run_and_are_warned_of():
    result = run(onnx_model(FORK), "--place", "2-3=openvino", "--executor", "parallel", "--cpus", 0)
    assert "oversubscribed" in warning_codes(result)
    assert result["check"]["status"] == "pass"


@pytest.mark.parametrize(
    "way", [["--streams", 2], ["--rate", 500], ["--feed", "y=x", "--steps", 2]]
)
def test_a_plan_runs_in_every_way(way):
    result = run(onnx_model(FORK), "--place", "2-3=openvino", "--executor", "parallel", *way)
    assert result["check"]["status"] == "pass"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--place", "Conv=ort"], "the types are Abs, Add, Exp, Neg, Sqrt"),
        (["--place", "3-9=ort"], "no operator 9: the model has 5"),
        (["--place", "3-1=ort"], "runs backwards"),
        (["--place", "ort"], "not OPERATORS=BACKEND"),
        (["--place", "Exp=litert"], "litert cannot run a model in onnx format"),
        (["--place", "Exp=ort:gpu2"], "gpu2"),
        (["--place", "Exp=openvino", "--reshape"], "one shape"),
        (["--executor", "eager"], "linear, dataflow, parallel and pipeline"),
        (["--executor", "linear/parallel"], "`nnlap compare` takes several"),
    ],
)
def test_a_mistake_names_its_cause(arguments, words):
    assert words in refusal(onnx_model(FORK), *arguments)


def test_a_mistake_ends_a_comparison_before_it_starts():
    assert nnlap("compare", onnx_model(FORK), "--place", "Conv=ort", status=2).stdout == ""


def test_an_operator_that_its_backend_cannot_run_is_named():
    model = onnx_model(
        "(float[3,3] x) => (float y) { a = Neg(x) b = Abs(a) c = Det(b) d = Neg(c) y = Abs(d) }"
    )
    message = refusal(model, "--place", "1-3=openvino", status=3)
    assert "openvino:cpu cannot run operator 2 (Det 'c')" in message
    nnlap("compare", model, "--place", "1-3=openvino", *BRIEFLY, status=3)


@pytest.mark.parametrize("executor", ["linear", "parallel", "pipeline"])
def test_a_crash_in_one_segment_is_an_error(examples, executor):
    placing = ["--place", f"1={FAULTY_LITERT}", "--executor", executor]
    assert "crashed" in refusal(
        examples / "small.tflite", *placing, env={"FAULT": "crash"}, status=3
    )


def test_iree_takes_part_through_copies(examples):
    result = run(examples / "small.onnx", "--place", "Gemm=iree")
    assert [transfer["copied"] for transfer in result["plan"]["transfers"]] == [True, True]
    assert result["check"]["status"] == "pass"


def test_compare_races_the_whole_backend_and_each_executor():
    placing = ["--place", "2-3=openvino", "--executor", "linear/dataflow/parallel"]
    document = nnlap("compare", onnx_model(FORK), *placing, *BRIEFLY, "--json", "-").document
    executors = [result.get("plan", {}).get("executor") for result in document["results"]]
    assert executors == [None, "linear", "dataflow", "parallel"]
    assert len(document["comparisons"]) == 6
    assert len({result["label"] for result in document["results"]}) == 4


@pytest.mark.parametrize(
    ("extension", "rest", "other"),
    [
        ("onnx", "ort", "ort,threads=2"),
        ("onnx", "ort", "openvino"),
        ("tflite", "litert:builtin", "onert"),
    ],
)
def test_a_profile_numbers_operators_as_the_model_does(examples, extension, rest, other):
    model = examples / f"branchy.{extension}"

    def rows(*arguments):
        result = nnlap(
            "profile", model, "-b", rest, *arguments, "--runs", 4, "--no-check", "--json", "-"
        ).result
        return {row["index"]: row for row in result["operators"] if row["mapping"] == "exact"}

    whole, cut = rows(), rows("--place", f"20-40={other}")
    common = whole.keys() & cut.keys()
    assert len(common) > 40
    assert all(whole[i]["name"] == cut[i]["name"] for i in common)
    assert {cut[i]["segment"] for i in cut if 20 <= i <= 40} == {1}


def drawn_texts(path):
    svg = subprocess.run(["dot", "-Tsvg", path], capture_output=True, check=True)
    assert svg.stderr == b""
    root = ElementTree.fromstring(svg.stdout)
    fills = {shape.get("fill") for shape in root.iterfind(".//{*}g[@class='cluster']/{*}polygon")}
    return [text.text for text in root.iterfind(".//{*}text")], fills


@pytest.mark.parametrize("command", ["run", "compare", "profile"])
def test_graphviz_draws_backends_times_and_transfers(command):
    nnlap(command, onnx_model(FORK), "--place", "2-3=openvino", *BRIEFLY, "--dot", "graph.dot")
    texts, fills = drawn_texts("graph.dot")
    assert len(fills) == 2
    assert {"2 Exp", "openvino:cpu,threads=1", "x", "y"} <= set(texts)
    assert sum("after a transfer of" in text for text in texts) == 3
    assert sum(text.endswith("no copy") for text in texts) == 3


def test_names_stay_text_in_a_drawing():
    name = 'a"]; b -> c \\N &lt; <é>\\'
    model = onnx.load(onnx_model(FORK))
    model.graph.node[1].name = name
    onnx.save(model, "model.onnx")
    run("model.onnx", "--dot", "graph.dot")
    assert name in drawn_texts("graph.dot")[0]


def test_a_trace_has_each_workers_segments_and_transfers():
    run(onnx_model(FORK), "--place", "2-3=openvino", "--executor", "parallel", "--trace", "t.json")
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    threads = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    segments = [e for e in events if e.get("cat") == "segment"]
    assert {(threads[e["tid"]], e["args"]["type"]) for e in segments} == {
        ("worker 0", "ort:cpu,threads=1"),
        ("worker 1", "openvino:cpu,threads=1"),
    }
    transfers = [e for e in events if e.get("cat") == "transfer"]
    assert {e["args"]["type"] for e in transfers if threads[e["tid"]] == "worker 1"} == {"stem"}
    runs = [e for e in events if e.get("cat") == "run"]
    for span in segments + transfers:
        assert any(0 <= span["ts"] - r["ts"] <= r["dur"] - span["dur"] + 0.002 for r in runs)
