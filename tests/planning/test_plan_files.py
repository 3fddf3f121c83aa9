"""A plan is tied to its model, reads the same however it is saved, and loads nothing unasked."""

import json
from pathlib import Path

import pytest

from tests.support.models import onnx_model
from tests.support.product import BRIEFLY, nnlap, operators_by_segment, refusal, run, warning_codes

CHAIN = "(float[n] x) => (float[n] y) { a = Neg(x) b = Abs(a) c = Exp(b) y = Sqrt(c) }"
PLANNED = ["model.onnx", "--plan", "plan.json"]


@pytest.fixture
def plan():
    run(onnx_model(CHAIN), "--dim", "n=3", "--place", "1-2=openvino", "--save-plan", "plan.json")
    return json.loads(Path("plan.json").read_text())


def store(plan):
    Path("plan.json").write_text(json.dumps(plan))


def test_each_command_takes_a_plan_with_its_shapes(plan):
    for command in ("run", "compare", "profile"):
        results = nnlap(command, *PLANNED, *BRIEFLY, "--json", "-").document["results"]
        assert (len(results) > 1) == (command == "compare")
        assert operators_by_segment(results[-1]) == ["0", "1-2", "3"]
        assert results[-1]["inputs"][0]["shape"] == [3]
        assert "other_device" not in warning_codes(results[-1])


def test_another_executor_can_be_tried(plan):
    assert run(*PLANNED, "--executor", "dataflow")["plan"]["executor"] == "dataflow"


def test_a_plan_of_one_segment_is_the_backend_itself():
    run(onnx_model(CHAIN), "-b", "openvino", "--save-plan", "plan.json")
    (segment,) = run(*PLANNED)["plan"]["placement"]
    assert (segment["backend"], segment["operators"]) == ("openvino:cpu,threads=1", "all")


def test_another_model_shape_or_signature_is_refused(plan):
    assert "of shape 3, not 4" in refusal(*PLANNED, "--dim", "n=4")
    store(plan | {"model": plan["model"] | {"signature": "decode"}})
    assert "decode" in refusal(*PLANNED)
    store(plan)
    onnx_model(CHAIN.replace("Exp", "Relu"))
    assert "plan.json: the plan is for another model" in refusal(*PLANNED)


def test_another_device_gets_a_warning(plan):
    store(plan | {"device": plan["device"] | {"cpu": "Cortex-A76"}})
    (warning,) = [w for w in run(*PLANNED)["warnings"] if w["code"] == "other_device"]
    assert "Cortex-A76" in warning["message"]


def test_it_reads_the_same_as_other_tools_save_it(plan):
    plan["segments"][0]["operators"] = 0
    plan["segments"][1]["operators"] = [1, "2"]
    plan["device"]["cpus"] = str(plan["device"]["cpus"])
    plan["nnlap_plan"] = 1.0
    text = "\ufeff// A comment.\n" + json.dumps(plan, sort_keys=True, indent="\t")
    Path("plan.json").write_bytes(text.replace("\n", "\r\n").encode())
    assert operators_by_segment(run(*PLANNED)) == ["0", "1,2", "3"]


@pytest.mark.parametrize(
    ("ranges", "words"),
    [
        (["0", "1", "3"], "operator 2 (Exp 'c') is in no segment"),
        (["0-1", "1-2", "3"], "operator 1 (Abs 'b') is in both segment 0 and segment 1"),
        (["0,2", "1", "3"], "segment 0 needs the result of operator 1"),
        (["0", "1-2", "3-7"], "no operator 7"),
        (["0", "1..2", "3"], "'segments': item 1: 'operators'"),
    ],
)
def test_an_edit_that_cannot_run_is_explained(plan, ranges, words):
    for segment, operators in zip(plan["segments"], ranges, strict=True):
        segment["operators"] = operators
    store(plan)
    assert words in refusal(*PLANNED)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"nnlap_plan": 2}, "format 2"),
        ({"segments": []}, "no segments"),
        ({"segments": [{"backend": "ort", "operators": "0-1"}]}, 'must be "all"'),
        ({"executor": None}, "'executor' is missing"),
        ({"executer": "linear"}, "'executer' is not a key"),
        ({"streams": 1.5}, "not a whole number"),
    ],
)
def test_a_damaged_plan_is_explained(plan, change, words):
    store(plan | change)
    assert words in refusal(*PLANNED)


def test_other_files_are_not_taken_for_plans(plan):
    Path("plan.json").write_text(json.dumps(plan)[:-9])
    assert "not valid JSON" in refusal(*PLANNED)
    run("model.onnx", "--save-plan", "other.json")
    assert "would be overwritten" in refusal(
        "model.onnx", "--plan", "other.json", "--json", "other.json"
    )
    nnlap("run", "model.onnx", *BRIEFLY, "--json", "plan.json")
    assert "it is not a plan" in refusal(*PLANNED)


def test_a_wrong_shape_in_a_plan_is_an_error_and_no_timing(plan):
    plan["tensors"][0]["shape"] = [2]
    store(plan)
    assert "makes f32 3, not f32 2" in refusal(*PLANNED)


def test_a_plan_loads_nothing_unless_it_is_trusted(plan):
    plan["segments"][1]["backend"] += ",lib=./absent.so"
    store(plan)
    assert "--trust-plan" in refusal(*PLANNED)
    assert "absent.so" in refusal(*PLANNED, "--trust-plan", status=3)


def test_a_plan_writes_nothing_unless_it_is_trusted(plan):
    plan["segments"][1]["backend"] += ",set.CACHE_DIR=written"
    store(plan)
    assert "--trust-plan" in refusal(*PLANNED)
    assert not Path("written").exists()
    run(*PLANNED, "--trust-plan")
    assert Path("written").exists()
