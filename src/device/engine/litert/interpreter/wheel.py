"""The Python half of LiteRT's Interpreter. It is compiled into nnlap-runner as text.

It calls the wrapper under `Interpreter`, since that class can invoke another graph than the first
only by copying every input and output too.
"""

import functools
import importlib
import struct
import sys
from typing import Any

RESOLVERS = {
    "xnnpack": "AUTO",
    "builtin": "BUILTIN_WITHOUT_DEFAULT_DELEGATES",
    "reference": "BUILTIN_REF",
}


class Wheel:
    def __init__(self, packages: bytes) -> None:
        if packages:
            sys.path.insert(0, packages.decode(errors="surrogateescape"))
        # These can be imported only now that the path is set.
        self.module = importlib.import_module("ai_edge_litert.interpreter")
        self.numpy = importlib.import_module("numpy")

    def version(self) -> str:
        return str(importlib.import_module("ai_edge_litert").__version__)

    def load(self, path: bytes, signature: str, kernels: str, threads: int) -> "EntryPoint":
        """An empty `signature` stands for the first graph."""
        resolver = self.module.OpResolverType[RESOLVERS[kernels]]
        interpreter = self.module.Interpreter(
            model_path=path, num_threads=threads, experimental_op_resolver_type=resolver
        )
        return EntryPoint(interpreter._interpreter, signature, self.numpy)


class EntryPoint:
    def __init__(self, wrapper: Any, signature: str, numpy: Any) -> None:
        self.wrapper = wrapper
        self.numpy = numpy
        self.signature = signature
        self.graph = wrapper.GetSubgraphIndexFromSignature(signature) if signature else 0
        self.invoke = functools.partial(wrapper.Invoke, self.graph)
        self.allocate = functools.partial(wrapper.AllocateTensors, self.graph if signature else -1)
        self.apply = wrapper.ModifyGraphWithDelegate

    def tensor_of(self, side: str, position: int, name: bytes) -> int:
        if self.signature:
            return int(self.wrapper.GetSignatureDefs()[self.signature][side][name.decode()])
        tensors = self.wrapper.InputIndices() if side == "inputs" else self.wrapper.OutputIndices()
        return int(tensors[position])

    def resize(self, tensor: int, dimensions: memoryview) -> None:
        shape = self.numpy.frombuffer(dimensions, "i4")
        self.wrapper.ResizeInputTensor(tensor, shape, False, self.graph)

    def write_strings(self, tensor: int, data: memoryview) -> None:
        """Each string of `data` follows its length."""
        array = self.numpy.empty(self.wrapper.TensorSize(tensor, self.graph), object)
        at = 0
        for index in range(array.size):
            (length,) = struct.unpack_from("=I", data, at)
            at += 4 + length
            array.flat[index] = bytes(data[at - length : at])
        self.wrapper.SetTensor(tensor, array, self.graph)
