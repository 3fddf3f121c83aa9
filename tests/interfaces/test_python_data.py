"""What the Python package takes from memory: samples, sweeps and models."""

import tracemalloc
from pathlib import Path

import nnlap
import numpy as np
import onnx
import pytest
from PIL import Image

from tests.accuracy.support import classes_of, classifier, labelled_samples
from tests.interfaces.test_python import BRIEFLY, built_program, pytestmark  # noqa: F401
from tests.support import models, product


def pairs(count):
    return [(np.float32([n, 2 * n]), np.float32([1, 3])) for n in range(count)]


def differences(results):
    return [outputs["d"].tolist() for outputs in results.sample_outputs]


@pytest.mark.parametrize(
    "form",
    [
        lambda pairs: nnlap.Samples(pairs),
        lambda pairs: iter(pairs),
        lambda pairs: ({"b": b, "a": a} for a, b in pairs),
        lambda pairs: ({1: b, 0: a} for a, b in pairs),
        lambda pairs: {"b": pairs[0][1], "a": nnlap.Samples([a for a, _ in pairs])},
        lambda pairs: [(a for a, _ in pairs), (b for _, b in pairs)],
    ],
    ids=["list", "iterator", "by name", "by position", "beside a constant", "for each input"],
)
def test_every_sample_has_its_outputs_in_order(form):
    results = nnlap.run(models.difference(), inputs=form(pairs(12)), outputs="all", **BRIEFLY)
    assert differences(results) == [[n - 1, 2 * n - 3] for n in range(12)]
    assert results.outputs["d"].tolist() == [-1, -3]


def test_outputs_serve_as_expected_ones_and_survive_a_mismatch():
    model, samples = models.difference(), nnlap.Samples(pairs(3))
    known = nnlap.run(model, inputs=samples, outputs="all", **BRIEFLY).sample_outputs
    nnlap.run(model, "openvino,precision=f32", inputs=samples, expect=iter(known), **BRIEFLY)
    known[2]["d"] += 1
    with pytest.raises(nnlap.CheckError) as raised:
        nnlap.run(model, inputs=samples, expect=iter(known), outputs="all", **BRIEFLY)
    assert differences(raised.value.results)[2] == [1, 1]


def test_outputs_of_only_some_samples_are_not_passed_off_as_all():
    with pytest.raises(nnlap.UsageError, match="first 1000 of 1001 samples") as raised:
        nnlap.run(models.difference(), inputs=iter(pairs(1001)), outputs="all", **BRIEFLY)
    assert len(raised.value.results.sample_outputs) == 1000


def test_an_iterator_is_not_held_in_memory():
    size, count = 2**18, 40
    model = models.identity("u8", str(size))
    samples = (np.full(size, n, np.uint8) for n in range(count))
    tracemalloc.start()
    try:
        results = nnlap.run(model, inputs=samples, check=False, **BRIEFLY)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert results.document["results"][0]["input_samples"] == count
    assert peak < size * count / 4


def test_labels_pair_with_the_samples_in_order():
    samples, labels, _ = labelled_samples(30)
    (record,) = nnlap.run(classifier(), inputs=iter(samples), labels=iter(labels), runs=4)
    assert record.accuracy == np.mean(classes_of("model.onnx", samples) == labels) > 0.3


@pytest.mark.parametrize("labels", [{0: 1, 1: 0}, {1, 0}, frozenset({1, 0}), {0: 1, 1: 0}.keys()])
def test_labels_with_keys_or_no_order_are_refused(labels):
    samples, _, _ = labelled_samples(2)
    with pytest.raises(nnlap.UsageError, match="labels must be in the samples' order"):
        nnlap.run(classifier(), inputs=iter(samples), labels=labels, runs=4)


def test_files_are_samples_in_the_order_given():
    names = ["z.png", "a b.jpg", Path("m.png")]
    for name, shade in zip(names, (0, 255, 51), strict=True):
        Image.new("L", (4, 4), shade).save(name)
    model = models.identity(shape="1,8,8,3")
    results = nnlap.run(model, inputs=nnlap.Samples(names), outputs="all", **BRIEFLY)
    assert [each["y"].mean() for each in results.sample_outputs] == pytest.approx([0, 1, 0.2])


def test_a_plain_list_of_samples_gets_a_hint():
    with pytest.raises(nnlap.UsageError, match=r"nnlap\.Samples"):
        nnlap.run(models.identity(), inputs=[np.zeros((2, 3), "f4")] * 2)


def test_an_input_may_have_any_name():
    model = models.onnx_model(
        '(float[1] file, float[1] "a/b:0") => (float[1] y) { y = Sub(file, "a/b:0") }'
    )
    sample = {"a/b:0": np.float32([1]), "file": np.float32([5])}
    assert nnlap.run(model, inputs=iter([sample]), outputs=True, **BRIEFLY).outputs["y"] == [4]


@pytest.mark.parametrize(
    ("samples", "complaint"),
    [
        ([], "no samples"),
        ([np.zeros((2, 3), "f4"), {"x": np.zeros((2, 3), "f4")}], "sample 1 is not of the same"),
        ([[1.0, 2.0]], "sample 0: a tensor must be a NumPy array"),
        ([np.array([None])], "array of objects"),
        (["absent.npy"], "absent.npy is not a file"),
    ],
)
def test_bad_samples_are_refused(samples, complaint):
    with pytest.raises(nnlap.UsageError, match=complaint):
        nnlap.run(models.identity(), inputs=nnlap.Samples(samples))


@pytest.mark.parametrize(
    "sweep",
    [
        {"dim": {"batch": [1, 4]}},
        {"dim": {"batch": range(1, 5, 3)}},
        {"dim": {"batch": np.array([1, 4])}},
        {"shape": {"x": [(1, 3), (4, 3)]}},
        {"shape": {0: ["1x3", [4, 3]]}},
        {"shape": [(1, 3), (4, 3)]},
        {"shape": ["1x3", "4x3"]},
    ],
    ids=str,
)
def test_a_list_sweeps(sweep):
    results = nnlap.run(models.identity(shape="batch,3"), check=False, **sweep, **BRIEFLY)
    assert [record.shapes for record in results] == ["1x3", "4x3"]


def test_a_list_of_named_shapes_is_no_sweep():
    model = models.onnx_model(
        "(float[n] a, float[m] b) => (float[k] y) { y = Concat<axis=0>(a, b) }"
    )
    assert [each.shapes for each in nnlap.run(model, shape=["a=2", "b=5"], **BRIEFLY)] == ["2, 5"]


def test_a_model_in_memory():
    proto = onnx.load(models.difference())
    for model in (proto, proto.SerializeToString()):
        results = nnlap.run(model, inputs=pairs(2)[1], outputs=True, **BRIEFLY)
        assert (results[0].model, results.outputs["d"].tolist()) == ("in-memory.onnx", [0, -1])
    content = Path(models.scaling()).read_bytes()
    race = nnlap.compare([content, bytearray(content)], **BRIEFLY)
    assert [record.model for record in race] == ["in-memory.tflite", "in-memory-2.tflite"]
    with pytest.raises(nnlap.UsageError, match=r"^in-memory.onnx: this is not a model"):
        nnlap.run(b"\xff" * 20)
    with pytest.raises(nnlap.UsageError, match="not int"):
        nnlap.run(7)


def test_importing_nnlap_imports_no_onnx():
    script = "import nnlap, sys; assert 'onnx' not in sys.modules"
    env = {"PYTHONPATH": str(product.ROOT / "python")}
    product.nnlap("-c", script, program=product.ROOT / ".venv/bin/python", env=env)
