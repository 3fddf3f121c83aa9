"""Writes a Llama as a .tflite file with prefill and decode signatures, as litert-torch does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from examples.language.llama import Layer, Llama
from examples.layers import Floats
from examples.tflite_writer import TfliteWriter, table

BLOCK = 32  # Weights of int4 that share a scale.
Weights = Literal["f32", "f16", "int8", "int4"]


@dataclass(frozen=True)
class Form:
    """What is chosen at export."""

    cache_length: int = 512
    prefill_lengths: Sequence[int] = (32, 128)
    mask: Literal["float32", "bool"] | None = "float32"  # None keeps the mask inside the model.
    prefill_logits: bool = False
    transposed: bool = True  # The cache is by head first, which saves turning it in each step.
    weights: Weights = "f32"  # With int4, the embedding is int8.


class SharingWriter(TfliteWriter):
    """Stores equal constants once, so that the signatures share their weights."""

    def __init__(self) -> None:
        super().__init__()
        self.known: dict[bytes, int] = {}

    def buffer(self, data: bytes) -> int:
        if data not in self.known:
            self.known[data] = super().buffer(data)
        return self.known[data]

    def int8(self, weights: Floats) -> int:
        scales = np.abs(weights).max(axis=1) / 127
        index = self.constant(np.rint(weights / scales[:, None]).astype(np.int8))
        self.tensors[index].quantization = table(
            "QuantizationParameters", scale=scales, zeroPoint=np.zeros(len(scales), np.int64)
        )
        return index

    def int4(self, weights: Floats) -> int:
        blocks = weights.reshape(len(weights), -1, BLOCK)
        scales = (np.abs(blocks).max(axis=2) / 7).clip(1e-4).astype(np.float16)
        levels = np.rint(blocks / scales[..., None]).astype(np.int8).view(np.uint8).ravel()
        index = self.tensor(weights.shape)
        tensor = self.tensors[index]
        tensor.type = schema.TensorType.INT4
        tensor.buffer = self.buffer((levels[::2] & 15 | levels[1::2] << 4).tobytes())
        tensor.quantization = table(
            "QuantizationParameters",
            detailsType=schema.QuantizationDetails.BlockwiseQuantization,
            details=table(
                "BlockwiseQuantization",
                scales=self.constant(scales),
                zeroPoints=-1,
                blockSize=BLOCK,
            ),
        )
        return index


class Graph:
    """One signature, which reads `length` tokens."""

    def __init__(self, writer: SharingWriter, model: Llama, form: Form, length: int) -> None:
        self.writer = writer
        self.model = model
        self.form = form
        self.length = length
        self.inputs: list[int] = []
        self.outputs: list[int] = []

    def shape(self, tensor: int) -> list[int]:
        return list(self.writer.tensors[tensor].shape)

    def input(self, name: str, shape: Sequence[int], dtype: str = "float32") -> int:
        self.inputs.append(self.writer.tensor(shape, dtype, name))
        return self.inputs[-1]

    def output(self, name: str, tensor: int) -> None:
        self.writer.tensors[tensor].name = name
        self.outputs.append(tensor)

    def integers(self, *values: int) -> int:
        return self.writer.constant(np.array(values, np.int32))

    def real(self, value: float) -> int:
        return self.writer.constant(np.array([value], np.float32))

    def node(
        self,
        kind: str,
        inputs: Sequence[int],
        shape: Sequence[int],
        options: str = "",
        dtype: str = "float32",
        **fields: Any,
    ) -> int:
        output = self.writer.tensor(shape, dtype)
        return self.writer.operator(kind, inputs, output, options, **fields)

    def each(self, kind: str, *inputs: int) -> int:
        """An operator that works element by element."""
        return self.node(kind, inputs, np.broadcast_shapes(*map(self.shape, inputs)))

    def reshape(self, tensor: int, *shape: int) -> int:
        return self.node("RESHAPE", [tensor, self.integers(*shape)], shape)

    def transpose(self, tensor: int, *axes: int) -> int:
        shape = [self.shape(tensor)[axis] for axis in axes]
        return self.node("TRANSPOSE", [tensor, self.integers(*axes)], shape)

    def by_position(self, rows: NDArray[Any]) -> int:
        inputs = [self.writer.constant(rows), self.positions]
        return self.node("GATHER", inputs, [self.length, rows.shape[1]], "GatherOptions")

    def matrix(self, weights: Floats, kind: Weights) -> int:
        if kind == "f16":
            stored = self.writer.constant(weights.astype(np.float16))
            return self.node("DEQUANTIZE", [stored], weights.shape)
        writer = self.writer
        return {"f32": writer.constant, "int8": writer.int8, "int4": writer.int4}[kind](weights)

    def project(self, state: int, weights: Floats) -> int:
        inputs = [state, self.matrix(weights, self.form.weights), -1]
        shape = [self.length, len(weights)]
        return self.node(
            "FULLY_CONNECTED", inputs, shape, "FullyConnectedOptions", asymmetricQuantizeInputs=True
        )

    def norm(self, state: int, scale: Floats) -> int:
        inputs = [self.each("MUL", state, state), self.integers(1)]
        mean = self.node("MEAN", inputs, [self.length, 1], "ReducerOptions", keepDims=True)
        factor = self.each("RSQRT", self.each("ADD", mean, self.real(self.model.epsilon)))
        return self.each("MUL", self.each("MUL", state, factor), self.writer.constant(scale))

    def by_head(self, state: int, weights: Floats) -> int:
        size = self.model.head_size
        split = self.reshape(
            self.project(state, weights), 1, self.length, len(weights) // size, size
        )
        return self.transpose(split, 0, 2, 1, 3)

    def rotate(self, heads: int) -> int:
        shape = self.shape(heads)
        half = [*shape[:3], shape[3] // 2]
        halves = [
            self.node("SLICE", [heads, self.integers(0, 0, 0, start), self.integers(*half)], half)
            for start in (half[3], 0)
        ]
        swapped = self.node("CONCATENATION", halves, shape, "ConcatenationOptions", axis=3)
        terms = self.each("MUL", heads, self.cos), self.each("MUL", swapped, self.sin)
        return self.each("ADD", *terms)

    def update(self, name: str, cache: int, news: int, start: int) -> int:
        """Adds the output `name`, and returns the cache that attention is to read."""
        updated = self.node("DYNAMIC_UPDATE_SLICE", [cache, news, start], self.shape(cache))
        self.output(name, updated)
        return updated

    def remember(self, name: str, heads: int, order: Sequence[int]) -> int:
        """Puts `heads` into a cache, and returns all of that with its axes in `order`."""
        stored = list(order) if self.form.transposed else [0, 2, 1, 3]
        news = heads if stored == [0, 1, 2, 3] else self.transpose(heads, *stored)
        axis = stored.index(2)
        shape = self.shape(news)
        shape[axis] = self.form.cache_length
        parts = [self.start if each == axis else self.integers(0) for each in range(4)]
        start = self.node("CONCATENATION", parts, [4], "ConcatenationOptions", "int32")
        cache = self.update(name, self.input(name, shape), news, start)
        return cache if self.form.transposed else self.transpose(cache, *map(stored.index, order))

    def product(self, left: int, right: int) -> int:
        shape = [*self.shape(left)[:3], self.shape(right)[2]]
        return self.node("BATCH_MATMUL", [left, right], shape, "BatchMatMulOptions", adjY=True)

    def attend(self, layer: Layer, state: int, keys: int, values: int) -> int:
        model, length = self.model, self.length
        groups, size = model.heads // model.cache_heads, model.head_size
        queries = self.rotate(self.by_head(state, layer.query))
        queries = self.each("MUL", queries, self.real(size**-0.5))
        queries = self.reshape(queries, 1, model.cache_heads, groups * length, size)
        scores = self.product(queries, keys)
        by_token = self.reshape(scores, model.cache_heads, groups, length, self.form.cache_length)
        masked = self.each("ADD", by_token, self.mask)
        odds = self.node("SOFTMAX", [masked], self.shape(masked), "SoftmaxOptions", beta=1.0)
        mixed = self.product(self.reshape(odds, *self.shape(scores)), values)
        mixed = self.transpose(self.reshape(mixed, model.heads, length, size), 1, 0, 2)
        return self.project(self.reshape(mixed, length, model.width), layer.output)

    def feed_forward(self, layer: Layer, state: int) -> int:
        gate = self.project(state, layer.gate)
        gate = self.each("MUL", gate, self.each("LOGISTIC", gate))
        return self.project(self.each("MUL", gate, self.project(state, layer.up)), layer.down)

    def additive_mask(self) -> int:
        slots = self.form.cache_length
        if self.form.mask is None:
            return self.by_position(np.triu(np.full((slots, slots), -np.inf, np.float32), 1))
        shape = [1, 1, self.length, slots]
        mask = self.input("mask", shape, self.form.mask)
        if self.form.mask == "float32":
            return mask
        return self.node("SELECT_V2", [mask, self.real(0), self.real(-np.inf)], shape)

    def take_positions(self) -> None:
        self.positions = self.input("input_pos", [self.length], "int32")
        first = [self.positions, self.integers(0), self.integers(1)]
        self.start = self.node("SLICE", first, [1], dtype="int32")

    def embed(self) -> int:
        """Also works out what all layers need of the positions."""
        tokens = self.input("tokens", [1, self.length], "int32")
        self.take_positions()
        self.mask = self.additive_mask()
        cos, sin = (rows[: self.form.cache_length] for rows in self.model.rotations())
        self.cos = self.by_position(np.hstack([cos, cos]))
        self.sin = self.by_position(np.hstack([-sin, sin]))
        flat = [tokens, self.integers(self.length)]
        ids = self.node("RESHAPE", flat, [self.length], dtype="int32")
        kind = self.form.weights
        rows = self.matrix(self.model.embedding, "int8" if kind == "int4" else kind)
        return self.node("EMBEDDING_LOOKUP", [ids, rows], [self.length, self.model.width])

    def build(self, name: str, has_logits: bool) -> None:
        state = self.embed()
        for index, layer in enumerate(self.model.layers):
            normed = self.norm(state, layer.attention_norm)
            keys = self.rotate(self.by_head(normed, layer.key))
            keys = self.remember(f"kv_cache_k_{index}", keys, (0, 1, 2, 3))
            values = self.by_head(normed, layer.value)
            values = self.remember(f"kv_cache_v_{index}", values, (0, 1, 3, 2))
            if layer is self.model.layers[-1] and not has_logits:
                break
            state = self.each("ADD", state, self.attend(layer, normed, keys, values))
            normed = self.norm(state, layer.feed_norm)
            state = self.each("ADD", state, self.feed_forward(layer, normed))
        if has_logits:
            logits = self.project(self.norm(state, self.model.final_norm), self.model.head)
            self.output("logits", self.reshape(logits, 1, self.length, self.model.vocabulary))
        self.writer.end_graph(self.inputs, self.outputs, name)


def assemble(model: Llama, form: Form, style: type[Graph] = Graph) -> SharingWriter:
    writer = SharingWriter()
    for length in form.prefill_lengths:
        style(writer, model, form, length).build(f"prefill_{length}", form.prefill_logits)
    style(writer, model, form, 1).build("decode", has_logits=True)
    return writer


def write(model: Llama, path: Path, style: type[Graph] = Graph, **choices: Any) -> Path:
    """`choices` are the fields of a Form. The tokenizer goes beside the model."""
    form = Form(**{"cache_length": min(model.context, Form.cache_length), **choices})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(assemble(model, form, style).serialize())
    path.with_name("tokenizer.json").write_text(json.dumps(model.tokenizer))
    return path
