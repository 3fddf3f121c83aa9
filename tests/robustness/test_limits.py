"""Past a limit, or out of its folder, a file is refused by name within 1 GB of memory."""

import json
import resource
import struct
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from iree import compiler

from examples.tflite_writer import TfliteWriter
from tests.support import models
from tests.support.product import nnlap, run

DEEP = "[" * 200_000


def refusal(*arguments):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    return nnlap(*arguments, status=2, preexec_fn=cap_memory).stderr


def field(number, contents):
    size, length = len(contents), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + contents


def onnx_of(graph):
    Path("model.onnx").write_bytes(b"\x08\x09" + field(7, graph) + field(8, b"\x10\x13"))
    return "model.onnx"


def nested_graph(depth):
    graph = b""
    for _ in range(depth):
        graph = field(1, field(5, field(6, graph)))
    return graph


@pytest.mark.parametrize(
    ("graph", "named"),
    [
        (lambda: field(1, b"") * 5_000_000, "500000 operators"),
        (lambda: field(1, b"".join(field(2, b"%d" % i) for i in range(1_100_000))), "tensors"),
        (lambda: field(1, field(5, b"") * 9_000_000), "attributes"),
        (lambda: nested_graph(2000), "100 levels"),
        (lambda: field(5, b"\x08\x01" * 65), "64 dimensions"),
        (lambda: field(5, (b"\x08" + b"\xff" * 5 + b"\x01") * 2), "too many elements"),
    ],
)
def test_an_onnx_model(graph, named):
    assert named in refusal("inspect", onnx_of(graph()))


def test_a_flatbuffer_that_uses_one_long_name_again_and_again():
    writer = TfliteWriter()
    x = writer.tensor([1], name="x" * 1_000_000)
    writer.end_graph([x], [x] * 5000)
    assert "names, shapes" in refusal("inspect", models.save(writer))


def test_a_tflite_tensor_of_too_many_dimensions():
    assert nnlap("inspect", models.scaling(shape=[1] * 64)).stdout
    assert "64 dimensions" in refusal("inspect", models.scaling(shape=[1] * 65))


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ("--shape=4000000000x4000000000", "too many elements"),
        ("--input=4000000000x4000000000xf32", "too many elements"),
        ("--shape=0x4000000000x4000000000", "too many elements"),
        ("--input=" + "1x" * 65 + "f32", "64 dimensions"),
    ],
)
def test_a_shape_that_was_typed(option, named):
    assert named in refusal("run", models.identity(shape="a,b"), option)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (lambda: DEEP, "100 levels"),
        (lambda: json.dumps(dict.fromkeys(range(300_000))), "10000 keys"),
    ],
)
def test_each_kind_of_json(text, named):
    model, package = models.identity(), models.package()
    for path in ("bad.json", "package/metadata/MANIFEST"):
        Path(path).write_text(text())
    assert named in refusal("run", model, "--plan", "bad.json")
    assert named in refusal("plan", model, "--read-exec-time", "bad.json")
    assert named in refusal("report", "bad.json")
    assert named in refusal("run", package)


def test_a_huge_plan():
    Path("plan.json").write_text("[" + "0," * 50_000_000)
    assert "16000000 bytes" in refusal("run", models.identity(), "--plan", "plan.json")


def test_an_archive_that_would_fill_the_disk():
    with zipfile.ZipFile("bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ["metadata/MANIFEST", *"abcde"]:
            archive.writestr(name, "{}")
    stated = struct.pack("<II", 4, 2)
    bomb = Path("bomb.zip").read_bytes().replace(stated, struct.pack("<II", 4, 4_000_000_000))
    Path("bomb.zip").write_bytes(bomb)
    assert "unpacked archive" in refusal("inspect", "bomb.zip")
    Path("bomb.npz").write_bytes(bomb)
    assert "unpacked archive" in refusal("run", models.identity(), "-i", "@bomb.npz")


def model_with_weights_in(location):
    Path("inner").mkdir()
    np.ones(2, "f4").tofile("weights")
    graph = "(float[2] x) => (float[2] y) { y = Add(x, w) }"
    model = onnx.load(models.onnx_model(graph, w=np.ones(2, "f4")))
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    Path("inner/model.onnx").write_bytes(model.SerializeToString())
    Path("inner/link").symlink_to("../weights")
    return "inner/model.onnx"


@pytest.mark.parametrize("location", ["../weights", "{}/weights", "link"])
def test_weights_outside_the_models_folder(location):
    assert "the model's folder" in refusal(
        "run", model_with_weights_in(location.format(Path.cwd()))
    )


def test_a_download_cache_may_link_both_into_one_folder():
    model = Path(model_with_weights_in("link"))
    model.rename("blob")
    model.symlink_to("../blob")
    assert run(model, "-i", "1 2", "--expect", "2 3")["status"] == "ok"


def test_a_package_brings_no_code_of_its_own():
    package = models.package(0)
    module = compiler.compile_str("func.func @main() { return }", target_backends=["vmvx"])
    Path(package, "triple.tflite").write_bytes(module)
    assert "machine code" in refusal("run", package, "-b", "iree")
    outcome = nnlap("run", models.package(0, b"BACKENDS=x/../../own"), status=3)
    assert "has none of them" in outcome.stderr
