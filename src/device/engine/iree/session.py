"""The Python half of the IREE engine. It is compiled into nnlap-runner as text."""

import ctypes
import importlib.metadata
import mmap
import re
from pathlib import Path
from typing import Any

import numpy as np
from iree import runtime
from iree.runtime._binding import create_hal_driver

Hal = runtime.HalElementType
HOST_MEMORY = int(runtime.MemoryType.HOST_LOCAL | runtime.MemoryType.DEVICE_VISIBLE)
FOR_COPIES = int(runtime.BufferUsage.TRANSFER | runtime.BufferUsage.MAPPING_SCOPED)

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
    if function.reflection.get("iree.benchmark") == "dispatch":
        return {0}
    declaration = function.reflection.get("iree.abi.declaration", "")
    types = re.findall(r"%[^:]+: (\w+)", declaration.partition("->")[0])
    return {index for index, name in enumerate(types) if name != "tensor"}


def find_adapter(driver: str, index: int) -> Any:
    adapters = runtime.get_driver(driver).query_available_devices()
    if index >= len(adapters):
        raise RuntimeError(f"{driver} has {len(adapters)} devices, so none is number {index}")
    return adapters[index]


def adapter_name(driver: str, index: int) -> str:
    return str(find_adapter(driver, index)["name"])


def device_uri(driver: str, index: int) -> str:
    if driver.startswith("local"):
        return driver
    return f"{driver}://{find_adapter(driver, index)['path']}"


def cuda_architecture(index: int) -> str:
    cuda = ctypes.CDLL("libcuda.so.1")
    major, minor = ctypes.c_int(), ctypes.c_int()
    cuda.cuDeviceGetAttribute(ctypes.byref(major), 75, index)
    cuda.cuDeviceGetAttribute(ctypes.byref(minor), 76, index)
    return f"sm_{major.value}{minor.value}"


def open_session(driver: str, index: int, path: str, input_count: int) -> "Session":
    if driver.startswith("local"):
        # The driver owns the workers, so a cached one would share them between sessions.
        return Session(create_hal_driver(driver).create_default_device(), path, input_count)
    device = runtime.get_driver(driver).create_device(find_adapter(driver, index))
    return DeviceSession(device, path, input_count, driver)


class Session:
    def __init__(self, device: Any, path: str, input_count: int) -> None:
        self.instance = runtime.VmInstance()
        self.device = device
        # VmModule.mmap would need leave to write to it.
        with Path(path).open("rb") as file:
            pages = mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ)
        self.module = runtime.VmModule.wrap_buffer(self.instance, pages)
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
        return self.bytes_of(index, view)

    def bytes_of(self, index: int, view: Any) -> bytes:
        return bytes(view.map().asarray([view.byte_length], np.dtype("u1")))

    def is_scalar(self, index: int) -> bool:
        return isinstance(self.results.get_variant(index), int | float)


class DeviceSession(Session):
    """Its tensors pass through buffers that both the host and the device can reach."""

    def __init__(self, device: Any, path: str, input_count: int, driver: str) -> None:
        super().__init__(device, path, input_count)
        # CUDA would otherwise give write-combined memory, which is slow to read.
        self.landing_memory = HOST_MEMORY | int(runtime.MemoryType.HOST_CACHED) * (driver == "cuda")
        self.staged: dict[int, tuple[Any, Any]] = {}  # By input: from where, and to where.
        self.landed: dict[int, Any] = {}  # By output.
        self.semaphore = device.create_semaphore(0)
        self.copies = 0

    def set_input(self, index: int, type_name: str, shape: str, data: memoryview) -> None:
        self.staged.pop(index, None)
        super().set_input(index, type_name, shape, data)
        if index not in self.scalars and len(data) > 0:
            # Despite its name, allocate_host_staging_buffer_copy gives the device's own memory.
            source = self.device.allocator.allocate_buffer_copy(
                HOST_MEMORY, FOR_COPIES, self.device, data
            )
            self.staged[index] = (source, self.values[index].get_buffer())

    def run(self) -> None:
        self.upload()
        self.compute()
        self.download()

    def upload(self) -> None:
        self.copy(list(self.staged.values()))

    def compute(self) -> None:
        super().run()

    def download(self) -> None:
        copies = []
        for index in range(len(self.results)):
            if self.is_scalar(index):
                continue
            source = self.results.get_as_object(index, runtime.HalBufferView).get_buffer()
            if size := source.byte_length():
                copies.append((source, self.landing(index, size)))
        self.copy(copies)

    def landing(self, index: int, size: int) -> Any:
        if index not in self.landed or self.landed[index].byte_length() < size:
            self.landed[index] = self.device.allocator.allocate_buffer(
                self.landing_memory, FOR_COPIES, size
            )
        return self.landed[index]

    def copy(self, pairs: list[tuple[Any, Any]]) -> None:
        for source, target in pairs:
            earlier = [(self.semaphore, self.copies)]
            self.copies += 1
            self.device.queue_copy(source, target, earlier, [(self.semaphore, self.copies)])
        self.semaphore.wait(self.copies)

    def bytes_of(self, index: int, view: Any) -> bytes:
        return bytes(self.landed[index].map().asarray([view.byte_length], np.dtype("u1")))
