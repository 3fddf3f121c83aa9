"""The Python half of the IREE engine. It is compiled into nnlap-runner as text."""

import importlib.metadata
import re
from typing import Any

import numpy as np
from iree import runtime

Hal = runtime.HalElementType

# nnlap's name for a type: what to tell IREE, and NumPy's code for a scalar argument.
TYPES = {
    "f16": (Hal.FLOAT_16, "f2"),
    "bf16": (Hal.BFLOAT_16, "u2"),
    "f32": (Hal.FLOAT_32, "f4"),
    "f64": (Hal.FLOAT_64, "f8"),
    "bool": (Hal.BOOL_8, "u1"),
    **{f"i{n}": (getattr(Hal, f"SINT_{n}"), f"i{n // 8}") for n in (8, 16, 32, 64)},
    **{f"u{n}": (getattr(Hal, f"UINT_{n}"), f"u{n // 8}") for n in (8, 16, 32, 64)},
}
TYPE_NAMES = {
    **{int(hal.value): name for name, (hal, _) in TYPES.items()},
    **{int(getattr(Hal, f"INT_{n}").value): f"i{n}" for n in (8, 16, 32, 64)},
}


def version() -> str:
    return importlib.metadata.version("iree-base-runtime")


def set_flag(flag: str) -> None:
    runtime.flags.parse_flags(flag)


def plain_scalar_arguments(function: Any) -> set[int]:
    """The arguments that are numbers rather than tensors of rank 0."""
    declaration = function.reflection.get("iree.abi.declaration", "")
    types = re.findall(r"%[^:]+: (\w+)", declaration.partition("->")[0])
    return {index for index, name in enumerate(types) if name != "tensor"}


class Session:
    def __init__(self, driver: str, path: str, input_count: int) -> None:
        self.instance = runtime.VmInstance()
        self.device = runtime.get_device(driver, cache=False)
        self.module = runtime.VmModule.mmap(self.instance, path)
        self.values: list[Any] = [None] * input_count

    def prepare(self, name: str) -> None:
        hal = runtime.create_hal_module(self.instance, self.device)
        self.context = runtime.VmContext(self.instance, modules=[hal, self.module])
        self.function = self.module.lookup_function(name)
        self.scalars = plain_scalar_arguments(self.function)
        self.arguments = runtime.VmVariantList(0)

    def set_input(self, index: int, type_name: str, shape: str, data: memoryview) -> None:
        hal_type, code = TYPES[type_name]
        array = np.frombuffer(data, code).reshape([int(size) for size in shape.split()])
        # Dropping the old buffer first lets the allocator hand the same memory out again.
        self.arguments = runtime.VmVariantList(len(self.values))
        self.values[index] = None
        if index in self.scalars:
            self.values[index] = array.item()
        else:
            self.values[index] = self.device.allocator.allocate_buffer_copy(
                memory_type=runtime.MemoryType.DEVICE_LOCAL,
                allowed_usage=runtime.BufferUsage.DEFAULT,
                device=self.device,
                buffer=array,
                element_type=hal_type,
            )
        for value in self.values:
            if isinstance(value, int):
                self.arguments.push_int(value)
            elif isinstance(value, float):
                self.arguments.push_float(value)
            elif value is not None:
                self.arguments.push_ref(value)

    def run(self) -> None:
        self.results = runtime.VmVariantList(1)
        self.context.invoke(self.function, self.arguments, self.results)

    def describe_output(self, index: int, declared_type: str) -> str:
        """The type's name, then the dimensions."""
        if self.is_scalar(index):
            return declared_type
        view = self.results.get_as_object(index, runtime.HalBufferView)
        return " ".join([TYPE_NAMES.get(int(view.element_type), "other"), *map(str, view.shape)])

    def read_output(self, index: int, declared_type: str) -> bytes:
        if self.is_scalar(index):
            return np.array(self.results.get_variant(index), TYPES[declared_type][1]).tobytes()
        view = self.results.get_as_object(index, runtime.HalBufferView)
        if view.byte_length == 0:
            return b""
        return bytes(view.map().asarray([view.byte_length], np.dtype("u1")))

    def is_scalar(self, index: int) -> bool:
        return isinstance(self.results.get_variant(index), int | float)
