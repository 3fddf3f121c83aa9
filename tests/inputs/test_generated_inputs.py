"""Generated inputs must be valid for the model, and repeatable."""

import numpy as np
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, nnlap, refusal, run, warning_codes


def generated(model, *arguments):
    run(model, *arguments, "--dump-inputs", "inputs.npz")
    return dict(np.load("inputs.npz"))


def test_the_seed_decides_the_values():
    model = models.identity(shape="64")
    first, again, other = (generated(model, "--seed", seed)["x"] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_samples_differ_and_are_taken_in_turn():
    result = run(models.identity(shape="64"), "--dump-inputs", "in/", "--dump", "out/")
    count = result["input_samples"]
    inputs = [np.load(f"in/sample_{i}.npz")["x"].tobytes() for i in range(count)]
    assert len(set(inputs)) == count > 1
    assert [np.load(f"out/sample_{i}.npz")["y"].tobytes() for i in range(count)] == inputs


@pytest.mark.parametrize("element", ["f16", "f32", "f64"])
def test_floats_are_never_denormal(element):
    values = generated(models.identity(element, "100000"))["x"]
    assert np.finfo(values.dtype).tiny <= values.min() < 0.01
    assert 0.99 < values.max() <= 1


def test_indices_stay_within_the_table_that_they_reach():
    model = models.onnx_model(
        """(int32[1,512] words) => (float[512,4] y) {
             wide = Cast<to = 7>(words)
             flat = Reshape(wide, line)
             y = Gather(table, flat) }""",
        table=np.ones((37, 4), np.float32),
        line=np.array([-1]),
    )
    words = generated(model)["words"]
    assert (words.min(), words.max()) == (0, 36)
    assert "below 37" in nnlap("run", model, *BRIEFLY).stdout


def test_tflite_indices_stay_within_their_table():
    writer = models.TfliteWriter()
    ids = writer.tensor([256], np.int32, "ids")
    table = writer.constant(np.ones((9, 2), np.float32))
    rows = writer.operator("GATHER", [table, ids], writer.tensor([256, 2]), "GatherOptions")
    writer.end_graph([ids], [rows])
    assert set(generated(models.save(writer))["ids"]) == set(range(9))


def test_masks_and_token_types_are_those_of_a_plain_sentence():
    model = models.onnx_model(
        """(int64[1,8] attention_mask, int64[1,8] token_type_ids) => (int64[1,8] y)
           { y = Add(attention_mask, token_type_ids) }"""
    )
    inputs = generated(model)
    assert inputs["attention_mask"].tolist() == [[1] * 8]
    assert inputs["token_type_ids"].tolist() == [[0] * 8]


def test_quantised_inputs_span_their_range():
    writer = models.TfliteWriter()
    x = writer.tensor([4096], np.int8, "x", quantization=(0.5, 3))
    writer.end_graph([x], [writer.operator("DEQUANTIZE", [x], writer.tensor([4096]))])
    values = generated(models.save(writer))["x"]
    assert values.min() <= -127
    assert values.max() == 127


def test_a_value_that_sets_the_work_is_flagged():
    model = models.onnx_model("(float[1] x, int64[1] n) => (float[?] y) { y = Expand(x, n) }")
    assert "assumed_value" in warning_codes(run(model))
    assert run(model, "-i", "n=5")["outputs"][0]["shape"] == [5]


def test_where_no_guess_works_the_flag_is_named():
    model = models.onnx_model("(float[] x) => (float[] y) { y = Relu(x) }")
    assert "--shape 0=" in refusal(model)
    assert run(model, "--shape", "2x5")["outputs"][0]["shape"] == [2, 5]


@pytest.mark.parametrize("file", ["in.npz", "in.h5", "in.txt", "in/", "test_data_set_0"])
def test_dumped_inputs_replay(file):
    model = models.difference()
    run(model, "--seed", 7, "--dump-inputs", file, "--dump", "out.npz")
    replayed = run(model, "-i", f"@{file}", "--expect", "@out.npz", "--atol", 0, "--rtol", 0)
    assert replayed["expect"]["status"] == "pass"
