"""Runs one segment on ONNX Runtime."""

import ctypes
import importlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from .common import (
    Array,
    Json,
    engine,
    from_bf16,
    take_prefixed,
    to_bf16,
)

ONNX_BF16 = 16


def add_provider(ort: Any, options: Any, variant: str, provider_options: Json) -> str:
    wanted = f"{variant}executionprovider"
    for name in ort.get_available_providers():
        if name.lower() == wanted:
            options.add_provider(name, provider_options)
            return str(name)
    try:
        plugin = importlib.import_module(f"onnxruntime_ep_{variant}")
    except ImportError as error:
        raise RuntimeError(f"the provider {variant} is not installed") from error
    os.environ.setdefault("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER", "1")  # Containers hide GPUs.
    ort.register_execution_provider_library(variant, plugin.get_library_path())
    for device in ort.get_ep_devices():
        if device.ep_name.lower() == wanted:
            options.add_provider_for_devices([device], provider_options)
            return str(device.ep_name)
    raise RuntimeError(f"the provider {variant} has no device here")


def read_ort_value(value: Any) -> Any:
    if value.element_type() != ONNX_BF16:
        return value.numpy()
    data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    return from_bf16(np.frombuffer(data, np.uint16)).reshape(value.shape())


def run(path: str, segment: Json, settings: Json, inputs: list[Array]) -> list[Any]:
    ort = engine("onnxruntime", "onnxruntime")
    ort.disable_telemetry_events()
    options = ort.SessionOptions()
    options.intra_op_num_threads = int(settings.pop("intra_op_num_threads"))
    options.inter_op_num_threads = int(settings.pop("inter_op_num_threads"))
    level = int(settings.pop("graph_optimization_level"))
    options.graph_optimization_level = ort.GraphOptimizationLevel(level)
    for library in filter(None, settings.pop("custom_ops_libraries", "").split(":")):
        beside = Path(path).parent / Path(library).name
        options.register_custom_ops_library(str(beside) if beside.exists() else library)
    provider_options = take_prefixed(settings, "provider.")
    for key, value in settings.items():
        options.add_session_config_entry(key, value)

    feeds: Json = {}
    sizes: dict[str, set[int]] = {}
    for port, array in zip(segment["inputs"], inputs, strict=True):
        for name, size in zip(port.get("dimensions", []), array.shape, strict=False):
            sizes.setdefault(name, set()).add(size)
        value = array.astype(object) if port["type"] == "string" else array
        if port["type"] == "bf16":
            value = ort.OrtValue.ortvalue_from_numpy_with_onnx_type(to_bf16(array), ONNX_BF16)
        feeds[port["name"]] = list(value) if port.get("sequence") else value
    for name, (size, *others) in sizes.items():
        if name and size and not others and not segment["shapes_change"]:
            options.add_free_dimension_override_by_name(name, size)

    provider = "CPUExecutionProvider"
    if segment["variant"] != "cpu":
        provider = add_provider(ort, options, segment["variant"], provider_options)
    session = ort.InferenceSession(path, options, enable_fallback=False)
    if session.get_providers()[0] != provider:
        raise RuntimeError(f"{provider} did not start")
    names = [port["name"] for port in segment["outputs"]]
    if all(port["type"] != "bf16" for port in segment["outputs"]):
        return list(session.run(names, feeds))
    for name, value in feeds.items():
        if not isinstance(value, ort.OrtValue):
            feeds[name] = ort.OrtValue.ortvalue_from_numpy(value)
    return [read_ort_value(value) for value in session.run_with_ort_values(names, feeds)]
