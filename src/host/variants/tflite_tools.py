"""The recipes for .tflite, and the calls to AI Edge Quantizer that carry them out."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from . import tflite_running as tflite
from .graph import STATIC_ROLES, Form, Quantization, Recipe, Role
from .placement import INT4_BLOCK

PRODUCTS = frozenset({Role.CONVOLUTION, Role.MATRIX})
BOTH = ("litert", "openvino")

RECIPES = [
    Recipe("int8", "static int8", Form.STATIC, BOTH, STATIC_ROLES, integer_outputs=True),
    Recipe(
        "int8-io",
        "static int8, with int8 inputs and outputs",
        Form.STATIC,
        BOTH,
        STATIC_ROLES,
        integer_outputs=True,
        integer_ports=True,
    ),
    # XNNPACK has no dynamic depthwise kernel.
    Recipe("int8-dynamic", "dynamic int8", Form.DYNAMIC, ("litert",), PRODUCTS),
    Recipe(
        "int4",
        "4-bit weights for matrix products",
        Form.INT4,
        ("litert",),
        frozenset({Role.MATRIX}),
    ),
    Recipe("f16", "f16 weights", Form.F16, ("litert",), PRODUCTS | {Role.DEPTHWISE}),
]


def write(
    model: tflite.Model, subgraph: int, recipe: Recipe, how: Quantization, path: Path
) -> list[str]:
    from ai_edge_quantizer import Quantizer

    quantizer = Quantizer(bytearray(tflite.pack(model)))
    graph = model.subgraphs[subgraph]

    def matching(*operators: Iterable[int]) -> str:
        """The tool knows an operator by the names of its outputs, each followed by a ";"."""
        names = [tflite.name_of(tensor) for tensor in graph.tensors]
        scopes = ("".join(f"{names[index]};" for index in outputs) for outputs in operators)
        return f"^({'|'.join(map(re.escape, scopes))})$"

    outputs = [graph.operators[op.index].outputs for op in how.placement.operators]
    call = configure(quantizer, matching(*outputs), recipe)
    # It takes the ports for two more operators, and keeps one list of rules for each pattern.
    for side, ports in (("INPUT", graph.inputs), ("OUTPUT", graph.outputs)):
        pattern = f"(?#{side}){matching(ports)}"
        if recipe.integer_ports:
            quantizer.add_static_config(pattern, side, 8, 8)
        else:
            quantizer.update_quantization_recipe(pattern, side, None, "no_quantize")
    ranges = {
        name: {"min": np.array([low], np.float32), "max": np.array([high], np.float32)}
        for name, (low, high) in how.ranges.items()
    }
    result = quantizer.quantize(
        ranges or None, enable_progress_bar=False, enable_progress_report=False
    )
    made = tflite.unpack(result.quantized_model)
    restore_port_names(made.subgraphs[subgraph], graph)
    path.write_bytes(tflite.pack(made))
    return [f"ai_edge_quantizer.Quantizer.{call}"]


def configure(quantizer: Any, pattern: str, recipe: Recipe) -> str:
    from ai_edge_quantizer.qtyping import QuantGranularity

    match recipe.form:
        case Form.STATIC:
            quantizer.add_static_config(pattern, "*", 8, 8)
            return "add_static_config: s8 activations, s8 weights by channel"
        case Form.DYNAMIC:
            quantizer.add_dynamic_config(pattern, "*", 8)
            return "add_dynamic_config: s8 weights by channel"
        case Form.INT4:
            quantizer.add_dynamic_config(
                pattern, "*", 4, QuantGranularity[f"BLOCKWISE_{INT4_BLOCK}"]
            )
            return f"add_dynamic_config: 4-bit weights in blocks of {INT4_BLOCK}"
    quantizer.add_weight_only_config(pattern, "*", 16, algorithm_key="float_casting")
    return "add_weight_only_config: float_casting to 16 bits"


def restore_port_names(made: Any, original: Any) -> None:
    """The tool gives a new name to an output that it converts."""
    for ours, theirs in zip(made.outputs, original.outputs, strict=True):
        if ours != theirs:
            port, inner = made.tensors[ours], made.tensors[theirs]
            port.name, inner.name = original.tensors[theirs].name, port.name
