"""diff fails when the same inputs give other outputs."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.checking.test_agreement import product, save_samples, weights
from tests.support import models
from tests.support.product import BRIEFLY, nnlap

W = weights(16, 16)


def measured(name, model, *flags):
    nnlap("run", model, *flags, *BRIEFLY, "--json", name)
    return name


def cell_of(old, new, *flags, status):
    """Times count for nothing here."""
    outcome = nnlap("diff", old, new, "--threshold", 99999, *flags, "--json", "-", status=status)
    return outcome.document["diff"]["cells"][0]


def one_channel_off():
    w = W.copy()
    w[:, 3] *= 1.05
    return w


@pytest.mark.parametrize("flags", [[], ["--no-check"]])
@pytest.mark.parametrize("changed", [0 * W, -W, W[::-1], W[:, ::-1], one_channel_off()])
def test_other_weights_fail_unless_they_are_accepted(changed, flags):
    old = measured("old.json", product("model.onnx", W), *flags)
    new = measured("new.json", product("model.onnx", changed), *flags)
    assert cell_of(old, new, status=1)["regressions"] == ["outputs"]
    assert "--accept-outputs" in nnlap("diff", old, new, status=1).stdout
    assert cell_of(old, new, "--accept-outputs", status=0)["outputs"]["status"] == "changed"


def test_another_rounding_or_seed_is_no_change():
    old = measured("old.json", product("model.onnx", W))
    new = measured("new.json", product("model.onnx", W * np.float32(1 + 1e-6)), "--seed", 5)
    assert cell_of(old, new, status=0)["outputs"] == {"status": "same"}


def test_a_change_on_one_late_sample_counts():
    def clipped(top):
        graph = "(float[1] x) => (float[1] y) { y = Min(x, top) }"
        return models.onnx_model(graph, top=np.float32(top))

    given = save_samples({"x": np.float32([500 if i == 90 else i / 100])} for i in range(100))
    old = measured("old.json", clipped(1000), *given)
    assert cell_of(old, measured("new.json", clipped(100), *given), status=1)


def test_new_nan_is_not_accepted():
    old = measured("old.json", product("model.onnx", W))
    new = measured("new.json", product("model.onnx", W * np.nan))
    assert cell_of(old, new, "--accept-outputs", status=1)["regressions"] == ["nan"]


def test_it_says_when_outputs_were_not_compared():
    old = measured("old.json", models.identity(), "-i", "2x3xf32=1 2 3 4 5 6")
    new = measured("new.json", models.identity(), "-i", "2x3xf32=1 2 3 4 5 7")
    assert "other inputs" in cell_of(old, new, status=0)["outputs"]["reason"]
    document = json.loads(Path(old).read_text())
    del document["results"][0]["fingerprints"]
    Path(old).write_text(json.dumps(document))
    report = nnlap("diff", old, new, "--threshold", 99999).stdout
    assert "outputs were not compared: the old result has no fingerprint" in report


@pytest.mark.parametrize("low", [-np.inf, -3.4e38])
def test_masked_logits_do_not_hide_a_change(low):
    def masked(w):
        graph = "(float[4,16] x) => (float[4,16] y) { s = MatMul(x, w) y = Where(kept, s, low) }"
        return models.onnx_model(graph, w=w, kept=weights(4, 16) > 0, low=np.float32(low))

    old = measured("old.json", masked(0.02 * W))
    assert cell_of(old, measured("new.json", masked(0 * W)), status=1)["regressions"] == ["outputs"]


def test_one_more_sample_is_not_taken_for_the_same_set():
    given = save_samples({"x": np.full((2, 3), i, np.float32)} for i in range(12))
    old = measured("old.json", models.identity(), *given)
    Path("samples/11.npz").unlink()
    new = measured("new.json", models.identity(), *given)
    assert cell_of(old, new, status=0)["outputs"]["status"] == "not_compared"
