"""Each kind of output against the original's, by the metric that suits it."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.accuracy.support import (
    against,
    classes_of,
    classifier,
    cosine,
    labelled_samples,
    measure,
    outputs_of,
    save_samples,
)
from tests.support.models import onnx_model

RANDOM = np.random.default_rng(0)


def pair(graph, shape, noise=0.05):
    """Two forms of a graph that has a constant `w`."""
    weights = RANDOM.normal(size=shape).astype(np.float32)
    noisy = weights + noise * RANDOM.normal(size=shape).astype(np.float32)
    return [onnx_model(graph, "a.onnx", w=weights), onnx_model(graph, "b.onnx", w=noisy)]


def test_class_scores_go_by_agreement_even_unasked():
    samples = labelled_samples(60)[0]
    both = [classifier(), classifier("noisy.onnx", 0.2)]
    result = against(*both, "-i", "@samples")
    accuracy = result["accuracy"]
    assert accuracy["metric"] == "agreement"
    assert accuracy["value"] == pytest.approx(
        np.mean(np.equal(*(classes_of(m, samples) for m in both)))
    )
    assert ("budget" in accuracy, result["check"]["status"]) == (False, "differs")
    backends = measure("compare", both[0], "-b", "ort", "-b", "ort,threads=2", "-i", "@samples")
    assert not any("accuracy" in each for each in backends["results"])


def test_an_embedding_goes_by_cosine_and_a_picture_by_its_noise():
    both = pair(
        "(float[1,8] x) => (float[1,64] vector, float[1,8,64] picture) "
        "{ vector = MatMul(x, w) t = Transpose(x) p = Mul(t, w) "
        "s = Constant<value_ints=[1,8,64]>() picture = Reshape(p, s) }",
        (8, 64),
    )
    samples = RANDOM.normal(size=(12, 1, 8)).astype(np.float32)
    accuracy = against(*both, *save_samples(samples))["accuracy"]
    vector, picture = accuracy["outputs"]
    cosines = list(map(cosine, *(outputs_of(model, samples) for model in both)))
    assert (vector["metric"], picture["metric"]) == ("cosine", "snr")
    assert [vector["value"], vector["worst"]] == pytest.approx([np.mean(cosines), min(cosines)])
    a, b = (outputs_of(model, samples, 1).reshape(12, -1) for model in both)
    errors = np.linalg.norm(a - b, axis=1) / np.linalg.norm(a, axis=1)
    assert picture["value"] == pytest.approx(1 - errors.mean())
    assert picture["snr_db"] == pytest.approx(
        10 * np.log10(np.sum(a**2) / np.sum((a - b) ** 2)), 1e-5
    )
    assert (accuracy["output"], accuracy["value"]) == ("picture", picture["value"])


@pytest.mark.parametrize(
    ("name", "metric"), [("states", "pooled_cosine"), ("logits", "masked_cosine")]
)
def test_padding_is_left_out(name, metric):
    both = pair(
        f"(int64[1,n] ids, int64[1,n] attention_mask) => (float[1,n,32] {name}) "
        f"{{ {name} = Gather(w, ids) }}",
        (50, 32),
        0.3,
    )
    lengths = [6, 1, 2, 3, 4, 5]
    samples = [
        {"ids": RANDOM.integers(50, size=(1, 6)), "attention_mask": np.int64([np.arange(6) < n])}
        for n in lengths
    ]
    accuracy = against(*both, *save_samples(samples))["accuracy"]
    cosines = []
    for a, b, n in zip(*(outputs_of(model, samples) for model in both), lengths, strict=True):
        a, b = a[0, :n], b[0, :n]
        cosines.append(cosine(a.mean(0), b.mean(0)) if name == "states" else cosine(a, b))
    assert (accuracy["metric"], accuracy["value"]) == (metric, pytest.approx(np.mean(cosines)))


def test_integers_go_by_the_share_that_is_equal():
    both = pair("(float[4,9] x) => (int32[4,9] y) { p = Mul(x, w) y = Cast<to=6>(p) }", (4, 9), 0.2)
    samples = 3 * RANDOM.normal(size=(5, 4, 9)).astype(np.float32)
    accuracy = against(*both, *save_samples(samples))["accuracy"]
    equal = np.equal(*(outputs_of(model, samples) for model in both)).mean()
    assert (accuracy["metric"], accuracy["value"]) == ("agreement", pytest.approx(equal))


def detector(name, columns, shift=0, scores=(1, 1, 1, 1), classes=(0, 1, 2, 3)):
    """Four boxes that do not overlap, of which it lists those with a score above 0.1."""
    boxes = np.float32([[10.5 * i, 0.5, 10.5 * i + 5, 5.5] for i in range(4)])
    boxes[0] += shift
    outputs, ending = "float[n,4] box, float[n,1] score, float[n,1] class", ""
    if columns:
        outputs, ending = "float[n,6] table", f"table = Concat<axis=1>({columns})"
    graph = f"""(float[1,1,4] x) => ({outputs}) {{
        s = Mul(x, gain)
        picked = NonMaxSuppression(batch, s, most, overlap, least)
        rows = Gather<axis=1>(picked, two)
        column = Reshape(s, tall)
        box = Gather(boxes, rows) score = Gather(column, rows) class = Gather(classes, rows)
        {ending} }}"""
    return onnx_model(
        graph,
        name,
        gain=np.float32(scores),
        boxes=boxes,
        batch=boxes[None],
        classes=np.float32(classes)[:, None],
        most=np.int64([4]),
        overlap=np.float32([0.5]),
        least=np.float32([0.1]),
        two=np.array(2),
        tall=np.int64([4, 1]),
    )


@pytest.mark.parametrize("columns", ["", "box, score, class", "class, score, box"])
def test_detections_are_matched_as_sets(columns):
    changes = {
        # A new order, one that is no longer quite confident, and a faint one that is lost.
        1: {"shift": 0.2, "scores": (0.8, 1.1, 0.85, 0.1)},
        4 / 6: {"shift": 3},
        2 / 6: {"classes": (1, 0, 2, 3)},
        4 / 5: {"scores": (0, 1, 1, 1)},
    }
    others = [detector(f"{i}.onnx", columns, **each) for i, each in enumerate(changes.values())]
    options = save_samples(np.float32([[[[0.9, 0.8, 0.32, 0.15]]]] * 2))
    document = measure("compare", detector("a.onnx", columns), *others, *options, "--max-drop=10%")
    found = [result["accuracy"] for result in document["results"][1:]]
    assert {accuracy["metric"] for accuracy in found} == {"detections"}
    assert [accuracy["value"] for accuracy in found] == pytest.approx(list(changes))


def test_samples_in_which_nothing_is_detected_settle_no_budget():
    both = [detector("a.onnx", ""), detector("b.onnx", "", shift=3)]
    options = save_samples(np.zeros((50, 1, 1, 4), np.float32))
    assert against(*both, *options, "--max-drop=20%")["accuracy"]["budget"]["status"] == "unsettled"


def test_a_model_for_smaller_images_is_held_to_the_original():
    Path("images").mkdir()
    for i, colour in enumerate(["red", "lime", "blue"] * 4):
        Image.new("RGB", (8, 8), colour).save(f"images/{i}.png")
    both = [
        onnx_model(
            f"(float[1,3,{size},{size}] x) => (float[1,3] y) {{ p = GlobalAveragePool(x) "
            "f = Flatten(p) m = Mul(f, w) y = Softmax(m) }",
            f"{size}.onnx",
            w=np.float32(gains),
        )
        for size, gains in [(8, [1, 1, 1]), (6, [1, 1, -1])]
    ]
    result = against(*both, "-i", "@images", "--max-drop=10%")
    assert (result["accuracy"]["value"], result["check"]["status"]) == (
        pytest.approx(2 / 3),
        "differs",
    )
