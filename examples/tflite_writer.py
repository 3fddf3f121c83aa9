"""Assembles a .tflite or .circle file from tensors and operators."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import DTypeLike, NDArray

TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "float16": schema.TensorType.FLOAT16,
    "complex64": schema.TensorType.COMPLEX64,
    "int8": schema.TensorType.INT8,
    "uint8": schema.TensorType.UINT8,
    "int32": schema.TensorType.INT32,
    "int64": schema.TensorType.INT64,
    "bool": schema.TensorType.BOOL,
    "str": schema.TensorType.STRING,
}
LARGEST_NARROW_CODE = 127


def table(kind: str, **fields: Any) -> Any:
    instance = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        getattr(instance, name)  # A misspelt field would otherwise be dropped silently.
        setattr(instance, name, value)
    return instance


class TfliteWriter:
    def __init__(self) -> None:
        self.model = table(
            "Model",
            version=3,
            description="nnlap examples",
            buffers=[table("Buffer")],
            operatorCodes=[],
            subgraphs=[],
            signatureDefs=[],
        )
        self.tensors: list[Any] = []
        self.operators: list[Any] = []

    def tensor(
        self,
        shape: Sequence[int],
        dtype: DTypeLike = np.float32,
        name: str = "",
        quantization: tuple[float, int] | None = None,
    ) -> int:
        """A size of -1 is free. `quantization` is a scale and a zero point."""
        tensor = table(
            "Tensor",
            name=name or f"t{len(self.tensors)}",
            type=TYPES[np.dtype(dtype).name],
            shape=[abs(size) for size in shape],
            shapeSignature=list(shape) if -1 in shape else None,
            hasRank=True,
        )
        if quantization:
            scale, zero = quantization
            tensor.quantization = table("QuantizationParameters", scale=[scale], zeroPoint=[zero])
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def constant(self, value: NDArray[Any]) -> int:
        index = self.tensor(value.shape, value.dtype)
        self.tensors[index].buffer = self.buffer(value.tobytes())
        return index

    def buffer(self, data: bytes) -> int:
        self.model.buffers.append(table("Buffer", data=np.frombuffer(data, np.uint8)))
        return len(self.model.buffers) - 1

    def operator(
        self, name: str, inputs: Sequence[int], output: int, options: str = "", **fields: Any
    ) -> int:
        """A name that is not a builtin's makes a custom operator. Returns `output`."""
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        self.model.operatorCodes.append(
            table(
                "OperatorCode",
                builtinCode=code,
                deprecatedBuiltinCode=min(code, LARGEST_NARROW_CODE),
                customCode=name if code == schema.BuiltinOperator.CUSTOM else None,
            )
        )
        operator = table(
            "Operator",
            opcodeIndex=len(self.model.operatorCodes) - 1,
            inputs=list(inputs),
            outputs=[output],
        )
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = table(options, **fields)
        self.operators.append(operator)
        return output

    def end_graph(self, inputs: Sequence[int], outputs: Sequence[int], signature: str = "") -> None:
        """What is added afterwards belongs to the next graph."""
        if signature:
            self.model.signatureDefs.append(
                table(
                    "SignatureDef",
                    signatureKey=signature,
                    subgraphIndex=len(self.model.subgraphs),
                    inputs=self.name_ports(inputs),
                    outputs=self.name_ports(outputs),
                )
            )
        self.model.subgraphs.append(
            table(
                "SubGraph",
                name=signature or "main",
                tensors=self.tensors,
                operators=self.operators,
                inputs=list(inputs),
                outputs=list(outputs),
            )
        )
        self.tensors, self.operators = [], []

    def name_ports(self, ports: Sequence[int]) -> list[Any]:
        return [table("TensorMap", name=self.tensors[i].name, tensorIndex=i) for i in ports]

    def serialize(self, identifier: bytes = b"TFL3") -> bytes:
        """Circle shares the tables that are used here, under the identifier CIR0."""
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), identifier)
        return bytes(builder.Output())
