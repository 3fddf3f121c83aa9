"""Sizes, bounds and thresholds get values at which the model does its work, and are named."""

import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.controlled import headline, made, model_of
from tests.support.product import run, warning_codes

PARTS = {
    "a cache is written at it": """after = Add(n, four) head = Slice(x, first, n, second)
        tail = Slice(x, after, end, second) y = Concat<axis = 1>(head, new, tail)""",
    "a sequence is parted at it": """head = Slice(x, first, n, second)
        tail = Slice(x, n, end, second) y = Concat<axis = 1>(tail, head)""",
}


@pytest.mark.parametrize("use", PARTS)
def test_a_place_that_ends_one_slice_and_starts_another_leaves_both_full(use):
    weights = {"end": np.array([9999]), "four": np.array([4]), "new": np.ones((1, 4), np.float32)}
    result, inputs = made(model_of("float[1,40] x, int64[1] n", PARTS[use], **weights))
    assert 0 < inputs["n"].item() < 36
    assert result["outputs"][0]["shape"] == [1, 40]


def test_a_band_between_two_thresholds_selects_something():
    model = model_of(
        "float[999] x, float low, float high",
        "a = Greater(x, low) b = Less(x, high) kept = And(a, b) y = Compress(x, kept)",
    )
    result, inputs = made(model)
    assert inputs["low"] < inputs["high"]
    assert result["outputs"][0]["shape"][0] > 100


def test_features_that_are_compared_and_steer_nothing_are_data():
    model = model_of(
        "float[1,9] x, float[1,1] a, float[1,1] b",
        "more = Greater(a, b) sign = Cast<to = 1>(more) y = Add(x, sign)",
    )
    assert "assuming" not in headline(model)


@pytest.mark.parametrize(("cells", "sides"), [(196, [14, 14]), (192, [12, 16])])
def test_tokens_are_folded_into_the_squarest_grid(cells, sides):
    model = model_of(
        f"float[1,{cells},8] x, int64[1] h, int64[1] w",
        "all = Concat<axis = 0>(second, h, w, rest) y = Reshape(x, all)",
        rest=np.array([-1]),
    )
    assert made(model)[0]["outputs"][0]["shape"] == [1, *sides, 8]


SIZED = {
    "AffineGrid": ("float[1,2,3] x, int64[4] v", "AffineGrid(x, v)", [1, 64, 64, 2]),
    "CenterCropPad": ("float[20,30] x, int64[2] v", "CenterCropPad(x, v)", [20, 30]),
    "Col2Im": ("float[1,4,25] x, int64[2] v", "Col2Im(x, v, block)", [1, 1, 6, 6]),
}


@pytest.mark.parametrize("operator", SIZED)
def test_a_size_suits_its_operator(operator):
    inputs, call, shape = SIZED[operator]
    model = model_of(inputs, f"y = {call}", block=np.array([2, 2]))
    loaded = onnx.load(model)
    loaded.opset_import[0].version = 20
    onnx.save(loaded, model)
    result = run(model, "--no-check")
    assert result["outputs"][0]["shape"] == shape
    assert "assumed_value" in warning_codes(result)


def test_a_size_of_an_operator_with_no_rule_is_still_named():
    model = model_of(
        "int64 v",
        "y = MelWeightMatrix(v, window, rate, half, top)",
        window=np.array(64),
        rate=np.array(8000),
        top=np.array(3000, np.float32),
    )
    assert "(assuming --input v=1)" in headline(model)


def test_a_tflite_transform_is_as_long_as_its_signal():
    writer = models.TfliteWriter()
    x, lengths = writer.tensor([16, 32], name="x"), writer.tensor([2], np.int32, "v")
    spectrum = writer.tensor([-1, -1], np.complex64)
    writer.operator("RFFT2D", [x, lengths], spectrum)
    y = writer.operator("COMPLEX_ABS", [spectrum], writer.tensor([-1, -1]))
    writer.end_graph([x, lengths], [y])
    assert "(assuming --input v=16,32)" in headline(models.save(writer))


@pytest.mark.parametrize(("ratio", "depends"), [(0, True), (2, False)])
def test_boxes_set_the_work_of_pooling_unless_the_samples_are_counted(ratio, depends):
    model = model_of(
        "float[1,2,16,16] x, float[5,4] boxes",
        f"y = RoiAlign<sampling_ratio = {ratio}>(x, boxes, images)",
        images=np.zeros(5, np.int64),
    )
    assert ("data_dependent" in warning_codes(run(model, "--no-check"))) == depends
