"""Runs one segment on IREE."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from .common import Array, Json, engine, numpy_type, typed


def run(path: str, segment: Json, settings: Json, inputs: list[Array]) -> list[Any]:
    iree = engine("iree.runtime", "iree-base-runtime")
    iree.flags.parse_flags(*settings["flags"].split())
    config = iree.Config(device=iree.get_device(settings["device"]))
    module = iree.VmModule.copy_buffer(config.vm_instance, Path(path).read_bytes())
    function = iree.load_vm_module(module, config)[segment["signature"]]
    declaration = function.vm_function.reflection.get("iree.abi.declaration", "")
    arguments: list[Any] = list(map(typed, segment["inputs"], inputs))
    for index, kind in enumerate(re.findall(r"%[^:]+: (\w+)", declaration.partition("->")[0])):
        if kind != "tensor":
            arguments[index] = inputs[index].item()
    results = function(*arguments)
    results = results if isinstance(results, tuple) else [results]
    outputs = []
    for port, result in zip(segment["outputs"], results, strict=True):
        if isinstance(result, int | float):
            outputs.append(np.array(result, numpy_type(port)))
        else:  # IREE's integers have no sign.
            array = np.array(result.to_host())
            outputs.append(array.view(numpy_type(port)) if array.dtype.kind == "i" else array)
    return outputs
