"""The forms that models, tensors and shapes may take."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@runtime_checkable
class Message(Protocol):
    """An `onnx.ModelProto`, known by its method so that onnx need not be installed."""

    def SerializeToString(self) -> bytes: ...


Item = TypeVar("Item")
ByPort = Mapping[Any, Item]  # By name, or by position.

File = str | os.PathLike[str]
Model = File | bytes | bytearray | memoryview | Message
Names = str | Sequence[str]
Array = NDArray[Any] | np.generic
Sample = Array | File | Sequence[Array] | ByPort[Array]


class Samples:
    """Many samples, where a plain list would be one tensor for each input.

    Each is an array, a file, or a list or a dict with an array for each input. They are written to
    a temporary folder as they come, so `items` may be larger than memory.
    """

    def __init__(self, items: Iterable[Sample]) -> None:
        self.items = items

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.items)


Tensor = Array | File | Samples | Iterator[Sample]
Tensors = Tensor | Sequence[Tensor] | ByPort[Tensor]

Shape = str | Sequence[int]
ShapeSweep = Shape | Sequence[Shape]
Shapes = ShapeSweep | ByPort[ShapeSweep]
