"""An ONNX model as a Graph."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from . import onnx_tools
from .graph import Array, Form, Graph, Operator, Quantization, Recipe, Role, Runner, Weights
from .onnx_lossless import PER_CHANNEL_OPSET, opset_of
from .onnx_running import Level, runner

ARITHMETIC = {"Add", "AveragePool", "GlobalAveragePool", "LeakyRelu", "Mul", "Sigmoid"}
MOVEMENT = {"Concat", "Flatten", "Gather", "MaxPool", "Reshape", "Resize", "Slice", "Split"}
MOVEMENT |= {"Squeeze", "Transpose", "Unsqueeze"}
NARROW = {TensorProto.INT4, TensorProto.UINT4, TensorProto.INT8, TensorProto.UINT8}
NARROW |= {TensorProto.FLOAT16, TensorProto.BFLOAT16}
# A larger weight is fed to a simulation and not built into it, which would copy it each time.
MOST_BUILT_IN = 100_000


def names_read(graph: onnx.GraphProto) -> Iterator[str]:
    yield from (port.name for port in graph.output)
    for node in graph.node:
        yield from node.input
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from names_read(attribute.g)


def attributes_of(node: onnx.NodeProto) -> dict[str, object]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


class OnnxGraph(Graph):
    def __init__(self, path: Path, inputs: Sequence[str]) -> None:
        self.model = onnx.load_from_string(path.read_bytes())
        graph = self.model.graph
        self.initializers = {t.name: t for t in graph.initializer if t.name not in inputs}
        self.arrays: dict[str, Array] = {}
        self.floats = {
            value.name
            for value in [*graph.input, *graph.value_info, *graph.output]
            if value.type.tensor_type.elem_type == TensorProto.FLOAT
        } - self.initializers.keys()
        self.uses = Counter(names_read(graph))
        outputs = [port.name for port in graph.output]
        super().__init__(self.read_operators(), list(inputs), outputs, self.uses)
        self.narrow_weights = sum(
            math.prod(tensor.dims) for tensor in graph.initializer if tensor.data_type in NARROW
        )
        self.recipes = [recipe for recipe in onnx_tools.RECIPES if self.admits(recipe)]
        if not any(recipe.integer_outputs for recipe in self.recipes):
            self.recipes = [for_every_engine(recipe) for recipe in self.recipes]

    def admits(self, recipe: Recipe) -> bool:
        if recipe.form is Form.STATIC and opset_of(self.model) < PER_CHANNEL_OPSET:
            return False
        # The two static placements differ only around convolutions.
        return not recipe.integer_outputs or any(op.type == "Conv" for op in self.operators)

    def read_operators(self) -> list[Operator]:
        operators: dict[int, Operator] = {}
        producers: dict[str, int] = {}
        for index, node in enumerate(self.model.graph.node):
            source = operators.get(producers.get(node.input[0], -1)) if node.input else None
            ceiling = self.ceiling_of(node)
            fuses = source and (source.weights or source.type == "Add")
            if source and fuses and ceiling and self.uses[node.input[0]] == 1:
                op = dataclasses.replace(source, outputs=(node.output[0],), ceiling=ceiling)
            else:
                op = self.read_operator(index, node)
            operators[op.index] = op
            if op.index == index:
                producers |= dict.fromkeys(op.outputs, index)
        return list(operators.values())

    def ceiling_of(self, node: onnx.NodeProto) -> float | None:
        """If it is a ReLU, with a ceiling or without."""
        if node.op_type == "Relu":
            return math.inf
        bounds = node.input[1:]
        if node.op_type == "Clip" and len(bounds) == 2 and set(bounds) <= self.initializers.keys():
            low, high = (float(self.constant(name).item()) for name in bounds)
            return high if low == 0 else None
        return None

    def read_operator(self, index: int, node: onnx.NodeProto) -> Operator:
        inputs = tuple(name for name in node.input if name in self.floats)
        outputs = tuple(name for name in node.output if name in self.floats)
        role, weights = Role.OTHER, None
        if node.domain in ("", "ai.onnx") and inputs and outputs and inputs[0] == node.input[0]:
            role, weights = self.classify(node, inputs)
        kind = f"{node.domain}:{node.op_type}" if node.domain else node.op_type
        keeps = role is not Role.OTHER and kind in ("MaxPool", "AveragePool", "GlobalAveragePool")
        return Operator(
            index, node.name, kind, role, inputs, outputs, weights, keeps_channels=keeps
        )

    def classify(
        self, node: onnx.NodeProto, inputs: tuple[str, ...]
    ) -> tuple[Role, Weights | None]:
        kind = node.op_type
        if kind in ARITHMETIC or kind == "Concat":
            if len(inputs) != len(node.input):
                return Role.OTHER, None
            return (Role.MOVEMENT if kind == "Concat" else Role.ARITHMETIC), None
        if kind in MOVEMENT and len(inputs) == 1:
            return Role.MOVEMENT, None
        if kind == "LSTM" and set(node.input[1:3]) <= self.initializers.keys():
            return Role.RECURRENT, Weights(node.input[1], None, 1, None)
        constants = [name for name in node.input[1:] if name]
        if kind not in ("Conv", "Gemm", "MatMul") or not set(constants) <= self.initializers.keys():
            return Role.OTHER, None
        name, bias = constants[0], next(iter(constants[1:]), None)
        shape = self.initializers[name].dims
        attributes = attributes_of(node)
        if kind == "Conv":
            if attributes.get("group", 1) == 1:
                return Role.CONVOLUTION, Weights(name, bias, 0, 1)
            role = Role.DEPTHWISE if attributes["group"] == shape[0] and shape[1] == 1 else None
            return role or Role.CONVOLUTION, Weights(name, bias, 0, None)
        axis = 0 if attributes.get("transB") else 1
        is_plain = all(attributes.get(key, 1) == 1 for key in ("alpha", "beta"))
        if len(shape) != 2 or not is_plain or attributes.get("transA"):
            return Role.OTHER, None
        if bias and list(self.initializers[bias].dims) != [shape[axis]]:
            return Role.OTHER, None
        return Role.MATRIX, Weights(name, bias, axis, 1 - axis)

    def constant(self, name: str) -> Array:
        if name not in self.arrays:
            self.arrays[name] = numpy_helper.to_array(self.initializers[name])
        return self.arrays[name]

    def channel_axis(self, tensor: str) -> int:
        neighbours = [*self.consumers[tensor], self.producers.get(tensor)]
        weighted = next((op for op in neighbours if op and op.weights), None)
        return -1 if weighted and weighted.role is Role.MATRIX else 1

    def simulate(self, quantization: Quantization, watched: Sequence[str]) -> Runner:
        source = self.model.graph
        model = onnx.ModelProto(
            ir_version=self.model.ir_version,
            opset_import=self.model.opset_import,
            functions=self.model.functions,
        )
        graph = model.graph
        graph.name = source.name
        graph.input.extend(source.input)
        graph.sparse_initializer.extend(source.sparse_initializer)
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in watched)
        fed = {}
        for name, tensor in self.initializers.items():
            changed = quantization.constants.get(name)
            if math.prod(tensor.dims) > MOST_BUILT_IN:
                fed[name] = self.constant(name) if changed is None else changed
                if all(port.name != name for port in source.input):
                    port = helper.make_tensor_value_info(name, tensor.data_type, tensor.dims)
                    graph.input.append(port)
            elif changed is None:
                graph.initializer.append(tensor)
            else:
                graph.initializer.append(numpy_helper.from_array(changed, name))
        graph.node.extend(source.node)
        add_rounding(graph, quantization)
        return runner(model, self.inputs, fed)

    def watch_variant(self, path: Path, watched: Sequence[str]) -> Runner:
        model = onnx.load_from_string(path.read_bytes())
        graph = model.graph
        present = {name for node in graph.node for name in node.output}
        del graph.output[:]
        for index, name in enumerate(watched):
            rounded = name + onnx_tools.ROUNDED_SUFFIX
            seen = rounded if rounded in present else name
            cast = f"nnlap/watched/{index}"
            graph.node.append(helper.make_node("Cast", [seen], [cast], to=TensorProto.FLOAT))
            graph.output.append(onnx.ValueInfoProto(name=cast))
        return runner(model, self.inputs, level=Level.ORT_ENABLE_EXTENDED)

    def write(self, recipe: Recipe, quantization: Quantization, path: Path) -> list[str]:
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        for tensor in model.graph.initializer:
            if (changed := quantization.constants.get(tensor.name)) is not None:
                tensor.CopyFrom(numpy_helper.from_array(changed, tensor.name))
        return onnx_tools.write(model, recipe, quantization, path)


def add_rounding(graph: onnx.GraphProto, quantization: Quantization) -> None:
    """ONNX Runtime sorts the nodes, so the new ones can go last."""

    def round_into(tensor: str, source: str, target: str) -> None:
        low, high = quantization.ranges[tensor]
        step = (high - low) / 255
        scale, zero, stored = (f"{tensor}/nnlap/{part}" for part in ("scale", "zero", "stored"))
        graph.initializer.append(numpy_helper.from_array(np.array(step, np.float32), scale))
        graph.initializer.append(numpy_helper.from_array(np.array(round(-low / step), "u1"), zero))
        graph.node.append(helper.make_node("QuantizeLinear", [source, scale, zero], [stored]))
        graph.node.append(helper.make_node("DequantizeLinear", [stored, scale, zero], [target]))

    placement = quantization.placement
    for node in list(graph.node) if placement.at_source else []:
        for slot, tensor in enumerate(node.output):
            if tensor in placement.at_source:
                node.output[slot] = f"{tensor}/nnlap/exact"
                round_into(tensor, node.output[slot], tensor)
    for tensor in placement.at_entry:
        round_into(tensor, tensor, f"{tensor}/nnlap/rounded")
    for op in placement.operators:
        operands = graph.node[op.index].input
        operands[:] = [f"{t}/nnlap/rounded" if t in placement.at_entry else t for t in operands]


def for_every_engine(recipe: Recipe) -> Recipe:
    """Where there is only one static placement, it serves ONNX Runtime too."""
    if recipe.form is not Form.STATIC:
        return recipe
    return dataclasses.replace(recipe, words="static int8", engines=("ort", "openvino"))
