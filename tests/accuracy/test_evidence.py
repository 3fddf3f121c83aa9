"""Figures that could not have shown a loss, or that mean something else, meet no budget."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.accuracy.support import (
    CLASSES,
    FEW_RUNS,
    accuracy_of,
    against,
    classes_of,
    classifier,
    labelled_samples,
    save_samples,
)
from tests.support.models import onnx_model
from tests.support.product import nnlap


def scaled(body, factors, output="float[1,8]", given="float[1,8]"):
    """For each factor, a model that makes y from a, which is its input times the factor."""
    graph = f"({given} x) => ({output} y) {{ a = Mul(x, w) {body} }}"
    return [onnx_model(graph, f"{w}.onnx", w=np.float32([w])) for w in factors]


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize(("output", "keeps"), [("float[10,1]", 1), ("float[10]", 0)])
def test_a_score_for_each_item_of_a_batch_is_no_row_of_classes(output, keeps):
    body = f"k = Constant<value_ints=[1]>() y = ReduceSum<keepdims={keeps}>(a, k)"
    both = scaled(body, (1, 3), output, "float[10,3]")
    options = save_samples(normal(12, 10, 3))
    accuracy = against(*both, *options, "--max-drop=40%")["accuracy"]
    assert (accuracy["metric"], accuracy["budget"]["status"]) == ("snr", "missed")
    Path("labels.txt").write_text("0\n1\n" * 6)
    outcome = nnlap("run", both[0], *options, "--labels=labels.txt", status=2)
    assert "one row of class scores" in outcome.stderr


def assert_void(result, why):
    budget = result["accuracy"]["budget"]
    assert (budget["status"], result["check"]["status"]) == ("unsettled", "differs")
    assert why in budget["limit"]
    assert "samples_needed" not in budget


def test_class_indices_that_only_guess_excuse_no_difference():
    both = scaled("y = ArgMax<axis=1, keepdims=0>(a)", (1, -1), "int64[1]")
    options = labelled_samples(100)[2]
    for labels in (np.full(100, CLASSES + 1), np.arange(100) % 2 * CLASSES):
        np.savetxt("labels.txt", labels, "%d")
        assert_void(against(*both, *options, "--max-drop=15%"), "no better than chance")


def test_a_score_that_cannot_fall_past_the_limit_excuses_no_difference():
    both = scaled("y = Softmax(a)", (1, -1))
    options = [*save_samples(normal(4, 1, 8)), "--max-drop=1%", "--score=echo 0.01 #"]
    assert_void(against(*both, *options), "no more than that to lose")


def test_samples_that_are_blank_on_both_sides_are_no_evidence():
    samples = -abs(normal(200, 1, 8))
    samples[:2] *= -1
    original, zeros, close = scaled("y = Relu(a)", (1, 0, 1.001))
    options = [*save_samples(samples), "--max-drop=10%"]
    budget = against(original, zeros, *options)["accuracy"]["budget"]
    assert (budget["status"], budget["loss"]["value"]) == ("missed", 1)
    assert "the 2 of 200 samples" in budget["limit"]
    budget = against(original, close, *options)["accuracy"]["budget"]
    assert budget["status"] == "unsettled"
    assert budget["samples_needed"] > 200


def test_a_rare_shape_among_the_samples_is_assessed_but_takes_no_label():
    (model,) = scaled("y = Softmax(a)", [1], "float[n,8]", "float[n,8]")
    samples = list(normal(256, 1, 8))
    samples[151] = normal(2, 8)  # Only the even ones are timed.
    options = [model, "-b", "ort", *save_samples(samples)]
    accuracy = accuracy_of(*options, "--min-cosine=0.99")
    assert (accuracy["n"], accuracy["budget"]["status"]) == (256, "met")
    np.savetxt("labels.txt", np.arange(256) % CLASSES, "%d")
    outcome = nnlap("run", *options, *FEW_RUNS, "--labels=labels.txt", status=2)
    assert "151.npz is a batch of 2, but has one label" in outcome.stderr


def test_a_gain_is_called_one_and_a_drop_is_in_points():
    samples, _, options = labelled_samples(20)
    both = [classifier("noisy.onnx", 0.08), classifier()]
    labels, others = classes_of(both[1], samples), classes_of(both[0], samples)
    disputed = np.flatnonzero(labels != others)
    lost = disputed[: (len(disputed) - 1) // 2]
    labels[lost] = others[lost]
    np.savetxt("labels.txt", labels, "%d")
    warnings = against(*both, *options, "--max-drop=1%")["warnings"]
    (message,) = (each["message"] for each in warnings if each["code"] == "unsettled_budget")
    assert re.search(
        r"it gains [\d.]+ points \(from a gain of [\d.]+ to a loss of [\d.]+\)", message
    )
