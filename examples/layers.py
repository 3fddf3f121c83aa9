"""The few layers that the example networks need, in either format.

Both take their input channels last, and weights as height x width x inputs x outputs.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from examples.tflite_writer import TfliteWriter

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Features:
    """A square image of one batch."""

    tensor: Any
    size: int
    channels: int

    @property
    def shape(self) -> list[int]:
        return [1, self.size, self.size, self.channels]


def seeded_weights(random: np.random.Generator, *shape: int) -> Floats:
    """Scaled so that activations keep their size through a rectifier."""
    fan_in = np.prod(shape[:-1])
    return np.asarray(random.standard_normal(shape) * np.sqrt(2 / fan_in), np.float32)


class Layers(ABC):
    @abstractmethod
    def image(self, size: int, channels: int) -> Features: ...

    @abstractmethod
    def convolve(self, x: Features, weights: Floats, stride: int = 1) -> Features:
        """Padded to keep the size, then rectified. Weights of one input channel are depthwise."""

    @abstractmethod
    def concatenate(self, branches: Sequence[Features]) -> Features: ...

    @abstractmethod
    def classify(self, x: Features, weights: Floats) -> bytes:
        """Ends the network with a mean, a dense layer and a softmax, and returns its file."""


class TfliteLayers(Layers):
    def __init__(self) -> None:
        self.writer = TfliteWriter()

    def features(self, size: int, channels: int, name: str = "") -> Features:
        return Features(self.writer.tensor([1, size, size, channels], name=name), size, channels)

    def image(self, size: int, channels: int) -> Features:
        self.input = self.features(size, channels, "image")
        return self.input

    def convolve(self, x: Features, weights: Floats, stride: int = 1) -> Features:
        writer = self.writer
        y = self.features(x.size // stride, weights.shape[3])
        bias = writer.constant(np.zeros(y.channels, np.float32))
        options = {
            "padding": schema.Padding.SAME,
            "strideW": stride,
            "strideH": stride,
            "fusedActivationFunction": schema.ActivationFunctionType.RELU,
        }
        if weights.shape[2] == x.channels:
            name, kind, kernel = "CONV_2D", "Conv2DOptions", weights.transpose(3, 0, 1, 2)
        else:
            name, kind = "DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions"
            kernel = weights.transpose(2, 0, 1, 3)
            options["depthMultiplier"] = 1
        writer.operator(name, [x.tensor, writer.constant(kernel), bias], y.tensor, kind, **options)
        return y

    def concatenate(self, branches: Sequence[Features]) -> Features:
        y = self.features(branches[0].size, sum(branch.channels for branch in branches))
        inputs = [branch.tensor for branch in branches]
        self.writer.operator("CONCATENATION", inputs, y.tensor, "ConcatenationOptions", axis=3)
        return y

    def classify(self, x: Features, weights: Floats) -> bytes:
        writer = self.writer
        classes = weights.shape[1]
        axes = writer.constant(np.array([1, 2], np.int32))
        mean = writer.tensor([1, x.channels])
        writer.operator("MEAN", [x.tensor, axes], mean, "ReducerOptions")
        dense = [mean, writer.constant(weights.T), writer.constant(np.zeros(classes, np.float32))]
        logits = writer.tensor([1, classes])
        writer.operator("FULLY_CONNECTED", dense, logits, "FullyConnectedOptions")
        scores = writer.tensor([1, classes], name="scores")
        writer.operator("SOFTMAX", [logits], scores, "SoftmaxOptions", beta=1.0)
        writer.end_graph([self.input.tensor], [scores])
        return writer.serialize()


class OnnxLayers(Layers):
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def node(self, kind: str, inputs: Sequence[str], name: str = "", **attributes: Any) -> str:
        name = name or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def constant(self, value: Floats) -> str:
        self.weights.append(numpy_helper.from_array(value, f"weights_{len(self.weights)}"))
        return self.weights[-1].name

    def image(self, size: int, channels: int) -> Features:
        self.input = Features("image", size, channels)
        return Features(self.node("Transpose", ["image"], perm=[0, 3, 1, 2]), size, channels)

    def convolve(self, x: Features, weights: Floats, stride: int = 1) -> Features:
        # As .tflite pads: any odd pixel goes after.
        padding = [max(taps - stride, 0) for taps in weights.shape[:2]]
        y = self.node(
            "Conv",
            [x.tensor, self.constant(weights.transpose(3, 2, 0, 1))],
            strides=[stride] * 2,
            pads=[total // 2 for total in padding] + [total - total // 2 for total in padding],
            group=x.channels // weights.shape[2],
        )
        return Features(self.node("Relu", [y]), x.size // stride, weights.shape[3])

    def concatenate(self, branches: Sequence[Features]) -> Features:
        y = self.node("Concat", [branch.tensor for branch in branches], axis=1)
        return Features(y, branches[0].size, sum(branch.channels for branch in branches))

    def classify(self, x: Features, weights: Floats) -> bytes:
        mean = self.node("Flatten", [self.node("GlobalAveragePool", [x.tensor])])
        self.node("Softmax", [self.node("Gemm", [mean, self.constant(weights)])], "scores")
        f32 = onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            self.nodes,
            "main",
            [helper.make_tensor_value_info("image", f32, self.input.shape)],
            [helper.make_tensor_value_info("scores", f32, [1, weights.shape[1]])],
            self.weights,
        )
        model = helper.make_model_gen_version(
            graph, producer_name="nnlap examples", opset_imports=[helper.make_opsetid("", 17)]
        )
        return bytes(model.SerializeToString())
