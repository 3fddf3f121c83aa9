"""What the check found outranks speed, in every command that names a best."""

import pytest

from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, nnlap

IDLE = {"FAULT": "idle"}


@pytest.mark.parametrize(
    "backends", [(FAULTY_LITERT, "litert"), ("litert", FAULTY_LITERT)], ids=["first", "second"]
)
def test_wrong_outputs_fail_the_gate_however_fast(backends):
    arguments = [models.scaling(), "-b", backends[0], "-b", backends[1], *BRIEFLY]
    arguments += ["--fail-if-slower", 1e9]
    gate = nnlap("compare", *arguments, "--json=-", env=IDLE, status=1).document["gate"]
    assert (gate["wrong"], gate["too_slow"]) == ([backends.index(FAULTY_LITERT)], [])
    assert "FAILED: the outputs of" in nnlap("compare", *arguments, env=IDLE, status=1).stdout
    nnlap("compare", *arguments, "--no-check", env=IDLE)


@pytest.mark.parametrize(
    "command",
    [
        ["run", *BRIEFLY],
        ["profile", *BRIEFLY],
        ["compare", "-b", "ort", *BRIEFLY],
    ],
    ids=lambda command: command[0],
)
def test_the_first_line_says_that_an_output_differs(command):
    """OpenVINO computes 64-bit integers in 32 bits."""
    model = models.onnx_model("(int64[2] x) => (int64[2] y) { y = Mul(x, x) }")
    for values, differs in [("3 90001", True), ("3 4", False)]:
        arguments = [command[0], model, "-b", "openvino", *command[1:], "-i", f"2xi64={values}"]
        assert ("differs" in nnlap(*arguments).stdout.splitlines()[0]) == differs


def test_so_does_a_plans_if_the_fastest_backend_is_wrong(examples):
    arguments = ["plan", examples / "small.tflite", "-b", FAULTY_LITERT, "-b", "litert:reference"]
    assert "differs" in nnlap(*arguments, env=IDLE).stdout.splitlines()[0]
    assert "differs" not in nnlap(*arguments).stdout.splitlines()[0]


def test_one_that_passed_neither_loses_to_an_unchecked_one_nor_drops_out():
    random = models.onnx_model(
        "(float[3] x) => (float[3] y) { y = RandomUniformLike(x) }", "random.onnx"
    )
    slow = [
        models.onnx_model(
            "(float[256,256] x) => (float[256,256] y) { y = MatMul(x, x) }", f"{name}.onnx"
        )
        for name in ("slow", "twin")
    ]
    document = nnlap("compare", *slow, random, "--time", 1, "--json=-").document
    results = document["results"]
    assert [result["check"]["status"] for result in results] == ["pass", "pass", "unchecked"]
    assert results[2]["latency_ms"]["median"] < results[0]["latency_ms"]["median"]
    assert document["winner"] in (0, 1)
    assert [result["stopped_by"] for result in results] == ["time"] * 3
