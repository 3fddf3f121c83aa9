"""Makes this folder's programs: `python -m tests.support.pte.export [NAME...]`.

It needs PyTorch, torchao and the pinned ExecuTorch with its dependencies, in an environment of
their own.
"""

import sys
from collections.abc import Callable
from typing import Any

import executorch.kernels.quantized  # noqa: F401 (it gives the exporter their out variants)
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer import xnnpack_quantizer
from executorch.exir import ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.external_constants_pass import (
    delegate_external_constants_pass_unlifted,
)
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram, export
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from . import FOLDER
from .network import INPUT_SHAPE, WEIGHTS, pattern

Methods = dict[str, ExportedProgram]


class Features(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, 6, 3, padding=1)
        self.second = nn.Conv2d(6, 8, 2, stride=2)
        self.head = nn.Linear(8, 5)
        self.load_state_dict({name: torch.from_numpy(array) for name, array in WEIGHTS.items()})

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.second(self.first(image).relu()).relu()
        return features, self.head(features.mean(dim=(2, 3), keepdim=True).flatten(1))


class Lopsided(nn.Module):
    """Three convolutions, of which one does ten times the work of each other."""

    def __init__(self, heavy: int) -> None:
        super().__init__()
        heights = [10 if i == heavy else 1 for i in range(3)]
        self.layers = nn.Sequential(
            *(nn.Conv2d(8, 8, (h, 3), padding=(h // 2, 1), bias=False) for h in heights)
        )
        for layer in self.layers:
            layer.weight.data = torch.from_numpy(pattern(tuple(layer.weight.shape), 7))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)


class Counter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("total", torch.zeros(2))

    def forward(self, x: Tensor) -> Tensor:
        return self.total.add_(x) * 1


class Function(nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Any) -> Any:
        return self.function(*inputs)


def method(function: Callable[..., Any], *inputs: Any, free: Any = None) -> ExportedProgram:
    return export(Function(function), inputs, dynamic_shapes=free and (free,))


def image() -> Tensor:
    return torch.from_numpy(pattern(INPUT_SHAPE, 8))


def features() -> Methods:
    return {"forward": export(Features().eval(), (image(),))}


def features_in_channels_last() -> Methods:
    return {"forward": export(Features().eval(), (image().to(memory_format=torch.channels_last),))}


def features_in_int8() -> Methods:
    quantizer = xnnpack_quantizer.XNNPACKQuantizer()
    quantizer.set_global(xnnpack_quantizer.get_symmetric_quantization_config(is_per_channel=True))
    model = prepare_pt2e(features()["forward"].module(), quantizer)
    # These span both the tests' image and the inputs that nnlap generates.
    for sample in (image() * 2, image() + 0.5, torch.ones(INPUT_SHAPE)):
        model(sample)
    return {"forward": export(convert_pt2e(model), (image(),))}


def features_with_weights_apart(name: str) -> Methods:
    model = features()["forward"].module()
    delegate_external_constants_pass_unlifted(model, lambda _: name)
    return {"forward": export(model, (image(),))}


def lopsided() -> Methods:
    x = torch.ones(1, 8, 32, 32)
    free = ({2: Dim("height", min=16, max=1024), 3: Dim("width", min=4, max=128)},)
    names = ["first", "second", "third"]
    return {n: export(Lopsided(i).eval(), (x,), dynamic_shapes=free) for i, n in enumerate(names)}


def nudge(x: Tensor) -> Tensor:
    return x.add_(1) * 2


def methods() -> Methods:
    two = torch.ones(2)
    rows = ({0: Dim("rows", max=6)},)
    types = (torch.float16, torch.bfloat16, torch.float64, torch.int8, torch.int64, torch.bool)
    return {
        "count": export(Counter(), (two,)),
        "forward": method(lambda a, b: (a - b, a + b), two, two.clone()),
        # Each step's result may take the place of the input.
        "chain": method(lambda x: (-(-(-x).abs()).abs()).exp().sqrt(), torch.ones(64)),
        "nudge": method(nudge, two.clone()),
        "scalars": method(
            lambda n, x, f, on, _, word, y: (x.sub(y, alpha=n), None, n, f, on),
            *(3, two, 0.5, True, None, "four", two.clone()),
        ),
        "rows": method(lambda x: (x * 2, x.shape[0]), torch.ones(4, 3), free=rows),
        "branch": method(
            lambda x: torch.cond(x.sum() > 0, lambda y: y * 2, lambda y: y - 1, (x,)), two
        ),
        "types": method(lambda *xs: [x.flip(0) for x in xs], *(two.to(t) for t in types)),
        "noise": method(lambda x: x + torch.rand(2), two),
        "pick": method(lambda x, i: x.index_select(0, i), torch.ones(4), torch.tensor([1])),
    }


def write(
    name: str, programs: Methods, delegate: bool, constants: Any = None, **config: Any
) -> None:
    partitioner = [XnnpackPartitioner()] if delegate else None
    edge = to_edge_transform_and_lower(
        programs, partitioner=partitioner, constant_methods=constants
    )
    program = edge.to_executorch(ExecutorchBackendConfig(**config))
    (FOLDER / f"{name}.pte").write_bytes(program.buffer)
    program.write_tensor_data_to_file(str(FOLDER))


def write_unplanned(name: str) -> None:
    """The caller owns the memory of the inputs and outputs."""
    planning = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    chosen = {key: value for key, value in methods().items() if key in ("nudge", "rows", "chain")}
    write(name, chosen, False, memory_planning_pass=planning)


def write_mixed(name: str) -> None:
    """XNNPACK has no running sum."""
    forward = method(lambda x: (x * x).cumsum(1).sigmoid(), torch.ones(1, 4))
    write(name, {"forward": forward}, True)


WRITERS: dict[str, Callable[[str], None]] = {
    "features": lambda name: write(name, features(), True),
    "features_portable": lambda name: write(name, features(), False),
    "features_channels_last": lambda name: write(name, features_in_channels_last(), True),
    "features_int8": lambda name: write(name, features_in_int8(), True),
    "features_portable_int8": lambda name: write(name, features_in_int8(), False),
    "features_apart": lambda name: write(name, features_with_weights_apart(name), True),
    "features_portable_apart": lambda name: write(
        name, features(), False, external_constants=lambda _: name
    ),
    "lopsided": lambda name: write(name, lopsided(), True),
    "lopsided_portable": lambda name: write(name, lopsided(), False),
    "methods": lambda name: write(name, methods(), False, {"get_length": 128}),
    "unplanned": write_unplanned,
    "mixed": write_mixed,
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or WRITERS:
        WRITERS[chosen](chosen)
