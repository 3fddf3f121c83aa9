"""Weights in other files than the model's, also behind a download cache's links."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from examples.tflite_writer import TfliteWriter, schema
from tests.support import models
from tests.support.model_files import answer_of_two_layers, into_cache, link, two_layers
from tests.support.product import nnlap, refusal, run

FORMATS = ["onnx", "tflite", "xml"]


def described(model):
    return nnlap("inspect", model, "--json", "-").document["model"]


@pytest.mark.parametrize(
    ("extension", "arguments"),
    [
        *[("onnx", ["-b", backend]) for backend in ("ort", "openvino", "iree")],
        *[("tflite", ["-b", backend]) for backend in ("litert", "openvino", "onert", "iree")],
        ("tflite", ["-b", "litert:interpreter"]),
        ("xml", []),
        ("onnx", ["--place", "0=openvino"]),
        ("tflite", ["--place", "0=openvino"]),
    ],
    ids=str,
)
def test_they_run_from_a_cache_on_every_engine(extension, arguments):
    model = into_cache(*two_layers(extension))
    result = run(model, *arguments, *answer_of_two_layers())
    assert result["check"]["status"] == ("unchecked" if extension == "xml" else "pass")


@pytest.mark.parametrize("extension", ["onnx", "tflite"])
def test_an_older_cache_and_a_subfolder(extension):
    model = into_cache(*two_layers(extension, "data/weights"), shared_store=False)
    for arguments in ([], ["--place", "2=openvino"], ["-b", "openvino"]):
        run(model, *arguments, *answer_of_two_layers(), "--no-check")


def test_iree_takes_hard_links():
    model, weights = two_layers("onnx")
    os.link(weights, "twin")
    run(model, "-b", "iree", *answer_of_two_layers(), "--no-check")


@pytest.mark.parametrize("extension", FORMATS)
def test_they_are_staged_and_exported(extension, plugged_in):
    model = into_cache(*two_layers(extension))
    run(model, "-d", "adb", *answer_of_two_layers())
    home = {"onnx": "ort", "tflite": "litert", "xml": "openvino"}[extension]
    nnlap("plan", model, "-b", f"{home},threads=1", "--budget", 1, "--export", "shipped")
    Path("hub").rename("gone")
    (segment,) = json.loads(Path("shipped/settings.json").read_text())["segments"]
    run(f"shipped/{segment['file']}", *answer_of_two_layers(), "--no-check")


@pytest.mark.parametrize("extension", ["tflite", "xml"])
def test_they_are_counted_hashed_and_spared(extension):
    model, weights = two_layers(extension)
    summary = described(model)
    assert summary["bytes"] == Path(model).stat().st_size + 2 * 16 * 16 * 4
    assert summary["signatures"][0]["parameters"] == 2 * 16 * 16
    assert "weights" in refusal(model, "--dump", weights)
    assert "weights" in refusal(models.identity(), "--dump", weights)
    before = run(model, "--no-check")["model"]["hash"]
    Path(weights).write_bytes(Path(weights).read_bytes()[::-1])
    assert run(model, "--no-check")["model"]["hash"] != before


@pytest.mark.parametrize("extension", ["tflite", "xml"])
def test_a_short_or_missing_file_is_refused(extension):
    model, weights = two_layers(extension)
    os.truncate(weights, 2047)
    assert "model.bin is truncated" in refusal(model, "-b", "openvino")
    Path(weights).unlink()
    assert "its weights file model.bin: cannot open" in refusal(model, "-b", "openvino")


def test_a_tflite_file_names_no_file_outside_its_folder():
    for location in ("../weights", str(Path("weights").absolute())):
        Path("inner").mkdir(exist_ok=True)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir("inner")
            assert "outside the model's folder" in refusal(two_layers("tflite", location)[0])


@pytest.mark.parametrize("extension", FORMATS)
def test_a_caches_links_may_not_lead_out_of_it(extension):
    model = into_cache(*two_layers(extension))
    link(Path("hub/blobs/cc/cc33"), Path("hub/blobs/cc/cc33").rename("private"))
    assert "leads out of the model's folder" in refusal(model)


def test_a_packages_weights_stay_inside_it():
    package = Path(models.package(0))
    model, weights = two_layers("tflite")
    (package / "store").mkdir()
    (package / "triple.tflite").unlink()
    link(package / "triple.tflite", Path(model).rename(package / "store/model"))
    Path("blobs").mkdir()
    link(package / weights, Path(weights).rename("blobs/weights"))
    assert "leads out of the package" in refusal(package)


NARROW_TYPES = {
    "INT2": ("int2", 2),
    "UINT2": ("int2", 2),
    "FLOAT4E2M1": ("float4", 4),
    "FLOAT8E4M3FN": ("float8", 8),
    "FLOAT8E5M2FNUZ": ("float8", 8),
}


def with_narrow_weights(element, bits):
    """Their external data does not state its length."""
    model = onnx.load(
        models.onnx_model(
            """(float[1,8] x) => (float[1,8] y) {
                a = Neg(x) w = DequantizeLinear(q, scale) y = MatMul(a, w) }""",
            scale=np.array(0.5, np.float32),
        )
    )
    weights = model.graph.initializer.add(name="q", dims=[8, 8])
    weights.data_type, weights.data_location = getattr(TensorProto, element), TensorProto.EXTERNAL
    weights.external_data.add(key="location", value="q.bin")
    Path("q.bin").write_bytes(b"\x31" * 8 * bits)
    Path("model.onnx").write_bytes(model.SerializeToString())
    return "model.onnx"


@pytest.mark.parametrize("element", NARROW_TYPES)
def test_onnxs_narrow_types_are_labelled_and_sized(element):
    label, bits = NARROW_TYPES[element]
    model = with_narrow_weights(element, bits)
    assert described(model)["signatures"][0]["precision"] == f"f32+{label}"
    os.truncate("q.bin", 8 * bits - 1)
    assert "truncated" in refusal(model)


def test_narrow_weights_are_kept_in_a_cut():
    model = with_narrow_weights("FLOAT8E4M3FN", 8)
    run(model, "--place", "MatMul=openvino", "-i", "x=1", "--dump", "y.npy")
    assert np.load("y.npy").tolist() == [[-8 * 0.5 * 0.5625] * 8]


@pytest.mark.parametrize(
    ("element", "label"), [("INT2", "int2"), ("FLOAT8_E4M3FN", "float8"), ("FLOAT8_E5M2", "float8")]
)
def test_tflites_narrow_types_are_labelled(element, label):
    writer = TfliteWriter()
    x, weights = writer.tensor([1, 8], name="x"), writer.constant(np.ones((4, 8), np.int8))
    writer.tensors[weights].type = getattr(schema.TensorType, element)
    y = writer.operator("FULLY_CONNECTED", [x, weights, -1], writer.tensor([1, 4]))
    writer.end_graph([x], [y])
    assert described(models.save(writer))["signatures"][0]["precision"] == f"f32+{label}"


def test_a_sparse_initializer_is_counted_and_kept_in_its_cut():
    model = onnx.load(
        models.onnx_model("(float[1,3] x) => (float[1,2] y) { a = Neg(x) y = MatMul(a, w) }")
    )
    values = numpy_helper.from_array(np.array([2, 3], np.float32), "w")
    indices = numpy_helper.from_array(np.array([0, 5]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [3, 2]))
    onnx.save(model, "model.onnx")
    (signature,) = described("model.onnx")["signatures"]
    assert (signature["parameters"], signature["macs"]) == (6, 6)
    run("model.onnx", "--place", "MatMul=ort,threads=2", "-i", "1 2 3", "--expect", "-2 -9")
