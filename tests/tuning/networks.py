"""One small convolutional network in both formats, with the flaws that trained ones have."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from examples.tflite_writer import TfliteWriter
from tests.support import models

SIDE, WIDTH, CLASSES = 8, 16, 32


@dataclass
class Network:
    """A 1x1 convolution, a depthwise one and another 1x1, each with a ReLU; then a dense layer."""

    uneven: bool = False  # One channel after the first convolution is far louder than the rest.
    withered: bool = False  # A filter is almost zero, and its bias is all that it gives.
    fragile: bool = False  # The dense layer's weights have outliers that never meet a signal.

    def weights(self):
        """Output channels come first, and input channels last."""
        random = np.random.default_rng(0)
        shapes = [(WIDTH, 1, 1, 3), (WIDTH, 3, 3, 1), (WIDTH, 1, 1, WIDTH)]
        shapes.append((CLASSES, SIDE * SIDE * WIDTH))
        w = [random.normal(0, np.prod(s[1:]) ** -0.5, s).astype(np.float32) for s in shapes]
        b = [random.uniform(0.1, 0.3, s[0]).astype(np.float32) for s in shapes]
        if self.uneven:
            w[0][1:] /= 50
            b[0][1:] /= 50
            w[1][1:] *= 50
        if self.withered:
            w[1][3] *= 1e-12
            b[1][3] = 3
        if self.fragile:
            b[2][[0, -1]] = -100
            w[3][:, 0] = 12
        return w, b

    def write(self, form):
        return Path({"onnx": self.as_onnx, "tflite": self.as_tflite}[form]()).absolute()

    def as_onnx(self):
        w, b = self.weights()
        weights = {f"w{i}": np.moveaxis(w[i], 3, 1) if i < 3 else w[i] for i in range(4)}
        weights |= {f"b{i}": b[i] for i in range(4)}
        return models.onnx_model(
            f"""(float[n,{SIDE},{SIDE},3] x) => (float[n,{CLASSES}] y) {{
              planes = Transpose<perm=[0,3,1,2]>(x)
              c0 = Conv(planes, w0, b0)  r0 = Relu(c0)
              c1 = Conv<group={WIDTH}, pads=[1,1,1,1]>(r0, w1, b1)  r1 = Relu(c1)
              c2 = Conv(r1, w2, b2)  r2 = Relu(c2)
              flat = Flatten(r2)
              y = Gemm<transB=1>(flat, w3, b3)
            }}""",
            **weights,
        )

    def as_tflite(self):
        """As converters write them: f16 weights, a ReLU of its own, and no signature."""
        w, b = self.weights()
        w[1] = w[1].transpose(3, 1, 2, 0)
        writer = TfliteWriter()
        x = value = writer.tensor([-1, SIDE, SIDE, 3], name="x")
        planes = [-1, SIDE, SIDE, WIDTH]
        for i, kind in enumerate(["CONV_2D", "DEPTHWISE_CONV_2D", "CONV_2D"]):
            if i == 1:
                filters, options = writer.constant(w[i]), "DepthwiseConv2DOptions"
            else:
                halves, options = writer.constant(w[i].astype(np.float16)), "Conv2DOptions"
                filters = writer.operator("DEQUANTIZE", [halves], writer.tensor(w[i].shape))
            fields = {"strideH": 1, "strideW": 1, "padding": schema.Padding.SAME}
            fields |= {"depthMultiplier": 1} if i == 1 else {}
            operands = [value, filters, writer.constant(b[i])]
            value = writer.operator(kind, operands, writer.tensor(planes), options, **fields)
            value = writer.operator("RELU", [value], writer.tensor(planes))
        flat = writer.tensor([-1, SIDE * SIDE * WIDTH])
        shape = writer.constant(np.int32([-1, SIDE * SIDE * WIDTH]))
        operands = [writer.operator("RESHAPE", [value, shape], flat)]
        operands += [writer.constant(w[3]), writer.constant(b[3])]
        y = writer.tensor([-1, CLASSES], name="y")
        writer.end_graph(
            [x], [writer.operator("FULLY_CONNECTED", operands, y, "FullyConnectedOptions")]
        )
        return models.save(writer)


def pictures(count, seed):
    values = np.random.default_rng(seed).uniform(-1, 1, (count, 1, SIDE, SIDE, 3))
    return [[picture] for picture in values.astype(np.float32)]
