"""Makes the variants of one model, and keeps what they have in common."""

import dataclasses
import functools
import importlib.metadata
from collections.abc import Collection
from pathlib import Path

from . import errors
from .calibration import Statistics, calibrate, ranges_for
from .conditioning import equalise, round_weights
from .graph import Constants, Form, Graph, Operator, Quantization, Recipe
from .job import Job
from .placement import alone, candidates, place

LOSSLESS = Recipe("lossless", "fixed shapes and folded constants", Form.LOSSLESS)
TOOLS = {
    "onnx": ("onnx", "onnxruntime"),
    "tflite": ("ai-edge-litert", "ai-edge-quantizer"),
}
# The share of the weights below which a recipe cannot pay.
LEAST_SHARE = 0.25


def write_lossless(job: Job, path: Path) -> list[str]:
    """Each format's tools are imported only when they are needed, since that takes a second."""
    if job.format == "onnx":
        from . import onnx_lossless

        return onnx_lossless.write(job, path)
    from . import tflite_lossless

    return tflite_lossless.write(job, path)


def read_graph(job: Job, lossless: Path) -> Graph:
    if job.format == "onnx":
        from .onnx_graph import OnnxGraph

        return OnnxGraph(lossless, job.inputs)
    from .tflite_graph import TfliteGraph

    return TfliteGraph(lossless, job.subgraph)


def record(job: Job, recipe: Recipe, calls: list[str], kept: list[str]) -> dict[str, object]:
    """All that it takes to make a variant again."""
    return {
        "recipe": recipe.name,
        "description": recipe.words,
        "tools": {name: importlib.metadata.version(name) for name in TOOLS[job.format]},
        "shapes": dict(zip(job.inputs, job.shapes, strict=True)),
        "calibration_samples": len(job.samples) if recipe.form is Form.STATIC else 0,
        "calls": calls,
        "kept_in_float": kept,
    }


class Maker:
    def __init__(self, job: Job, lossless: Path) -> None:
        self.job = job
        self.graph = read_graph(job, lossless)

    @functools.cached_property
    def recipes(self) -> dict[str, Recipe]:
        """Those that would change the model, the likeliest to win first."""
        suited = [recipe for recipe in self.graph.recipes if self.suits(recipe)]
        if self.job.saturates:
            suited = [for_saturating_cpu(recipe) for recipe in suited]
        return {recipe.name: recipe for recipe in [LOSSLESS, *suited]}

    def suits(self, recipe: Recipe) -> bool:
        def weights_of(operators: list[Operator]) -> int:
            return sum(self.graph.constant(op.weights.name).size for op in operators if op.weights)

        changed = weights_of(candidates(self.graph, recipe))
        total = weights_of(self.graph.operators) + self.graph.narrow_weights
        return changed > 0 and changed >= LEAST_SHARE * total

    @functools.cached_property
    def statistics(self) -> Statistics:
        return calibrate(self.graph, self.job.samples)

    @functools.cached_property
    def equalised(self) -> tuple[Constants, Statistics]:
        return equalise(self.graph, self.statistics)

    def quantization(self, recipe: Recipe, in_float: Collection[int]) -> Quantization:
        placement = place(self.graph, recipe, in_float)
        if recipe.form is not Form.STATIC:
            return Quantization(placement)
        constants, statistics = self.equalised
        rounded = round_weights(
            self.graph, placement.operators, recipe.weight_levels, constants, statistics
        )
        return Quantization(placement, ranges_for(placement, statistics), {**constants, **rounded})

    def make(self, name: str, in_float: Collection[int], path: Path) -> dict[str, object]:
        recipe = self.recipes[name]
        quantization = self.quantization(recipe, in_float)
        if not any(op.weights for op in quantization.placement.operators):
            raise ValueError("no operator is left to quantise")
        calls = self.graph.write(recipe, quantization, path)
        if recipe.form is Form.STATIC:
            calls.insert(0, "measure ranges, equalise channels and correct biases")
        kept = [op.name for op in self.graph.operators if op.index in in_float]
        return record(self.job, recipe, calls, kept)

    def losses(self, name: str, seconds: float) -> dict[Operator, float]:
        """Of the operators with weights. Those without follow their neighbours."""
        recipe = self.recipes[name]
        whole = place(self.graph, recipe, ())
        # The samples' whole range stands in for the ranges that a dynamic kernel finds as it runs.
        is_static = recipe.form is Form.STATIC
        constants, statistics = self.equalised if is_static else ({}, self.statistics)
        ranges = ranges_for(whole, statistics)

        def quantize(operators: list[Operator]) -> Quantization:
            known = statistics if is_static else {}
            rounded = round_weights(self.graph, operators, recipe.weight_levels, constants, known)
            return Quantization(alone(whole, recipe, operators), ranges, {**constants, **rounded})

        weighted = [op for op in whole.operators if op.weights]
        return errors.losses(self.graph, weighted, quantize, self.job.samples, seconds)

    def layer_errors(self, name: str, variant: Path, seconds: float) -> dict[Operator, float]:
        operators = [op for op in self.graph.operators if op.outputs]
        watched = [op.outputs[0] for op in operators]
        constants = self.equalised[0] if self.recipes[name].form is Form.STATIC else {}
        exact = self.graph.simulate(Quantization(constants=constants), watched)
        actual = self.graph.watch_variant(variant, watched)
        return errors.layer_errors(self.graph, operators, exact, actual, self.job.samples, seconds)


def for_saturating_cpu(recipe: Recipe) -> Recipe:
    """XNNPACK widens before it multiplies. The other engines overflow on full 8-bit weights."""
    if not recipe.can_mix or "litert" in recipe.engines:
        return recipe
    return dataclasses.replace(recipe, words=f"{recipe.words}, 7-bit weights", weight_levels=64)
