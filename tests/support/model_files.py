"""Models in the engines' own formats, and with their weights in other files."""

import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import openvino

from examples.tflite_writer import TfliteWriter, table
from tests.support.models import onnx_model, save

FIRST, SECOND = np.random.default_rng(0).normal(size=(2, 16, 16)).astype(np.float32)


def as_ort(source):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = Path(source).with_suffix(".ort").name
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    onnxruntime.InferenceSession(source, options)
    return options.optimized_model_filepath


def as_ir(source):
    """`source` is a file, or a model that was built with OpenVINO's operators."""
    built = isinstance(source, openvino.Model)
    name = "model.xml" if built else Path(source).with_suffix(".xml").name
    model = source if built else openvino.Core().read_model(source)
    openvino.save_model(model, name, compress_to_fp16=False)
    return name


CONVERTERS = {"ort": as_ort, "xml": as_ir}


def move_weights_out(writer, location):
    """Makes an external buffer of every constant so far, and returns the bytes of their file."""
    writer.model.externalBufferGroups = [
        table("ExternalBufferGroup", name=name) for name in ("", location)
    ]
    writer.model.externalBuffers = []
    stored = b""
    for tensor in writer.tensors:
        if not tensor.buffer:
            continue
        data = writer.model.buffers[tensor.buffer].data.tobytes()
        writer.model.buffers[tensor.buffer].data = None
        tensor.externalBuffer, tensor.buffer = 2**31 + tensor.buffer, 0
        place = {"group": 1, "offset": len(stored), "length": len(data)}
        writer.model.externalBuffers.append(
            table("ExternalBuffer", id=tensor.externalBuffer, **place)
        )
        stored += data + bytes(-len(data) % 64)
    return stored


def two_layers(extension, location="model.bin"):
    """relu(x FIRST) SECOND. Returns the model's file and that of its weights."""
    Path(location).parent.mkdir(exist_ok=True)
    if extension == "tflite":
        writer = TfliteWriter()
        x = writer.tensor([1, 16], name="x")
        dense = ("FULLY_CONNECTED", "FullyConnectedOptions")
        a = writer.operator(
            dense[0], [x, writer.constant(FIRST.T), -1], writer.tensor([1, 16]), dense[1]
        )
        b = writer.operator("RELU", [a], writer.tensor([1, 16]))
        y = writer.operator(
            dense[0], [b, writer.constant(SECOND.T), -1], writer.tensor([1, 16], name="y"), dense[1]
        )
        Path(location).write_bytes(move_weights_out(writer, location))
        writer.end_graph([x], [y], "serving_default")
        return save(writer), location
    graph = "(float[1,16] x) => (float[1,16] y) { a = MatMul(x, v) b = Relu(a) y = MatMul(b, w) }"
    model = onnx_model(graph, v=FIRST, w=SECOND)
    if extension == "xml":
        return as_ir(model), "model.bin"
    external = {"save_as_external_data": True, "location": location, "size_threshold": 0}
    onnx.save(onnx.load(model), model, **external)
    return model, location


def answer_of_two_layers():
    """The arguments that give it an input, and what it must make of that."""
    x = np.linspace(-1, 1, 16, dtype=np.float32).reshape(1, 16)
    np.save("x.npy", x)
    np.save("y.npy", np.maximum(x @ FIRST, 0) @ SECOND)
    return ["-i", "@x.npy", "--expect", "@y.npy"]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def into_cache(model, weights, shared_store=True):
    """Moves the files into a cache like huggingface_hub's, and returns the model's link."""
    repository = Path("hub/a")  # ONNX Runtime itself allows for the usual name, models--a--b.
    (repository / "blobs").mkdir(parents=True)
    for name, blob in ((model, "aa11"), (weights, "bb22")):
        link(repository / "snapshots/abc" / name, repository / "blobs" / blob)
        Path(name).rename(repository / "blobs" / blob)
    if shared_store:
        Path("hub/blobs/cc").mkdir(parents=True)
        link(repository / "blobs/bb22", (repository / "blobs/bb22").rename("hub/blobs/cc/cc33"))
    return str(repository / "snapshots/abc" / model)
