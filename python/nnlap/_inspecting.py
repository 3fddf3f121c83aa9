"""What is in a model."""

import json
from dataclasses import dataclass, field
from typing import Any, Unpack

from nnlap._arguments import flags
from nnlap._errors import error_of
from nnlap._options import InspectOptions
from nnlap._program import call
from nnlap._staging import staging
from nnlap._types import Model


@dataclass(frozen=True)
class Port:
    """An input or an output. A free dimension is its name, or None if it has none."""

    name: str
    type: str
    shape: tuple[int | str | None, ...] | None  # None if even the rank is open.


@dataclass(frozen=True)
class OperatorCount:
    type: str
    count: int
    macs: float
    uncounted: int  # Those whose multiply-accumulates are not known, and so are not in `macs`.
    custom: bool


@dataclass(frozen=True)
class Signature:
    """An entry point. Where nnlap cannot see the graph, it has only its ports."""

    name: str
    inputs: list[Port]
    optional_inputs: list[Port]
    outputs: list[Port]
    precision: str | None
    parameters: int | None
    macs: float | None
    operators: list[OperatorCount]


@dataclass(frozen=True)
class ModelSummary:
    path: str
    format: str
    bytes: int
    signatures: list[Signature]
    document: dict[str, Any] = field(repr=False)  # All that --json writes.


def port_of(port: dict[str, Any]) -> Port:
    if "shape" not in port:
        return Port(port["name"], port["type"], None)
    names = dict(enumerate(port.get("dimension_names", [])))
    shape = (n if n >= 0 else names.get(axis) or None for axis, n in enumerate(port["shape"]))
    return Port(port["name"], port["type"], tuple(shape))


def signature_of(signature: dict[str, Any]) -> Signature:
    return Signature(
        name=signature["name"],
        inputs=[port_of(port) for port in signature["inputs"]],
        optional_inputs=[port_of(port) for port in signature.get("optional_inputs", [])],
        outputs=[port_of(port) for port in signature["outputs"]],
        precision=signature.get("precision"),
        parameters=signature.get("parameters"),
        macs=signature.get("macs"),
        operators=[
            OperatorCount(row["type"], row["count"], row["macs"], row["uncounted"], row["custom"])
            for row in signature.get("operators", [])
        ],
    )


def inspect(model: Model, **options: Unpack[InspectOptions]) -> ModelSummary:
    """Reads a model's ports, operators and size, without running it."""
    with staging() as stage:
        arguments = [*flags("inspect", options, stage), "--", stage.model(model)]
        done = stage.tidied(call(["inspect", "--json=-", *arguments]))
    if done.returncode != 0:
        raise error_of(done)
    document = json.loads(done.stdout)
    found = document["model"]
    signatures = [signature_of(signature) for signature in found["signatures"]]
    return ModelSummary(found["path"], found["format"], found["bytes"], signatures, document)
