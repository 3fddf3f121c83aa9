"""Runs one segment on LiteRT."""

import ctypes
from pathlib import Path
from typing import Any

import numpy as np

from .common import (
    Array,
    Json,
    engine,
    refuse_unused,
    slots,
    take_prefixed,
    typed,
)


def run_interpreter(path: str, segment: Json, settings: Json, inputs: list[Array]) -> list[Any]:
    litert = engine("ai_edge_litert.interpreter", "ai-edge-litert")
    resolvers = {"builtin": "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "reference": "BUILTIN_REF"}
    resolver = litert.OpResolverType[resolvers.get(settings.pop("kernels"), "AUTO")]
    delegates = []
    if name := settings.pop("delegate_path", None):
        library = str(Path(path).parent / name) if (Path(path).parent / name).exists() else name
        ctypes.CDLL(library)  # LiteRT would follow the loader's message with a traceback.
        delegates.append(litert.load_delegate(library, take_prefixed(settings, "delegate.")))
    interpreter = litert.Interpreter(
        model_path=path,
        num_threads=int(settings.pop("num_threads")),
        experimental_op_resolver_type=resolver,
        experimental_delegates=delegates,
    )
    refuse_unused(settings)
    inputs = [np.char.encode(array) if array.dtype.kind == "U" else array for array in inputs]
    if segment.get("signature") in interpreter.get_signature_list():
        names = [port["name"] for port in segment["inputs"]]
        runner = interpreter.get_signature_runner(segment["signature"])
        outputs = runner(**dict(zip(names, inputs, strict=True)))
        return [outputs[port["name"]] for port in segment["outputs"]]
    tensors = list(zip(interpreter.get_input_details(), inputs, strict=True))
    for tensor, array in tensors:
        if tuple(tensor["shape"]) != array.shape:
            interpreter.resize_tensor_input(tensor["index"], array.shape)
    interpreter.allocate_tensors()
    for tensor, array in tensors:
        interpreter.set_tensor(tensor["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(tensor["index"]) for tensor in interpreter.get_output_details()]


def run(path: str, segment: Json, settings: Json, inputs: list[Array]) -> list[Any]:
    if segment["variant"] == "interpreter":
        return run_interpreter(path, segment, settings, inputs)
    # From Python, CompiledModel passes only these types, and outputs whose shapes it can foresee.
    types = {"f32", "f16", "bf16", "i64", "i32", "i8", "u8", "bool"}
    ports = segment["inputs"] + segment["outputs"]
    if segment["variant"] == settings["kernel_mode"] and any(
        port["type"] not in types or port.get("data_shaped") for port in ports
    ):
        print("  on the Interpreter, as CompiledModel's Python API cannot pass its tensors")
        settings["kernels"] = settings.pop("kernel_mode")
        return run_interpreter(path, segment, settings, inputs)

    litert = engine("ai_edge_litert.compiled_model", "ai-edge-litert")
    options = litert.Options(litert.HardwareAccelerator.CPU)
    options.cpu_options.num_threads = int(settings.pop("num_threads"))
    options.cpu_options.kernel_mode = litert.CpuKernelMode[settings.pop("kernel_mode").upper()]
    options.cpu_options.enable_ynnpack = settings.pop("enable_ynnpack", "false") == "true"
    options.cpu_options.xnnpack_weight_cache_path = settings.pop("weight_cache_file_path", "")
    if "flags" in settings:
        options.cpu_options.xnnpack_flags = int(settings.pop("flags"))
    if segment["variant"] in ("gpu", "npu"):
        options.hardware_accelerators |= litert.HardwareAccelerator[segment["variant"].upper()]
        options.gpu_options.enforce_f32 = settings.pop("gpu_options.precision", "") == "2"
    refuse_unused(settings)

    model = litert.CompiledModel.from_file(path, options=options)
    index = model.get_signature_index(segment["signature"]) if "signature" in segment else 0
    signature = model.get_signature_by_index(index)
    placed = list(zip(slots(segment["inputs"], signature["inputs"]), inputs, strict=True))
    for slot, array in placed:
        model.resize_input_tensor(slot, array.shape, index, strict=False)
    sources, results = model.create_input_buffers(index), model.create_output_buffers(index)
    for (slot, array), port in zip(placed, segment["inputs"], strict=True):
        sources[slot].write(typed(port, array))
    model.run_by_index(index, sources, results)
    outputs = []
    for slot in slots(segment["outputs"], signature["outputs"]):
        details = results[slot].get_tensor_details()
        flat = results[slot].read(int(np.prod(details["shape"])), np.dtype(details["dtype"]))
        outputs.append(flat.reshape(details["shape"]))
    return outputs
