"""The forms that other exporters give a decoder, each made from the example's."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from examples.language.as_onnx import CACHE_PARTS, GroupedGraph, PlainGraph

port = helper.make_tensor_value_info


def dimensions(value):
    return value.type.tensor_type.shape.dim


def change_type(graph, value, element_type):
    """The port gets this type, and a cast keeps the graph as it was."""
    tensor, inner = value.type.tensor_type, f"{value.name}/inner"
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [inner if name == value.name else name for name in names]
    if value in graph.input:
        graph.node.insert(0, helper.make_node("Cast", [value.name], [inner], to=tensor.elem_type))
    else:
        graph.node.append(helper.make_node("Cast", [inner], [value.name], to=element_type))
    tensor.elem_type = element_type


class OneTokenGraph(PlainGraph):
    """Optimum's decoder_with_past_model.onnx."""

    def inputs(self):
        inputs = super().inputs()
        for value in inputs:
            if value.name in ("input_ids", "position_ids"):
                dimensions(value)[1].dim_value = 1
        return inputs


class StackedGraph(PlainGraph):
    """ONNX Runtime's GPT-2: keys and values in one tensor, i32 tokens and a mask of floats."""

    def cached(self, index, part, new):
        past = self.node("Gather", f"past_{index}", self.constant(CACHE_PARTS.index(part)))
        whole = self.node("Concat", past, new, axis=2)
        self.node("Unsqueeze", whole, self.constant([0]), output=f"{part}_{index}")
        if part == "value":
            self.node("Concat", f"key_{index}", f"value_{index}", axis=0, output=f"present_{index}")
        return whole

    def cache_ports(self, prefix, length):
        shape = [2, "batch_size", self.model.cache_heads, length, self.model.head_size]
        names = (f"{prefix.split('_')[0]}_{index}" for index in range(len(self.model.layers)))
        return [port(name, TensorProto.FLOAT, shape) for name in names]

    def build(self):
        graph = super().build()
        for value in graph.input[:3]:
            is_mask = value.name == "attention_mask"
            change_type(graph, value, TensorProto.FLOAT if is_mask else TensorProto.INT32)
        return graph


class LastRowGraph(PlainGraph):
    """It scores only the rows that are asked for, and takes its positions in two parts."""

    token_inputs = ("input_ids", "attention_mask", "token_type_ids")

    def add_layers(self):
        self.node("Add", "token_type_ids", "cache_position", output="position_ids")
        start = self.node("Unsqueeze", self.node("Neg", "num_logits_to_keep"), self.constant([0]))
        ends, axes = self.constant([2**62]), self.constant([1])
        # Only the first of the rows, so that asking for more would show.
        rows = self.node("Slice", super().add_layers(), start, ends, axes)
        return self.node("Gather", rows, self.constant([0]), axis=1)

    def inputs(self):
        return [
            *super().inputs(),
            port("cache_position", TensorProto.INT64, ["sequence_length"]),
            port("num_logits_to_keep", TensorProto.INT64, []),
        ]

    def outputs(self):
        logits, *presents = super().outputs()
        dimensions(logits)[1].dim_value = 1
        return [logits, *presents]


class RecurrentGraph(PlainGraph):
    """A hybrid, with a state of fixed size beside its cache. This one counts the positions."""

    token_inputs = ("input_ids", "attention_mask")

    def add_layers(self):
        ones = self.node("Expand", self.constant(np.float32(1)), self.node("Shape", "input_ids"))
        before = self.node("CumSum", ones, self.constant(1), exclusive=1)
        state = self.node("Squeeze", "past.0.recurrent", self.constant([2]))
        positions = self.node("Add", state, before)
        self.node("Cast", positions, to=TensorProto.INT64, output="position_ids")
        count = self.node("ReduceSum", ones)
        self.node("Add", "past.0.recurrent", count, output="present.0.recurrent")
        return super().add_layers()

    def cache_ports(self, prefix, length):
        name = f"{prefix.split('_')[0]}.0.recurrent"
        state = port(name, TensorProto.FLOAT, ["batch_size", 1, 1])
        return [*super().cache_ports(prefix, length), state]


class FreeHeadSize:
    """As GenAI's builder leaves it."""

    def cache_ports(self, prefix, length):
        ports = super().cache_ports(prefix, length)
        for value in ports:
            dimensions(value)[3].dim_param = "kv_cache_dim"
        return ports


class BuilderGraph(FreeHeadSize, GroupedGraph):
    pass


class UngroupedBuilderGraph(FreeHeadSize, PlainGraph):
    """Where the builder has no GroupQueryAttention, only the new keys' shape tells a head's."""

    def build(self):
        graph = super().build()
        shape = ["batch_size", self.model.cache_heads, "sequence_length", self.model.head_size]
        joins = (node for node in graph.node if node.op_type == "Concat")
        graph.value_info.extend(port(node.input[1], TensorProto.FLOAT, shape) for node in joins)
        return graph


class MeasuringGraph(GroupedGraph):
    """It goes by the cache's shape, which therefore must have no room to spare."""

    def mask_length(self):
        past = self.node("Gather", self.node("Shape", "past_key_values.0.key"), self.constant(2))
        new = self.node("Gather", self.node("Shape", "input_ids"), self.constant(1))
        return self.node("Add", past, new)


class OperandsGraph(GroupedGraph):
    """It takes GroupQueryAttention's own operands, and no mask."""

    token_inputs = ("input_ids",)

    def prepare_attention(self):
        self.shared = ["seqlens_k", "total", *map(self.constant, self.model.rotations())]

    def inputs(self):
        last = port("seqlens_k", TensorProto.INT32, ["batch_size"])
        return [*super().inputs(), last, port("total", TensorProto.INT32, [])]


class HalfGraph(PlainGraph):
    """Its cache and its logits are f16."""

    def build(self):
        graph = super().build()
        for value in [*graph.input[3:], *graph.output]:
            change_type(graph, value, TensorProto.FLOAT16)
        return graph


def edited(path, edit):
    model = onnx.load(path)
    edit(model.graph)
    onnx.save(model, path)
    return path
