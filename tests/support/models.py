"""Tiny models that each show one thing. They are written to the current folder."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

from examples.tflite_writer import TfliteWriter

ONNX_TYPES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float",
    "f64": "double",
    "bool": "bool",
    "string": "string",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def onnx_model(graph, name="model.onnx", **weights):
    """`graph` is in ONNX's text syntax, from its inputs on."""
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 19, "made.up" : 1]> main {graph}'
    )
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in weights.items())
    onnx.save(model, name)
    return name


def stack_of_blocks(count, path="model.onnx", scope="/net"):
    """Residual blocks of four operators, named as an exporter names a network's layers."""
    lines, names = [], []
    for i in range(count):
        lines += [f"a{i} = MatMul(x{i}, w)", f"b{i} = Tanh(a{i})", f"c{i} = MatMul(b{i}, w)"]
        lines.append(f"x{i + 1} = Add(c{i}, x{i})")
        block = f"{scope}/stage.{i // 50}/block.{i}"
        names += [f"{block}/{part}" for part in ("up/MatMul", "up/Tanh", "down/MatMul", "Add")]
    graph = f"(float[128,128] x0) => (float[128,128] x{count}) {{ {' '.join(lines)} }}"
    model = onnx.load(onnx_model(graph, str(path), w=np.eye(128, dtype=np.float32) / 64))
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    onnx.save(model, path)
    return path


def model_for_two_engines():
    """Only ONNX Runtime has Det, and only OpenVINO its own Swish."""
    graph = "(float[4,2,2] x) => (float[4] y) { a = Neg(x) d = Det(a) y = made.up.Swish(d) }"
    model = onnx.load(onnx_model(graph))
    model.graph.node[-1].domain = model.opset_import[1].domain = "org.openvinotoolkit"
    model.graph.value_info.append(
        onnx.helper.make_tensor_value_info("d", onnx.TensorProto.FLOAT, [4])
    )
    onnx.save(model, "model.onnx")
    return "model.onnx"


def identity(element="f32", shape="2,3"):
    tensor = ONNX_TYPES[element] + (f"[{shape}]" if shape else "")
    return onnx_model(f"({tensor} x) => ({tensor} y) {{ y = Identity(x) }}")


def difference():
    """Order matters to it: d = a - b and s = a + b."""
    return onnx_model(
        "(float[2] a, float[2] b) => (float[2] d, float[2] s) { d = Sub(a, b) s = Add(a, b) }"
    )


def save(writer, name="model.tflite"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(writer.serialize(b"CIR0" if str(name).endswith("circle") else b"TFL3"))
    return name


def add_scaling_graph(writer, factor, shape=(1, 2), signature=""):
    x = writer.tensor(shape, name="x")
    inputs = [x, writer.constant(np.array([factor], np.float32))]
    y = writer.operator("MUL", inputs, writer.tensor(shape, name="y"), "MulOptions")
    writer.end_graph([x], [y], signature)


def scaling(factor=2, shape=(1, 2), name="model.tflite"):
    writer = TfliteWriter()
    add_scaling_graph(writer, factor, shape)
    return save(writer, name)


def subtraction(name="model.tflite"):
    """Its inputs are in neither alphabetical nor tensor order."""
    writer = TfliteWriter()
    a, z = writer.tensor([1, 2], name="a"), writer.tensor([1, 2], name="z")
    y = writer.operator("SUB", [z, a], writer.tensor([1, 2], name="y"), "SubOptions")
    writer.end_graph([z, a], [y], "serving_default")
    return save(writer, name)


def one_operator(operator, name="model.tflite"):
    writer = TfliteWriter()
    x = writer.tensor([1, 2], name="x")
    writer.end_graph([x], [writer.operator(operator, [x], writer.tensor([1, 2], name="y"))])
    return save(writer, name)


# (2x - x) * 3, with the models listed out of running order.
CONNECTED = {
    "models": ["triple.tflite", "subtract.tflite", "double.circle"],
    "model-types": ["tflite", "tflite", "circle"],
    "pkg-inputs": ["2:0:0", "1:0:1"],
    "pkg-outputs": ["0:0:0"],
    "model-connect": [{"from": "2:0:0", "to": ["1:0:0"]}, {"from": "1:0:0", "to": ["0:0:0"]}],
}


def package(minor=3, config=None, **fields):
    scaling(3, name="package/triple.tflite")
    scaling(2, name="package/double.circle")
    subtraction("package/subtract.tflite")
    manifest = {"major-version": "1", "minor-version": str(minor), "patch-version": "0"}
    manifest |= (
        CONNECTED if minor == 3 else {"models": ["triple.tflite"], "model-types": ["tflite"]}
    )
    Path("package/metadata/tc").mkdir(parents=True, exist_ok=True)
    if config is not None:
        manifest["configs"] = ["config.cfg"]
        Path("package/metadata/config.cfg").write_bytes(config)
    Path("package/metadata/MANIFEST").write_text(json.dumps(manifest | fields, indent=1))
    return "package"
