"""The check against a second backend, and --expect."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, nnlap, refusal, run, warning_codes


def test_an_engine_that_stops_computing_differs():
    fault = {"FAULT": "idle", "FAULT_FROM": "3"}  # Its output is then that of the second sample.
    result = run(models.scaling(shape=(1, 64)), "-b", FAULTY_LITERT, env=fault)
    assert result["check"]["status"] == "differs"
    (warning,) = (entry for entry in result["warnings"] if entry["code"] == "differs")
    assert "largest error" in warning["message"]
    assert "cosine" in warning["message"]


def test_no_check_skips_it(examples):
    result = run(examples / "small.onnx", "--no-check")
    assert result["check"]["status"] == "unchecked"
    assert "check" not in result["phases_ms"]


def test_nan_is_flagged_even_where_both_backends_agree():
    model = models.onnx_model("(float[4] x) => (float[4] y) { n = Neg(x) y = Sqrt(n) }")
    assert "nan" in warning_codes(run(model))


def test_a_random_output_raises_no_alarm():
    model = models.onnx_model("(float[64] x) => (float[64] y) { y = RandomNormalLike(x) }")
    result = run(model)
    assert result["check"]["status"] == "unchecked"
    assert "RandomNormalLike" in result["check"]["reason"]


def test_a_mismatch_names_the_worst_element_of_each_output():
    data = ["-i", "5 7", "-i", "1 2", "--expect", "4.5 9", "--expect", "6 9"]
    outcome = nnlap("run", models.difference(), *data, *BRIEFLY, "--json", "-", status=1)
    wrong, right = outcome.result["expect"]["outputs"]
    assert (wrong["mismatches"], right["mismatches"]) == (2, 0)
    assert "output 'd': 2 of 2 elements" in outcome.stderr
    assert "worst at [1]: 5, expected 9" in outcome.stderr
    assert outcome.result["latency_ms"]["n"] == 12


@pytest.mark.parametrize(
    ("element", "given", "expected", "flags", "status"),
    [
        ("f32", "100", "100.05", [], 0),
        ("f32", "100", "101", [], 1),
        ("f32", "100", "101", ["--atol", 1.5], 0),
        ("f32", "100", "101", ["--rtol", 0.02], 0),
        ("f32", "100", "100.05", ["--rtol", 0], 1),
        ("f32", "nan", "nan", [], 0),
        ("f32", "nan", "1", ["--atol", 1e9], 1),
        ("f32", "inf", "inf", [], 0),
        ("f32", "1", "inf", ["--rtol", 1], 1),
        ("i32", "100000", "100001", [], 1),
        ("i32", "100000", "100001", ["--atol", 1], 0),
        ("i64", "9007199254740993", "9007199254740992", [], 1),
        ("string", "cat", "cat", [], 0),
        ("string", "cat", "cot", ["--atol", 9], 1),
    ],
)
def test_tolerances(element, given, expected, flags, status):
    model = models.identity(element, "1")
    result = run(model, "-i", given, "--expect", expected, *flags, status=status)
    assert result["expect"]["status"] == ["pass", "mismatch"][status]


@pytest.mark.parametrize("expected", ["3x2xf32=0", "2x3xi32=0"])
def test_another_shape_or_type_is_a_mismatch(expected):
    result = run(models.identity(), "-i", "2x3xf32=0", "--expect", expected, status=1)
    assert "it is f32 2x3, but" in result["expect"]["outputs"][0]["reason"]


def test_outputs_are_expected_by_name():
    result = run(models.difference(), "-i", "b=1 2", "-i", "a=5 7", "--expect", "s=6 9")
    assert [output["name"] for output in result["expect"]["outputs"]] == ["s"]
    assert "0 'd', 1 's'" in refusal(models.difference(), "--expect", "sum=6 9")


def test_a_folder_is_expected_sample_by_sample():
    for folder, values in {"in": [1, 2, 10], "out": [2, 4, 21], "few": [2, 4]}.items():
        Path(folder).mkdir()
        for number, value in zip([1, 2, 10], values, strict=False):
            np.save(f"{folder}/{number}.npy", np.full((1, 2), value, np.float32))
    result = run(models.scaling(), "-i", "@in", "--expect", "@out", status=1)
    (output,) = result["expect"]["outputs"]
    assert (output["mismatches"], output["elements"], output["worst"]["sample"]) == (2, 6, 2)
    assert "2 samples" in refusal(models.scaling(), "-i", "@in", "--expect", "@few")


def test_where_xnnpack_takes_nothing_the_reference_has_other_kernels():
    check = run(models.one_operator("LOG_SOFTMAX"))["check"]
    assert (check["status"], check["against"]) == ("pass", "litert:reference")
