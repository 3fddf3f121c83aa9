"""What the modules for the engines share."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # NumPy has no bf16, so such a tensor is held as f32.
Json = dict[str, Any]


def engine(module: str, wheel: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RuntimeError(f"{error}; try `pip install {wheel}`") from error


def refuse_unused(settings: Json) -> None:
    if settings:
        raise RuntimeError(f"the engine's Python API cannot take {', '.join(settings)}")


def take_prefixed(settings: Json, prefix: str) -> Json:
    keys = [key for key in settings if key.startswith(prefix)]
    return {key.removeprefix(prefix): settings.pop(key) for key in keys}


def slots(ports: list[Json], names: list[str]) -> list[int]:
    """The engine's position for each port: by name if it has all the names, or else the same."""
    positions = {name: position for position, name in enumerate(names)}
    if len(positions) == len(names) and all(port["name"] in positions for port in ports):
        return [positions[port["name"]] for port in ports]
    return list(range(len(ports)))


def to_bf16(array: Array) -> Array:
    return np.asarray(array.view(np.uint32) >> 16, np.uint16)


def from_bf16(bits: Array) -> Array:
    return np.asarray(bits.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def typed(port: Json, array: Array) -> Array:
    """For the engines that have taught NumPy the type bf16."""
    return array.astype("bfloat16") if port["type"] == "bf16" else array


def numpy_type(port: Json) -> str:
    name: str = port["type"]
    others = {"bool": "?", "string": "U", "bf16": "f4"}
    return others.get(name) or f"{name[0]}{int(name[1:]) // 8}"
