"""Writes a Llama as an ONNX decoder, with past and present tensors."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from examples.language.llama import Layer, Llama
from examples.layers import Floats

CONTRIB = "com.microsoft"
BLOCK = 32  # Weights that share a scale.
CACHE_PARTS = ("key", "value")


class PlainGraph:
    """Only ONNX's own operators, as Optimum exports a model: each step lengthens the cache."""

    token_inputs: tuple[str, ...] = ("input_ids", "attention_mask", "position_ids")

    def __init__(self, model: Llama, bits: int | None) -> None:
        self.model = model
        self.bits = bits
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, values: ArrayLike) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def node(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], output, **attributes))
        return output

    def project(self, state: str, weights: Floats) -> str:
        if self.bits is None:
            return self.node("MatMul", state, self.constant(weights.T))
        rows, columns = weights.shape
        blocks = weights.reshape(rows, -1, BLOCK)
        middle = 2 ** (self.bits - 1)
        extremes = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=2, keepdims=True), axis=2)
        scales = np.where(extremes == 0, 1, extremes / -middle).astype(np.float32)
        levels = (np.rint(blocks / scales) + middle).clip(0, 2 * middle - 1).astype(np.uint8)
        if self.bits == 4:
            levels = levels[..., ::2] | levels[..., 1::2] << 4
        packed = self.constant(levels), self.constant(scales.ravel())
        sizes = {"K": columns, "N": rows, "bits": self.bits, "block_size": BLOCK}
        return self.node("MatMulNBits", state, *packed, domain=CONTRIB, accuracy_level=4, **sizes)

    def norm(self, state: str, scale: Floats) -> str:
        mean = self.node("ReduceMean", self.node("Mul", state, state), axes=[-1])
        epsilon = self.constant(np.float32(self.model.epsilon))
        spread = self.node("Sqrt", self.node("Add", mean, epsilon))
        return self.node("Mul", self.node("Div", state, spread), self.constant(scale))

    def mask_length(self) -> str:
        return self.node("Gather", self.node("Shape", "attention_mask"), self.constant(1))

    def prepare_attention(self) -> None:
        self.cos, self.sin = (
            self.node("Gather", self.constant(np.tile(table, 2)), "position_ids")
            for table in self.model.rotations()
        )
        total = self.mask_length()
        new = self.node("Gather", self.node("Shape", "input_ids"), self.constant(1))
        keys = self.node("Range", self.constant(0), total, self.constant(1))
        queries = self.node("Range", self.node("Sub", total, new), total, self.constant(1))
        earlier = self.node(
            "LessOrEqual", keys, self.node("Unsqueeze", queries, self.constant([1]))
        )
        seen = self.node("And", earlier, self.node("Cast", "attention_mask", to=TensorProto.BOOL))
        zero, lowest = (self.constant(np.float32(value)) for value in (0, -1e30))
        self.bias = self.node("Where", seen, zero, lowest)

    def cached(self, index: int, part: str, new: str) -> str:
        past = f"past_key_values.{index}.{part}"
        return self.node("Concat", past, new, axis=2, output=f"present.{index}.{part}")

    def attend(self, index: int, query: str, key: str, value: str) -> str:
        size = self.model.head_size
        groups = self.constant(
            np.arange(self.model.heads) * self.model.cache_heads // self.model.heads
        )

        def by_head(state: str) -> str:
            split = self.node("Reshape", state, self.constant([0, 0, -1, size]))
            return self.node("Transpose", split, perm=[0, 2, 1, 3])

        def rotated(vectors: str) -> str:
            halves = self.constant(np.roll(np.arange(size), size // 2))
            signs = self.constant(np.repeat(np.array([-1, 1], np.float32), size // 2))
            turned = self.node("Mul", self.node("Gather", vectors, halves, axis=3), signs)
            return self.node(
                "Add", self.node("Mul", vectors, self.cos), self.node("Mul", turned, self.sin)
            )

        keys = self.node("Gather", self.cached(index, "key", rotated(by_head(key))), groups, axis=1)
        values = self.node("Gather", self.cached(index, "value", by_head(value)), groups, axis=1)
        scores = self.node(
            "MatMul", rotated(by_head(query)), self.node("Transpose", keys, perm=[0, 1, 3, 2])
        )
        scaled = self.node("Mul", scores, self.constant(np.float32(size**-0.5)))
        shares = self.node("Softmax", self.node("Add", scaled, self.bias), axis=-1)
        mixed = self.node("Transpose", self.node("MatMul", shares, values), perm=[0, 2, 1, 3])
        return self.node("Reshape", mixed, self.constant([0, 0, -1]))

    def add_layer(self, index: int, layer: Layer, state: str) -> str:
        normed = self.norm(state, layer.attention_norm)
        parts = [self.project(normed, each) for each in (layer.query, layer.key, layer.value)]
        state = self.node("Add", state, self.project(self.attend(index, *parts), layer.output))
        normed = self.norm(state, layer.feed_norm)
        gate = self.project(normed, layer.gate)
        opened = self.node("Mul", gate, self.node("Sigmoid", gate))
        inner = self.node("Mul", opened, self.project(normed, layer.up))
        return self.node("Add", state, self.project(inner, layer.down))

    def cache_ports(self, prefix: str, length: str) -> list[onnx.ValueInfoProto]:
        shape = ["batch_size", self.model.cache_heads, length, self.model.head_size]
        return [
            helper.make_tensor_value_info(f"{prefix}.{index}.{part}", TensorProto.FLOAT, shape)  # type: ignore[arg-type]
            for index in range(len(self.model.layers))
            for part in CACHE_PARTS
        ]

    def add_layers(self) -> str:
        """Gives the scores."""
        model = self.model
        self.prepare_attention()
        state = self.node("Gather", self.constant(model.embedding), "input_ids")
        for index, layer in enumerate(model.layers):
            state = self.add_layer(index, layer, state)
        return self.project(self.norm(state, model.final_norm), model.head)

    def inputs(self) -> list[onnx.ValueInfoProto]:
        lengths = {"attention_mask": "total_sequence_length"}
        inputs = [
            helper.make_tensor_value_info(
                name, TensorProto.INT64, ["batch_size", lengths.get(name, "sequence_length")]
            )
            for name in self.token_inputs
        ]
        return [*inputs, *self.cache_ports("past_key_values", "past_sequence_length")]

    def outputs(self) -> list[onnx.ValueInfoProto]:
        logits = helper.make_tensor_value_info(
            "logits", TensorProto.FLOAT, ["batch_size", "sequence_length", self.model.vocabulary]
        )
        return [logits, *self.cache_ports("present", "total_sequence_length")]

    def build(self) -> onnx.GraphProto:
        self.node("Identity", self.add_layers(), output="logits")
        return helper.make_graph(self.nodes, "llama", self.inputs(), self.outputs(), self.constants)


class MergedGraph(PlainGraph):
    """Two exports under an If, sharing their weights, as Optimum merges them. One reads the prompt
    and ignores the cache. The other is traced with one token, and so has no causal mask."""

    def __init__(self, model: Llama, bits: int | None) -> None:
        super().__init__(model, bits)
        self.branch = ""
        self.names: dict[tuple[object, ...], str] = {}

    def constant(self, values: ArrayLike) -> str:
        array = np.asarray(values)
        key = array.dtype, array.shape, hashlib.sha256(array.tobytes()).digest()
        if key not in self.names:
            self.names[key] = super().constant(array)
        return self.names[key]

    def node(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = f"{self.branch}/{output or f'{kind}_{len(self.nodes)}'}"
        return super().node(kind, *inputs, output=output, **attributes)

    def prepare_attention(self) -> None:
        super().prepare_attention()
        if self.branch == "then":
            self.bias = self.constant(np.float32(0))

    def cached(self, index: int, part: str, new: str) -> str:
        if self.branch == "then":
            return super().cached(index, part, new)
        return self.node("Identity", new, output=f"present.{index}.{part}")

    def build_branch(self, branch: str) -> onnx.GraphProto:
        self.branch, self.nodes = branch, []
        self.node("Identity", self.add_layers(), output="logits")
        outputs = self.outputs()
        for output in outputs:
            output.name = f"{branch}/{output.name}"
        return helper.make_graph(self.nodes, branch, [], outputs)

    def build(self) -> onnx.GraphProto:
        choice = helper.make_node(
            "If",
            ["use_cache_branch"],
            [output.name for output in self.outputs()],
            then_branch=self.build_branch("then"),
            else_branch=self.build_branch("else"),
        )
        flag = helper.make_tensor_value_info("use_cache_branch", TensorProto.BOOL, [1])
        inputs = [*self.inputs(), flag]
        return helper.make_graph([choice], "llama", inputs, self.outputs(), self.constants)


class GroupedGraph(PlainGraph):
    """With GroupQueryAttention, which can write into the cache where it is."""

    token_inputs = ("input_ids", "attention_mask")

    def prepare_attention(self) -> None:
        count = self.node("ReduceSum", "attention_mask", self.constant([1]), keepdims=0)
        last = self.node("Sub", count, self.constant(1))
        self.shared = [
            *(self.node("Cast", each, to=TensorProto.INT32) for each in (last, self.mask_length())),
            *(self.constant(table) for table in self.model.rotations()),
        ]

    def attend(self, index: int, query: str, key: str, value: str) -> str:
        mixed = f"attention_{index}"
        pasts = [f"past_key_values.{index}.{part}" for part in CACHE_PARTS]
        self.nodes.append(
            helper.make_node(
                "GroupQueryAttention",
                [query, key, value, *pasts, *self.shared],
                [mixed, *(f"present.{index}.{part}" for part in CACHE_PARTS)],
                mixed,
                domain=CONTRIB,
                num_heads=self.model.heads,
                kv_num_heads=self.model.cache_heads,
                do_rotary=1,
            )
        )
        return mixed


def write(
    model: Llama, path: Path, style: type[PlainGraph] = PlainGraph, bits: int | None = None
) -> Path:
    """With 4 or 8 `bits`, all matrices but the embedding are quantised. The tokenizer and the
    context's limit go beside the model, as an exporter leaves them."""
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
    graph = style(model, bits).build()
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
    path.with_name("tokenizer.json").write_text(json.dumps(model.tokenizer))
    config = {"model_type": "llama", "max_position_embeddings": model.context}
    path.with_name("config.json").write_text(json.dumps(config))
    return path
