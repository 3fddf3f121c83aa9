"""Turns keywords into the program's flags."""

import os
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np

from nnlap._errors import UsageError
from nnlap._program import call
from nnlap._staging import Stage

OPPOSITES = {"check": "--no-check", "cool_down": "--cool-down=off", "bandwidth": "--no-bandwidth"}
COMMA_LISTS = ("cpus", "image_mean", "image_scale", "prompt_ids", "prompt_tokens", "depth")
TENSOR_OPTIONS = {"inputs": "input", "expect": "expect"}


def merged(options: Mapping[str, object], **arguments: object) -> dict[str, object]:
    """A function's own arguments go by their flags' names, which a keyword may have too."""
    given = {key: value for key, value in arguments.items() if value is not None}
    if twice := [key for key in given if options.get(key) is not None]:
        raise UsageError(f"{twice[0]} is given twice")
    return {**options, **given}


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def named_values(value: object) -> Iterator[tuple[str, Any]]:
    """Each value, after "NAME=" if it has a name."""
    if isinstance(value, Mapping):
        yield from ((f"{name}=", item) for name, item in value.items())
    else:
        yield from (("", item) for item in listed(value))


def is_shape(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(n, int | np.integer) for n in value)


def shape_text(shape: Any) -> str:
    """A list of shapes is a sweep."""
    if is_shape(shape := plain(shape)):
        return "x".join(map(str, shape)) or "scalar"
    return "/".join(map(shape_text, shape)) if isinstance(shape, list | tuple) else str(shape)


def values_for(key: str, value: object, stage: Stage) -> list[str]:
    """One for each time that the flag is given."""
    if key in TENSOR_OPTIONS:
        return [f"{name}@{stage.tensor(tensor)}" for name, tensor in named_values(value)]
    if key == "labels" and isinstance(value, Mapping | Set):
        raise UsageError(
            f"labels must be in the samples' order, as in a list, not a {type(value).__name__}"
        )
    if key == "labels" and isinstance(value, Iterable) and not isinstance(value, str):
        return [stage.tensor(value if isinstance(value, np.ndarray) else np.array(list(value)))]
    value = plain(value)
    if key in COMMA_LISTS:
        return [",".join(map(str, listed(value)))]
    if key in ("shape", "reshape"):
        # Shapes that name no input are all one input's, so a list of them is a sweep.
        are_several = isinstance(value, Mapping) or any("=" in str(item) for item in listed(value))
        shapes = named_values(value if are_several else [value])
        return [name + shape_text(shape) for name, shape in shapes]
    if key == "dim":
        return [
            name + "/".join(map(str, listed(plain(sizes)))) for name, sizes in named_values(value)
        ]
    return [
        name + str(os.fspath(item) if isinstance(item, os.PathLike) else item)
        for name, item in named_values(value)
    ]


def flags_for(command: str, key: str, value: object, stage: Stage) -> list[str]:
    flag = "--" + TENSOR_OPTIONS.get(key, key).replace("_", "-")
    if value is None:
        return []
    if not isinstance(value, bool | np.bool_):
        values = values_for(key, value, stage)
        # The program would take the next argument for the value.
        if "" in values:
            raise UsageError(f"{key} is empty")
        return [f"{flag}={text}" for text in values]
    if key in OPPOSITES:
        return [] if value else [OPPOSITES[key]]
    if not value and flag not in call([command, "--help"]).stdout.replace(",", " ").split():
        raise UsageError(f"{key} is not an option of {command}")
    return [flag] if value else []


def flags(command: str, options: Mapping[str, object], stage: Stage) -> list[str]:
    return [
        flag for key, value in options.items() for flag in flags_for(command, key, value, stage)
    ]
