"""What quantising needs to know of a model, in one form for both formats."""

import enum
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Sample = Sequence[Array]  # A tensor for each input.
Runner = Callable[[Sample], list[Array]]
Constants = Mapping[str, Array]
Range = tuple[float, float]


class Role(enum.Enum):
    CONVOLUTION = enum.auto()
    DEPTHWISE = enum.auto()
    MATRIX = enum.auto()  # A product with a constant matrix.
    RECURRENT = enum.auto()
    ARITHMETIC = enum.auto()  # No weights, and the engines have an integer kernel for it.
    MOVEMENT = enum.auto()  # Copies or picks values, so its output keeps its input's scale.
    OTHER = enum.auto()


STATIC_ROLES = frozenset(Role) - {Role.RECURRENT, Role.OTHER}


@dataclass(frozen=True)
class Weights:
    name: str
    bias: str | None
    output_axis: int
    input_axis: int | None  # None where no one axis runs over all of the input's channels.


@dataclass(frozen=True)
class Operator:
    """It includes a ReLU that follows it, as the engines' kernels do."""

    index: int
    name: str
    type: str
    role: Role
    inputs: tuple[str, ...]  # The float32 tensors that are not constant.
    outputs: tuple[str, ...]
    weights: Weights | None = None
    ceiling: float | None = float("inf")  # Of its activation; None if that is no plain clamp.
    keeps_channels: bool = False  # Scaling a channel of its input scales that of its output.


class Form(enum.Enum):
    LOSSLESS = enum.auto()
    F16 = enum.auto()
    DYNAMIC = enum.auto()
    STATIC = enum.auto()
    INT4 = enum.auto()


@dataclass(frozen=True)
class Recipe:
    name: str
    words: str
    form: Form
    engines: tuple[str, ...] = ()
    roles: frozenset[Role] = frozenset()  # Of the operators that it quantises.
    integer_outputs: bool = False  # The engine's kernels cannot turn integers into floats.
    integer_ports: bool = False
    weight_levels: int = 127  # On each side of zero.

    @property
    def can_mix(self) -> bool:
        return self.form in (Form.STATIC, Form.DYNAMIC) and not self.integer_ports


@dataclass
class Placement:
    """Which operators are quantised, and where tensors are rounded for them."""

    operators: list[Operator] = field(default_factory=list)
    at_source: set[str] = field(default_factory=set)  # Every consumer sees these rounded.
    at_entry: set[str] = field(default_factory=set)  # Only `operators` see these rounded.


@dataclass
class Quantization:
    placement: Placement = field(default_factory=Placement)
    ranges: Mapping[str, Range] = field(default_factory=dict)
    constants: Constants = field(default_factory=dict)  # They replace the model's own.


class Graph(ABC):
    """The main graph of a lossless variant."""

    recipes: Sequence[Recipe]  # All of the format's, the likeliest to win first.
    narrow_weights: int  # How many the model already holds in 16 bits or fewer.

    def __init__(
        self,
        operators: list[Operator],
        inputs: list[str],
        outputs: list[str],
        uses: Counter[str],
    ) -> None:
        self.operators = operators
        self.inputs = inputs
        self.outputs = outputs
        self.uses = uses  # How often each tensor is read, constants and the outputs included.
        self.producers = {tensor: op for op in operators for tensor in op.outputs}
        self.consumers: dict[str, list[Operator]] = defaultdict(list)
        for op in operators:
            for tensor in op.inputs:
                self.consumers[tensor].append(op)

    @abstractmethod
    def constant(self, name: str) -> Array: ...

    @abstractmethod
    def channel_axis(self, tensor: str) -> int: ...

    @abstractmethod
    def simulate(self, quantization: Quantization, watched: Sequence[str]) -> Runner:
        """Runs in float with the quantization's rounding, and returns the watched tensors."""

    @abstractmethod
    def watch_variant(self, path: Path, watched: Sequence[str]) -> Runner:
        """Runs a file that `write` made, and returns the watched tensors as real numbers."""

    @abstractmethod
    def write(self, recipe: Recipe, quantization: Quantization, path: Path) -> list[str]:
        """Makes a variant with the maker's tools, and returns the calls in words."""
