"""Measures each tensor's values on the samples, and turns them into ranges to round to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .graph import Array, Graph, Placement, Quantization, Range, Role, Sample

# Large models stop early, after a count and not a time, so that the result is always the same.
MOST_ELEMENTS = 600_000_000
LEAST_SAMPLES = 16


@dataclass
class Channels:
    """Of one tensor, over all the samples. Each array has an entry for each channel."""

    low: Array
    high: Array
    mean: Array

    def scaled(self, factors: Array) -> "Channels":
        return Channels(self.low * factors, self.high * factors, self.mean * factors)

    @property
    def reach(self) -> Array:
        return np.asarray(np.maximum(np.abs(self.low), np.abs(self.high)))


Statistics = Mapping[str, Channels]


def calibrate(graph: Graph, samples: Sequence[Sample]) -> Statistics:
    operators = [op for op in graph.operators if op.role is not Role.OTHER]
    tensors = {tensor for op in operators for tensor in op.inputs + op.outputs}
    tensors |= graph.producers.keys() & graph.outputs
    tensors |= {name for name, x in zip(graph.inputs, samples[0], strict=True) if x.dtype == "f4"}
    watched = sorted(tensors)
    run = graph.simulate(Quantization(), watched)
    seen: dict[str, list[Channels]] = {name: [] for name in watched}
    elements = 0
    for count, sample in enumerate(samples):
        if count >= LEAST_SAMPLES and elements > MOST_ELEMENTS:
            break
        for name, values in zip(watched, run(sample), strict=True):
            elements += values.size
            if values.size:
                seen[name].append(summarise(values, graph.channel_axis(name)))
    return {name: merge(parts) for name, parts in seen.items()}


def summarise(values: Array, axis: int) -> Channels:
    values = np.atleast_2d(values)
    others = tuple(np.delete(np.arange(values.ndim), axis))
    low, high = values.min(others), values.max(others)
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        return summarise(np.nan_to_num(values, posinf=0, neginf=0), axis)
    return Channels(low, high, values.mean(others))


def merge(parts: list[Channels]) -> Channels:
    if not parts:
        return Channels(np.zeros(1), np.zeros(1), np.zeros(1))
    if len({part.low.shape for part in parts}) > 1:  # The axis follows the sample's length.
        parts = [
            Channels(p.low.min()[None], p.high.max()[None], p.mean.mean()[None]) for p in parts
        ]
    return Channels(
        np.min([part.low for part in parts], axis=0),
        np.max([part.high for part in parts], axis=0),
        np.asarray(np.mean([part.mean for part in parts], axis=0, dtype=np.float64)),
    )


def ranges_for(placement: Placement, statistics: Statistics) -> dict[str, Range]:
    """Tensors that are copied into one another share a range, so that the copy stays a copy."""
    groups = {name: {name} for name in statistics}
    for op in placement.operators:
        if op.role is Role.MOVEMENT:
            joined = set().union(*(groups[tensor] for tensor in op.inputs + op.outputs))
            groups |= dict.fromkeys(joined, joined)
    ranges: dict[str, Range] = {}
    for name, group in groups.items():
        if name not in ranges:
            low = min(0.0, *(float(statistics[member].low.min()) for member in group))
            high = max(0.0, *(float(statistics[member].high.max()) for member in group))
            ranges |= dict.fromkeys(group, (low, high) if high > low else (0.0, 1.0))
    return ranges
