"""Runs one segment on ExecuTorch."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from .common import Array, Json, engine, refuse_unused


def run(path: str, segment: Json, settings: Json, inputs: list[Array]) -> list[Any]:
    os.environ["EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT"] = "executorch"  # It then needs no PyTorch.
    et = engine("executorch.extension.pybindings.portable_lib", "--no-deps executorch")
    et._unsafe_reset_threadpool(int(settings.pop("num_threads")))
    for key, kind in (("workspace_sharing_mode", int), ("weight_cache_enabled", bool)):
        et._set_option("XnnpackBackend", {key: kind(int(settings.pop(key)))})
    weights = [str(Path(path).parent / name) for name in segment.get("weights", [])]
    refuse_unused(settings | dict.fromkeys(weights[1:]))
    program = et._load_program(path, data_path=weights[0] if weights else None)
    results = program.load_method(segment["signature"])(inputs)
    return [np.array(result) for result in results if not isinstance(result, str | None)]
