import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.product import nnlap, refusal, run


def inspect(*arguments):
    return nnlap("inspect", *arguments, "--json", "-").document["model"]["signatures"]


@pytest.mark.parametrize(
    ("name", "convolution", "biases"), [("tflite", "CONV_2D", 13), ("onnx", "Conv", 0)]
)
def test_counts_are_those_worked_out_by_hand(examples, name, convolution, biases):
    (signature,) = inspect(examples / f"small.{name}")
    kernels, dense = (1 + 9) * 3 * 4, 8 * 5
    assert signature["macs"] == 8 * 8 * kernels + dense
    assert signature["parameters"] == kernels + dense + biases
    assert (signature["operators"][0]["type"], signature["operators"][0]["count"]) == (
        convolution,
        2,
    )


def test_both_formats_of_a_network_have_the_same_work(examples):
    tflite, onnx_ = (
        inspect(examples / f"branchy.{name}")[0]["macs"] for name in ("tflite", "onnx")
    )
    assert tflite == onnx_ > 2e8


def test_work_follows_the_shapes():
    model = models.onnx_model(
        "(float[batch,3] x) => (float[batch,5] y) { y = MatMul(x, w) }",
        w=np.ones((3, 5), np.float32),
    )
    assert inspect(model, "--dim", "batch=4")[0]["macs"] == 60
    assert "x: f32 <batch>x3" in nnlap("inspect", model).stdout


def test_signatures_and_quantisation_are_shown():
    writer = models.TfliteWriter()
    models.add_scaling_graph(writer, 2, signature="first")
    x = writer.tensor([4], np.int8, "x", quantization=(0.5, -3))
    writer.end_graph([x], [writer.operator("DEQUANTIZE", [x], writer.tensor([4]))], "second")
    model = models.save(writer)
    assert [signature["name"] for signature in inspect(model)] == ["first", "second"]
    assert "x: i8 4, scale 0.5, zero point -3" in nnlap("inspect", model).stdout


def save_with_external_weights(location):
    name = models.onnx_model(
        "(float[300] x) => (float[300] y) { y = Add(x, w) }", w=np.ones(300, np.float32)
    )
    onnx.save(onnx.load(name), name, save_as_external_data=True, location=location)
    return name


def test_external_data_is_read_and_hashed():
    model = save_with_external_weights("weights.bin")
    assert inspect(model)[0]["parameters"] == 300
    before = run(model, "-i", "300xf32=1", "--expect", "300xf32=2")["model"]["hash"]
    np.full(300, 5, np.float32).tofile("weights.bin")
    assert run(model, "-i", "300xf32=1", "--expect", "300xf32=6")["model"]["hash"] != before


def test_missing_external_data_is_named(tmp_path):
    model = save_with_external_weights("weights.bin")
    (tmp_path / "weights.bin").unlink()
    assert "weights.bin" in refusal(model)
