"""A .tflite model as a Graph."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from . import tflite_running as tflite
from . import tflite_tools
from .graph import Array, Graph, Operator, Quantization, Recipe, Role, Runner, Weights

# By type: the role, and the axes of the weights for the output's and the input's channels.
WEIGHTED = {
    "CONV_2D": (Role.CONVOLUTION, 0, 3),
    "DEPTHWISE_CONV_2D": (Role.DEPTHWISE, 3, None),
    "FULLY_CONNECTED": (Role.MATRIX, 0, 1),
    "TRANSPOSE_CONV": (Role.CONVOLUTION, 0, None),
}
ARITHMETIC = {"ADD", "AVERAGE_POOL_2D", "HARD_SWISH", "LOGISTIC", "MEAN", "MUL", "RELU", "SUB"}
ARITHMETIC |= {"TANH"}
MOVEMENT = {"CONCATENATION", "MAX_POOL_2D", "PAD", "RESHAPE", "RESIZE_BILINEAR", "SLICE", "SPLIT"}
MOVEMENT |= {"RESIZE_NEAREST_NEIGHBOR", "SPACE_TO_DEPTH", "STRIDED_SLICE", "TRANSPOSE"}
NARROW = {getattr(schema.TensorType, name) for name in ("INT4", "INT8", "UINT8", "FLOAT16")}
CEILINGS = {
    schema.ActivationFunctionType.NONE: math.inf,
    schema.ActivationFunctionType.RELU: math.inf,
    schema.ActivationFunctionType.RELU6: 6.0,
}


class TfliteGraph(Graph):
    recipes = tflite_tools.RECIPES

    def __init__(self, path: Path, subgraph: int) -> None:
        self.model = tflite.read(path)
        self.subgraph = subgraph
        self.main = main = self.model.subgraphs[subgraph]
        self.names = names = [tflite.name_of(tensor) for tensor in main.tensors]
        self.indices = {name: index for index, name in enumerate(names)}
        self.narrow_weights = sum(
            math.prod(tensor.shape or [])
            for tensor in main.tensors
            if tensor.type in NARROW and tflite.is_constant(self.model, tensor)
        )
        read = [*main.outputs, *(i for op in main.operators or [] for i in op.inputs if i >= 0)]
        super().__init__(
            [self.read_operator(index, op) for index, op in enumerate(main.operators or [])],
            [names[index] for index in main.inputs],
            [names[index] for index in main.outputs],
            Counter(names[index] for index in read),
        )

    def floats(self, indices: Sequence[int], constant: bool) -> tuple[str, ...]:
        return tuple(
            self.names[index]
            for index in indices
            if index >= 0
            and (tensor := self.main.tensors[index]).type == schema.TensorType.FLOAT32
            and tensor.sparsity is None
            and tflite.is_constant(self.model, tensor) == constant
        )

    def read_operator(self, index: int, op: Any) -> Operator:
        kind = tflite.type_of(self.model, op)
        inputs, outputs = self.floats(op.inputs, False), self.floats(op.outputs, False)
        role, weights = Role.OTHER, None
        if kind in WEIGHTED and len(inputs) == 1 and outputs:
            if filters := self.floats(op.inputs[1:2], True):
                role, output_axis, input_axis = WEIGHTED[kind]
                bias = next(iter(self.floats(op.inputs[2:], True)), None)
                weights = Weights(filters[0], bias, output_axis, input_axis)
        elif inputs and outputs and kind in ARITHMETIC | MOVEMENT:
            role = Role.ARITHMETIC if kind in ARITHMETIC else Role.MOVEMENT
        ceiling = CEILINGS.get(getattr(op.builtinOptions, "fusedActivationFunction", 0))
        keeps = kind in ("AVERAGE_POOL_2D", "MAX_POOL_2D") and ceiling == math.inf
        if kind == "PAD" and outputs and inputs:
            before, after = (self.main.tensors[i].shape for i in (op.inputs[0], op.outputs[0]))
            keeps = bool(before) and bool(after) and before[-1] == after[-1]
        name = self.names[op.outputs[0]] if op.outputs else kind
        return Operator(index, name, kind, role, inputs, outputs, weights, ceiling, keeps)

    def constant(self, name: str) -> Array:
        tensor = self.main.tensors[self.indices[name]]
        return np.frombuffer(self.model.buffers[tensor.buffer].data, "<f4").reshape(tensor.shape)

    def channel_axis(self, tensor: str) -> int:
        return -1

    def with_constants(self, quantization: Quantization) -> tflite.Model:
        model = tflite.editable(self.model, self.subgraph)
        tensors = model.subgraphs[self.subgraph].tensors
        for name, values in quantization.constants.items():
            tflite.set_constant(model, tensors[self.indices[name]], values)
        tflite.empty_unused_buffers(model)
        return model

    def simulate(self, quantization: Quantization, watched: Sequence[str]) -> Runner:
        model = self.with_constants(quantization)
        self.add_rounding(model, quantization)
        return tflite.runner(model, self.subgraph, [self.indices[name] for name in watched])

    def add_rounding(self, model: tflite.Model, quantization: Quantization) -> None:
        graph, placement = model.subgraphs[self.subgraph], quantization.placement
        code = schema.OperatorCodeT()
        code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.FAKE_QUANT
        model.operatorCodes.append(code)

        def twin_of(index: int) -> int:
            twin = schema.TensorT()
            vars(twin).update(vars(graph.tensors[index]))
            graph.tensors.append(twin)
            return len(graph.tensors) - 1

        def rounding(name: str, source: int, target: int) -> Any:
            op, options = schema.OperatorT(), schema.FakeQuantOptionsT()
            options.min, options.max = quantization.ranges[name]
            options.numBits = 8
            op.opcodeIndex, op.inputs, op.outputs = len(model.operatorCodes) - 1, [source], [target]
            op.builtinOptionsType = schema.BuiltinOptions.FakeQuantOptions
            op.builtinOptions = options
            return op

        quantised = {op.index for op in placement.operators}
        operators = []
        for position, op in enumerate(graph.operators):
            after = []
            if position in quantised:
                op.inputs, op.outputs = list(op.inputs), list(op.outputs)
                for slot, index in enumerate(op.inputs):
                    if index >= 0 and (name := self.names[index]) in placement.at_entry:
                        op.inputs[slot] = twin_of(index)
                        operators.append(rounding(name, index, op.inputs[slot]))
                for slot, index in enumerate(op.outputs):
                    if (name := self.names[index]) in placement.at_source:
                        op.outputs[slot] = twin_of(index)
                        after.append(rounding(name, op.outputs[slot], index))
            operators += [op, *after]
        graph.operators = operators

    def watch_variant(self, path: Path, watched: Sequence[str]) -> Runner:
        """The tool adds its tensors after the model's own, so those keep their indices."""
        indices = [self.indices[name] for name in watched]
        return tflite.runner(tflite.read(path), self.subgraph, indices)

    def write(self, recipe: Recipe, quantization: Quantization, path: Path) -> list[str]:
        model = self.with_constants(quantization)
        return tflite_tools.write(model, self.subgraph, recipe, quantization, path)
