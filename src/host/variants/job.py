"""The model and the samples that nnlap hands over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .graph import Sample


@dataclass(frozen=True)
class Job:
    model: Path  # Only ever read.
    format: str  # "onnx" or "tflite".
    subgraph: int  # The entry point's.
    inputs: Sequence[str]  # By name, in the order of a sample.
    shapes: Sequence[Sequence[int] | None]  # By input; None where the samples differ.
    samples: Sequence[Sample]
    saturates: bool = False  # The device adds products of 8-bit numbers in 16 bits.
