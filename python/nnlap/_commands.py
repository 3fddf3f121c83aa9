import json
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlap._errors import CheckError, EngineError, MeasurementWarning, UsageError
from nnlap._program import call
from nnlap._results import Results

File = str | os.PathLike[str]
Tensor = NDArray[Any] | np.generic | File
Tensors = Tensor | Sequence[Tensor] | Mapping[str, Tensor]
Names = str | Sequence[str]

ERRORS = {1: CheckError, 2: UsageError}
OPPOSITES = {"check": "--no-check", "cool_down": "--cool-down=off"}
COMMA_LISTS = ("cpus", "image_mean", "image_scale")
TENSOR_OPTIONS = {"inputs": "input", "expect": "expect"}


def run(
    model: File,
    backend: str | None = None,
    *,
    inputs: Tensors | None = None,
    expect: Tensors | None = None,
    outputs: bool = False,
    **options: object,
) -> Results:
    """Measures a model on one backend. With `outputs`, the results have those too."""
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "outputs.npz")
        if outputs:
            options["dump"] = dump
        results = measure("run", [model], backend=backend, inputs=inputs, expect=expect, **options)
        if outputs:
            with np.load(dump) as arrays:
                results.outputs = dict(arrays)
    return results


def compare(
    models: File | Sequence[File],
    backends: Names | None = None,
    *,
    inputs: Tensors | None = None,
    expect: Tensors | None = None,
    **options: object,
) -> Results:
    """Races backends, or models, in paired rounds."""
    return measure(
        "compare", listed(models), backend=backends, inputs=inputs, expect=expect, **options
    )


def profile(
    models: File | Sequence[File],
    backends: Names | None = None,
    *,
    inputs: Tensors | None = None,
    expect: Tensors | None = None,
    **options: object,
) -> Results:
    """Finds where the time goes; see `Results.operators`."""
    return measure(
        "profile", listed(models), backend=backends, inputs=inputs, expect=expect, **options
    )


def plan(
    model: File,
    backends: Names | None = None,
    *,
    output: File | None = None,
    inputs: Tensors | None = None,
    expect: Tensors | None = None,
    **options: object,
) -> Results:
    """Finds the fastest correct way to run a model, and saves that plan in `output`."""
    return measure(
        "plan", [model], backend=backends, output=output, inputs=inputs, expect=expect, **options
    )


def tune(
    model: File,
    output: File,
    backends: Names | None = None,
    *,
    inputs: Tensors | None = None,
    **options: object,
) -> Results:
    """Finds the fastest form of a model within an accuracy budget, and writes it to `output`."""
    return measure("tune", [model], backend=backends, output=output, inputs=inputs, **options)


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def named_values(value: object) -> Iterator[tuple[str, Any]]:
    """Each value, after "NAME=" if it has a name."""
    if isinstance(value, Mapping):
        yield from ((f"{name}=", item) for name, item in value.items())
    else:
        yield from (("", item) for item in listed(value))


def tensor_file(tensor: object, folder: Path) -> str:
    if isinstance(tensor, str | os.PathLike):
        return os.fspath(tensor)
    if not isinstance(tensor, np.ndarray | np.generic):
        raise UsageError(f"a tensor must be a NumPy array or a path, not {type(tensor).__name__}")
    path = folder / f"{len(list(folder.iterdir()))}.npy"
    np.save(path, tensor, allow_pickle=False)
    return str(path)


def is_shape(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(n, int | np.integer) for n in value)


def shape_text(shape: Any) -> str:
    return ("x".join(map(str, shape)) or "scalar") if is_shape(shape) else str(shape)


def arguments_for(command: str, key: str, value: object, folder: Path) -> Iterator[str]:
    flag = "--" + TENSOR_OPTIONS.get(key, key).replace("_", "-")
    if value is None or (value is True and key in OPPOSITES):
        return
    if value is False and key in OPPOSITES:
        yield OPPOSITES[key]
    elif isinstance(value, bool):
        if not value and flag not in call([command, "--help"]).stdout.replace(",", " ").split():
            raise UsageError(f"{key} is not an option of {command}")
        yield from [flag] if value else []
    elif key in COMMA_LISTS:
        yield f"{flag}={','.join(map(str, listed(value)))}"
    elif key in TENSOR_OPTIONS:
        yield from (f"{flag}={name}@{tensor_file(t, folder)}" for name, t in named_values(value))
    elif key == "labels" and isinstance(value, list | tuple | np.ndarray):
        yield f"{flag}={tensor_file(np.asarray(value), folder)}"
    elif key in ("shape", "reshape"):
        shapes = named_values([value] if is_shape(value) else value)
        yield from (f"{flag}={name}{shape_text(shape)}" for name, shape in shapes)
    else:
        yield from (f"{flag}={name}{item}" for name, item in named_values(value))


def measure(command: str, models: Sequence[File], **options: object) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        flags = [
            a for key, v in options.items() for a in arguments_for(command, key, v, Path(folder))
        ]
        done = call([command, "--json=-", *flags, "--", *(os.fspath(model) for model in models)])
    document = json.loads(done.stdout) if done.stdout else {"results": [{}]}
    results = Results(document) if "model" in document["results"][0] else None
    if done.returncode != 0 or results is None:
        raise ERRORS.get(done.returncode, EngineError)(cause_in(done.stderr), results)
    chosen = document.get("winner", 0)
    for result in [document["results"][chosen]] if command == "tune" else document["results"]:
        for warning in result["warnings"]:
            message = f"{result['label']}: {warning['message']}"
            warnings.warn(message, MeasurementWarning, stacklevel=3)
    return results


def cause_in(messages: str) -> str:
    """The program's own words, without its notes and warnings."""
    kept = []
    keeping = False
    for line in messages.splitlines():
        if not line.startswith(" "):
            keeping = not line.startswith(("note: ", "warning: "))
        if keeping:
            kept.append(line.removeprefix("error: "))
    return "\n".join(kept) or messages.strip()
