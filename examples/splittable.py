"""Two ONNX models that no single backend runs as fast as a plan can."""

import numpy as np
import onnx
from onnx import helper

from examples.layers import OnnxLayers, seeded_weights


def finish(layers: OnnxLayers, input_shape: list[int], output_shape: list[int]) -> bytes:
    f32 = onnx.TensorProto.FLOAT
    graph = helper.make_graph(
        layers.nodes,
        "main",
        [helper.make_tensor_value_info("x", f32, input_shape)],
        [helper.make_tensor_value_info(layers.nodes[-1].output[0], f32, output_shape)],
        layers.weights,
    )
    model = helper.make_model_gen_version(
        graph, producer_name="nnlap examples", opset_imports=[helper.make_opsetid("", 17)]
    )
    return bytes(model.SerializeToString())


def two_halves() -> bytes:
    """OpenVINO has the quicker local response normalisation, and ONNX Runtime the quicker sine."""
    random = np.random.default_rng(1)
    layers = OnnxLayers()
    channels = 16
    x = "x"
    for activation, attributes, count in [("LRN", {"size": 5}, 4), ("Sin", {}, 12)]:
        for _ in range(count):
            weights = seeded_weights(random, 1, 1, channels, channels).transpose(3, 2, 0, 1)
            x = layers.node("Conv", [x, layers.constant(weights * np.float32(0.7))])
            x = layers.node(activation, [x], "", **attributes)
    shape = [1, channels, 64, 64]
    return finish(layers, shape, shape)


def two_towers() -> bytes:
    """Each layer of its two branches is too small to gain from a second thread."""
    random = np.random.default_rng(2)
    layers = OnnxLayers()
    width = 64
    towers = []
    for _ in range(2):
        x = "x"
        for _ in range(120):
            weights = seeded_weights(random, width, width) * np.float32(0.7)
            x = layers.node("Tanh", [layers.node("MatMul", [x, layers.constant(weights)])])
        towers.append(x)
    layers.node("Add", towers)
    return finish(layers, [8, width], [8, width])
