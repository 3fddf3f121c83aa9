"""Copies of a model with one weight tensor spoilt."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

PLACES = ("first", "last", "largest")
HARMS = ("shuffled", "zeroed", "negated")

# A weight tensor has at least two axes and this many elements, which leaves out shapes and scales.
LEAST_WEIGHTS = 16
TFLITE_TYPES = {
    schema.TensorType.FLOAT32: np.float32,
    schema.TensorType.FLOAT16: np.float16,
    schema.TensorType.INT8: np.int8,
    schema.TensorType.UINT8: np.uint8,
}


def spoilt(weights: NDArray[Any], harm: str, zero: int) -> NDArray[Any]:
    """`zero` is the stored value that stands for 0."""
    if harm == "shuffled":
        return np.random.default_rng(0).permutation(weights.ravel()).reshape(weights.shape)
    if harm == "zeroed":
        return np.full_like(weights, zero)
    if weights.dtype.kind == "f":
        return -weights
    limits = np.iinfo(weights.dtype)
    return np.array(np.clip(2 * zero - weights.astype(int), limits.min, limits.max), weights.dtype)


def choose(weights: list[Any], place: str, size_of: Callable[[Any], int]) -> Any:
    if place == "largest":
        return max(weights, key=size_of)
    return weights[0 if place == "first" else -1]


def mutate_tflite(original: bytes, place: str, harm: str) -> bytes:
    data = bytearray(original)
    model = schema.Model.GetRootAs(data, 0)
    graph = model.Subgraphs(0)
    operands = (graph.Operators(i).InputsAsNumpy() for i in range(graph.OperatorsLength()))
    weights = [
        tensor
        for tensor in (graph.Tensors(int(i)) for inputs in operands for i in inputs if i >= 0)
        if model.Buffers(tensor.Buffer()).DataLength() >= LEAST_WEIGHTS
        and tensor.ShapeLength() >= 2
        and tensor.Type() in TFLITE_TYPES
    ]
    tensor = choose(weights, place, lambda tensor: int(np.prod(tensor.ShapeAsNumpy())))
    stored = model.Buffers(tensor.Buffer()).DataAsNumpy().view(TFLITE_TYPES[tensor.Type()])
    scheme = tensor.Quantization()
    stored[:] = spoilt(
        stored, harm, scheme.ZeroPoint(0) if scheme and scheme.ZeroPointLength() else 0
    )
    return bytes(data)


def onnx_constants(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    """In order of use, with those of its branches."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        yield from (stored[name] for name in node.input if name in stored)
        for attribute in node.attribute:
            if attribute.type == attribute.GRAPH:
                yield from onnx_constants(attribute.g)
            elif attribute.type == attribute.TENSOR:
                yield attribute.t


def mutate_onnx(original: bytes, place: str, harm: str) -> bytes:
    model = onnx.load_from_string(original)
    weights = [
        tensor
        for tensor in onnx_constants(model.graph)
        if len(tensor.dims) >= 2
        and np.prod(tensor.dims) >= LEAST_WEIGHTS
        and tensor.data_type != tensor.INT64
    ]
    tensor = choose(weights, place, lambda tensor: int(np.prod(tensor.dims)))
    values = spoilt(onnx.numpy_helper.to_array(tensor), harm, 0)
    tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
    return bytes(model.SerializeToString())


def mutate(model: Path, place: str, harm: str) -> bytes:
    return (mutate_onnx if model.suffix == ".onnx" else mutate_tflite)(
        model.read_bytes(), place, harm
    )
