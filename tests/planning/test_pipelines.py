"""The pipeline executor on real engines. tests/executors has its order and its overlap."""

import json
from pathlib import Path

import pytest

from tests.support.product import BRIEFLY, FAULTY_LITERT, nnlap, run, warning_codes

PIPELINE = ["--executor", "pipeline"]


@pytest.mark.parametrize(
    ("extension", "other"),
    [("onnx", "openvino"), ("onnx", "iree"), ("tflite", "onert"), ("tflite", "litert:interpreter")],
)
def test_it_gives_the_right_outputs_with_its_slots_full(examples, extension, other):
    arguments = [examples / f"small.{extension}", "--place", f"3-={other}", *PIPELINE]
    result = run(*arguments, "--streams", 3, "--save-plan", "plan.json")
    assert result["check"]["status"] == "pass"
    assert [segment["worker"] for segment in result["plan"]["placement"]] == [0, 1]
    assert all(transfer["copied"] for transfer in result["plan"]["transfers"])
    assert "oversubscribed" not in warning_codes(result)
    again = run(arguments[0], "--plan", "plan.json")
    assert (again["plan"]["executor"], again["way"]["streams"]) == ("pipeline", 3)


def test_its_rate_is_never_above_its_slowest_stages(examples):
    """That stage sleeps for 20 ms, and the blocks are short, so a miscount at their edges shows."""
    placing = ["--place", f"3-={FAULTY_LITERT}", *PIPELINE, "--streams", 3, "--no-check"]
    result = run(examples / "small.tflite", *placing, env={"FAULT": "slow"})
    assert 0 < result["inferences_per_second"] <= 50.5


def test_nor_where_one_lane_has_both_ends_and_results_come_in_pairs(examples):
    placing = ["-b", FAULTY_LITERT, "--place", "2=onert", *PIPELINE, "--streams", 4, "--no-check"]
    result = run(examples / "small.tflite", *placing, env={"FAULT": "slow"})
    assert [segment["worker"] for segment in result["plan"]["placement"]] == [0, 1, 0]
    assert 0 < result["inferences_per_second"] <= 25.25


def test_a_linear_plan_gets_a_lane_for_each_backend(examples):
    run(examples / "small.onnx", "--place", "3-=openvino", "--save-plan", "plan.json")
    result = run(examples / "small.onnx", "--plan", "plan.json", *PIPELINE)
    assert [segment["worker"] for segment in result["plan"]["placement"]] == [0, 1]


def test_without_streams_it_says_how_to_fill_it(examples):
    placing = ["--place", "3-=openvino", *PIPELINE]
    assert (
        "--streams 3 fills it" in nnlap("run", examples / "small.onnx", *placing, *BRIEFLY).stderr
    )


def test_it_can_be_profiled_and_traced(examples):
    arguments = [examples / "small.onnx", "--place", "3-=ort,threads=2", *PIPELINE, *BRIEFLY]
    result = nnlap("profile", *arguments, "--json", "-").result
    assert {row["segment"] for row in result["operators"]} == {0, 1}
    nnlap("run", *arguments, "--streams", 3, "--trace", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert sum(event.get("cat") == "segment" for event in events) >= 24
