"""Reads, writes and runs .tflite models while their variants are made."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils

from .graph import Array, Runner, Sample

Model = Any  # A schema.ModelT, which has no annotations.

IN_THE_NEW_FIELD = schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
OPERATOR_NAMES = {
    code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()
}


def read(path: Path) -> Model:
    return unpack(path.read_bytes())


def unpack(contents: bytes) -> Model:
    model = flatbuffer_utils.read_model_from_bytearray(bytearray(contents))
    # An operator's code has two fields. The quantiser knows only the new one, while old files have
    # only the old one, which OpenVINO goes by.
    for code in model.operatorCodes or []:
        code.builtinCode = max(code.builtinCode, code.deprecatedBuiltinCode)
        code.deprecatedBuiltinCode = min(code.builtinCode, IN_THE_NEW_FIELD)
    model.signatureDefs = model.signatureDefs or []
    return model


def pack(model: Model) -> bytes:
    """With weights aligned to 16 bytes, as the schema asks and its Python code forgets."""
    builder = flatbuffers.Builder(1024)
    model = copy.copy(model)
    model.buffers = [AlignedBuffer(buffer.data) for buffer in model.buffers]
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


class AlignedBuffer:
    def __init__(self, data: Any) -> None:
        self.data = b"" if data is None else bytes(data)

    def Pack(self, builder: Any) -> Any:
        vector = None
        if self.data:
            builder.Prep(16, len(self.data))
            vector = builder.CreateByteVector(self.data)
        schema.BufferStart(builder)
        if vector is not None:
            schema.BufferAddData(builder, vector)
        return schema.BufferEnd(builder)


def type_of(model: Model, op: Any) -> str:
    code = model.operatorCodes[op.opcodeIndex]
    name = OPERATOR_NAMES.get(code.builtinCode, "")
    return str(code.customCode.decode(errors="replace")) if name == "CUSTOM" else name


def name_of(tensor: Any) -> str:
    name = tensor.name or ""
    return name if isinstance(name, str) else str(name.decode(errors="replace"))


def is_constant(model: Model, tensor: Any) -> bool:
    data = model.buffers[tensor.buffer].data
    return data is not None and len(data) > 0


def set_constant(model: Model, tensor: Any, values: Array) -> None:
    """In a buffer of its own, since tensors may share one."""
    buffer = schema.BufferT()
    buffer.data = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    tensor.buffer = len(model.buffers)
    model.buffers.append(buffer)


def empty_unused_buffers(model: Model) -> None:
    used = {tensor.buffer for graph in model.subgraphs for tensor in graph.tensors or []}
    used |= {entry.buffer for entry in model.metadata or []} | set(model.metadataBuffer or [])
    model.buffers = [b if i in used else schema.BufferT() for i, b in enumerate(model.buffers)]


def editable(model: Model, subgraph: int) -> Model:
    """A copy whose lists, and whose entry point's tensors and operators, may be changed."""
    model = copy.copy(model)
    model.buffers = list(model.buffers)
    model.operatorCodes = list(model.operatorCodes or [])
    model.subgraphs = list(model.subgraphs)
    graph = model.subgraphs[subgraph] = copy.copy(model.subgraphs[subgraph])
    graph.tensors = [copy.copy(tensor) for tensor in graph.tensors]
    graph.operators = [copy.copy(op) for op in graph.operators or []]
    return model


def runner(model: Model, subgraph: int, watched: Sequence[int] | None = None) -> Runner:
    """It takes and returns real numbers where the model has quantised ports."""
    model = editable(model, subgraph)
    graph = model.subgraphs[subgraph]
    watched = list(graph.outputs if watched is None else watched)
    graph.outputs = [i for i in dict.fromkeys(watched) if i not in graph.inputs] or graph.outputs
    # Only a signature can run a subgraph other than the first.
    signature = schema.SignatureDefT()
    signature.signatureKey, signature.subgraphIndex = "main", subgraph
    signature.inputs = [port_for(index) for index in graph.inputs]
    signature.outputs = [port_for(index) for index in graph.outputs]
    model.signatureDefs = [signature]
    interpreter = Interpreter(model_content=pack(model), num_threads=1)
    call = interpreter.get_signature_runner()
    has_state = any(tensor.isVariable for tensor in graph.tensors)

    def run(sample: Sample) -> list[Array]:
        ports = zip(graph.inputs, sample, strict=True)
        values = {f"t{index}": stored(graph.tensors[index], array) for index, array in ports}
        values |= call(**values)
        if has_state and subgraph == 0:
            interpreter.reset_all_variables()
        return [real(graph.tensors[index], values[f"t{index}"]) for index in watched]

    return run


def port_for(index: int) -> Any:
    port = schema.TensorMapT()
    port.name, port.tensorIndex = f"t{index}", index
    return port


def scale_of(tensor: Any) -> tuple[float, int] | None:
    parameters = tensor.quantization
    if parameters is None or parameters.scale is None or len(parameters.scale) != 1:
        return None
    return parameters.scale[0], 0 if parameters.zeroPoint is None else parameters.zeroPoint[0]


def stored(tensor: Any, values: Array) -> Array:
    if values.dtype.kind == "f" and tensor.type == schema.TensorType.INT8:
        step, zero = scale_of(tensor) or (1, 0)
        return np.asarray(np.clip(np.rint(values / step) + zero, -128, 127), np.int8)
    return values


def real(tensor: Any, values: Array) -> Array:
    if values.dtype.kind in "iu" and (scale := scale_of(tensor)):
        return np.asarray((values.astype(np.float32) - scale[1]) * scale[0], np.float32)
    return values
