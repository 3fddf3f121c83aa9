"""The check of outputs that follow a selection or a threshold."""

import flatbuffers.flexbuffers
import numpy as np
import pytest

from examples.tflite_writer import TfliteWriter
from tests.checking.test_agreement import check_of, weights
from tests.support import models
from tests.support.product import FAULTY_LITERT, run

# Each column stands twice, so every choice is a tie, and these nudges decide it.
TWINS = np.repeat(weights(16, 8), 2, axis=1)
NUDGES = np.tile(np.float32([2e-5, -2e-5]), 8)

TAILS = {
    "ArgMax": ("int64[4,1] y", "y = ArgMax<axis=1>(s)"),
    "TopK": ("float[4,3] v, int64[4,3] y", "v, y = TopK(s, three)"),
    "Gather": ("float[4,1] y", "i = ArgMax<axis=1>(s) y = Gather(table, i)"),
    "Greater": ("bool[4,16] y", "m = ReduceMax(s, one) y = GreaterOrEqual(s, m)"),
}


def chooser(name, tail, w=TWINS, nudges=NUDGES, table=None):
    outputs, rest = TAILS[tail]
    graph = f"(float[4,16] x) => ({outputs}) {{ l = MatMul(x, w) s = Add(l, nudges) {rest} }}"
    table = weights(16, seed=3) if table is None else table
    constants = {"three": np.int64([3]), "one": np.int64([1]), "table": table}
    return models.onnx_model(graph, name, w=w, nudges=nudges, **constants)


@pytest.mark.parametrize("tail", TAILS)
def test_a_near_tie_is_shown_by_the_scores(tail):
    check = check_of(chooser("a.onnx", tail), chooser("b.onnx", tail, nudges=-NUDGES))
    assert check["status"] == "pass"
    assert check["outputs"][-1]["unequal"] > 0
    assert check["outputs"][-1]["through"].startswith("the scores before")


@pytest.mark.parametrize("tail", TAILS)
def test_other_scores_are_no_tie(tail):
    check = check_of(chooser("a.onnx", tail), chooser("b.onnx", tail, w=TWINS[::-1]))
    assert check["status"] == "differs"


def test_scores_that_keep_their_order_can_still_be_wrong():
    pair = chooser("a.onnx", "ArgMax"), chooser("b.onnx", "ArgMax", 1000 * TWINS, 1000 * NUDGES)
    check = check_of(*pair)
    assert check["status"] == "differs"
    assert "max_error" not in check["outputs"][0]  # The picks are equal, so it would be 0.


def test_a_tie_does_not_excuse_a_wrong_tail():
    wrong = chooser("b.onnx", "Gather", nudges=-NUDGES, table=weights(16, seed=4))
    assert check_of(chooser("a.onnx", "Gather"), wrong)["status"] == "differs"


def test_a_tie_is_shown_through_a_plan_too():
    model = chooser(
        "a.onnx", "ArgMax", w=weights(16, 16, scale=1e-7) + weights(16, 1), nudges=0 * NUDGES
    )
    result = run(model, "--place", "MatMul=openvino")
    assert result["check"]["status"] == "pass"


def suppression(name, factor=1, threshold=0.3, backwards=False):
    graph = f"""(float[1,40,4] boxes, float[1,2,40] logits) => (int64[N,3] y) {{
        s = Mul(logits, factor) p = NonMaxSuppression(boxes, s, most, overlap, threshold)
        y = {"Slice(p, back, far, zero, back)" if backwards else "Identity(p)"} }}"""
    numbers = {"most": 9, "back": -1, "far": -999, "zero": 0}
    reals = {"factor": factor, "overlap": 0.5, "threshold": threshold}
    constants = {k: np.int64([v]) for k, v in numbers.items()}
    return models.onnx_model(
        graph, name, **constants, **{k: np.float32([v]) for k, v in reals.items()}
    )


def test_a_detector_that_finds_nothing_is_judged_by_its_scores():
    blind = suppression("a.onnx", threshold=1e6)
    (output,) = run(blind)["check"]["outputs"]
    assert (output["status"], output["through"]) == ("pass", "the scores before NonMaxSuppression")
    assert check_of(blind, suppression("b.onnx", 2, threshold=1e6))["status"] == "differs"


def test_detections_are_a_set():
    forwards = suppression("a.onnx")
    assert check_of(forwards, suppression("b.onnx", backwards=True))["status"] == "pass"
    assert check_of(forwards, suppression("c.onnx", threshold=0.6))["status"] == "differs"


def detector():
    """It has room for far more detections than it finds."""
    writer = TfliteWriter()
    boxes, logits = writer.tensor([1, 6, 4], name="boxes"), writer.tensor([1, 6, 3], name="logits")
    scores = writer.operator("LOGISTIC", [logits], writer.tensor([1, 6, 3], name="scores"))
    anchors = writer.constant(np.float32([[i, i, 0.5, 0.5] for i in range(6)]))
    shapes = {"where": [1, 50, 4], "what": [1, 50], "how": [1, 50], "count": [1]}
    outputs = [writer.tensor(shape, name=name) for name, shape in shapes.items()]
    options = {"max_detections": 50, "max_classes_per_detection": 1, "num_classes": 2}
    options |= {"nms_score_threshold": 0.6, "nms_iou_threshold": 0.5}
    options |= dict.fromkeys(["x_scale", "y_scale", "w_scale", "h_scale"], 5.0)
    writer.operator("TFLite_Detection_PostProcess", [boxes, scores, anchors], outputs[0])
    writer.operators[-1].outputs = outputs
    writer.operators[-1].customOptions = list(flatbuffers.flexbuffers.Dumps(options))
    writer.end_graph([boxes, logits], outputs)
    return models.save(writer)


def test_slots_that_were_not_written_do_not_count():
    dirty = {"MALLOC_PERTURB_": "1"}
    first, second = run(detector(), env=dirty), run(detector())
    assert first["check"]["status"] == "pass"
    assert all(output["max_error"] < 1e-5 for output in first["check"]["outputs"])
    hashes = [[o["hash"] for o in r["fingerprints"][0]["outputs"]] for r in (first, second)]
    assert hashes[0] == hashes[1]


@pytest.mark.parametrize("fault", ["zeros", "stale", "swapped", "idle"])
def test_a_selection_does_not_excuse_a_faulty_backend(fault):
    result = run(detector(), "-b", FAULTY_LITERT, env={"FAULT": fault})
    assert result["check"]["status"] == "differs"


def test_an_unsorted_top_k_may_come_in_any_order():
    graph = "(float[4,300] x) => (float[4,9] v, int64[4,9] i) { v, i = TopK<sorted=0>(x, k) }"
    assert (
        run(models.onnx_model(graph, k=np.int64([9])), "-b", "openvino")["check"]["status"]
        == "pass"
    )
