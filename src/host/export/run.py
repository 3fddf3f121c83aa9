"""Runs the segments in this folder on their engines, and compares the outputs with the vectors.

It needs NumPy and the engines that settings.json names, and no nnlap. It exits with 0 if the
outputs match, and with 1 if they do not or cannot be computed.
"""

import argparse
import graphlib
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from engines.common import Array, Json, numpy_type

FOLDER = Path(__file__).resolve().parent

# The engines must not report their use. OpenVINO sends nothing if it cannot import this package.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


def as_array(port: Json, value: Any) -> Array:
    """An engine's output, in the form of a vector."""
    if port["type"] == "other":  # A map has no vector.
        return np.empty(0)
    if value is None or (isinstance(value, list) and not value):
        return np.empty(0, numpy_type(port))
    if isinstance(value, list):  # A sequence.
        alike = len({item.shape for item in value}) == 1
        value = np.stack(value) if alike else np.concatenate([item.ravel() for item in value])
    array: Array = np.asarray(value)
    if array.dtype.kind in "OS":
        texts = [item.decode() if isinstance(item, bytes) else item for item in array.flat]
        return np.array(texts, str).reshape(array.shape)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


def run_segments(export: Json, inputs: list[Array]) -> list[Array]:
    """One after another, each after those that feed it. Executors differ only in speed."""
    made: dict[int, list[Array]] = {}

    def fetch(port: Json) -> Array:
        source = port["from"]
        if "input" in source:
            return inputs[int(source["input"])]
        return made[source["segment"]][int(source["output"])]

    feeders = {
        index: [port["from"]["segment"] for port in segment["inputs"] if "segment" in port["from"]]
        for index, segment in enumerate(export["segments"])
    }
    for index in graphlib.TopologicalSorter(feeders).static_order():
        segment = export["segments"][index] | {"shapes_change": export["shapes_change"]}
        file, name = segment["file"], segment["engine"]
        print(f"{file}: {name}:{segment['variant']}, planned with {segment['version']}", flush=True)
        run = importlib.import_module(f"engines.{name}").run
        # Copies, since an engine may write to its inputs.
        given = [fetch(port).copy() for port in segment["inputs"]]
        outputs = run(str(FOLDER / file), segment, dict(segment["settings"]), given)
        made[index] = [as_array(*pair) for pair in zip(segment["outputs"], outputs, strict=True)]
    return [fetch(port) for port in export["outputs"]]


def form_of(array: Array) -> str:
    return f"{'string' if array.dtype.kind == 'U' else array.dtype.name} {list(array.shape)}"


def load_vector(port: Json) -> Array:
    if "vector" not in port:
        raise RuntimeError(f"{port['name']!r} has no vector: {port['no_vector']}")
    try:
        array: Array = np.load(FOLDER / port["vector"])
    except (ValueError, EOFError) as error:
        raise RuntimeError(f"{port['vector']} is damaged: {error}") from error
    if form_of(array) != (form := form_of(np.empty(port["shape"], numpy_type(port)))):
        raise RuntimeError(f"{port['vector']} is {form_of(array)}, not {form}")
    return array


def difference(port: Json, actual: Array, expected: Array, tolerance: float) -> str:
    """Empty if the values match."""
    matches = actual == expected
    if actual.dtype.kind == "f" or "zero_point" in port:
        if np.isnan(actual).any() or np.isnan(expected).any():
            return "the output or its vector has NaN"
        sizes = np.abs(expected.astype(np.float64) - port.get("zero_point", 0))
        # The median, since a limit from the largest values would hide errors in all the others.
        usual = sizes[np.isfinite(sizes) & (sizes > 0)]
        limits = tolerance * (sizes + (np.median(usual) if usual.size else 0))
        with np.errstate(invalid="ignore"):
            errors = np.abs(actual.astype(np.float64) - expected)
        matches |= np.isfinite(errors) & (errors <= limits)
    if np.all(matches):
        return ""
    wrong = np.flatnonzero(~matches)
    found, wanted = actual.item(wrong[0]), expected.item(wrong[0])
    return f"{wrong.size} of {actual.size} elements; number {wrong[0]} is {found!r}, not {wanted!r}"


def judge(ports: list[Json], index: int, actual: Array, tolerance: float) -> tuple[str, str]:
    """A status, and the reason for it."""
    port = ports[index]
    if "vector" not in port:
        return "unchecked", port["no_vector"]
    expected = load_vector(port)
    if form_of(actual) != form_of(expected):
        return "differs", f"it is {form_of(actual)}, not {form_of(expected)}"
    if "counted_by" in port:  # Engines do not write the rows beyond the count.
        rows = int(load_vector(ports[port["counted_by"]]).item())
        actual, expected = actual[:, :rows], expected[:, :rows]
    if port.get("random") and not (actual.dtype.kind == "f" and np.isnan(actual).any()):
        return "unchecked", "it is random"
    if actual.size == 0:
        return "unchecked", "it has no elements"
    reason = difference(port, actual, expected, tolerance)
    return ("differs", reason) if reason else ("matches", form_of(actual))


def check(tolerance: float) -> None:
    export = json.loads((FOLDER / "settings.json").read_bytes())
    outputs = run_segments(export, [load_vector(port) for port in export["inputs"]])
    statuses = set()
    for index, actual in enumerate(outputs):
        status, reason = judge(export["outputs"], index, actual, tolerance)
        print(f"output {index} {export['outputs'][index]['name']!r} {status}: {reason}", flush=True)
        statuses.add(status)
    if "differs" in statuses:
        raise RuntimeError("the outputs differ from the vectors")
    if "matches" not in statuses:
        raise RuntimeError("no output could be compared")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    meaning = "the error allowed, as a share of an element's size plus the output's median size"
    parser.add_argument("--tolerance", type=float, default=0.001, help=meaning)
    try:
        check(parser.parse_args().tolerance)
    except Exception as error:  # Each engine has its own kinds.
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
