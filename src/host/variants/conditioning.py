"""Changes a model's weights so that it loses less when it is rounded."""

import math
from collections.abc import Iterable

import numpy as np

from .calibration import Channels, Statistics
from .graph import STATIC_ROLES, Array, Constants, Graph, Operator, Role, Weights

# A channel that the samples hardly stirred may be far larger on others.
MOST_GAIN = 16.0
HEADROOM = 1.5


def along(factors: Array, axis: int, like: Array) -> Array:
    return factors.reshape([-1 if i == axis else 1 for i in range(like.ndim)])


def per_channel(values: Array, axis: int) -> Array:
    """With a row for each channel."""
    return np.moveaxis(values, axis, 0).reshape(values.shape[axis], -1)


def owns(graph: Graph, weights: Weights) -> bool:
    return all(graph.uses[name] == 1 for name in (weights.name, weights.bias) if name)


def equalise(graph: Graph, statistics: Statistics) -> tuple[Constants, Statistics]:
    """Amplifies the quiet channels of a tensor, and damps the weights that read them.

    The float model computes what it did, while the one scale of each tensor now suits more of its
    channels. This is cross-layer equalisation (Nagel and others, 2019), by measured ranges.
    """
    constants: dict[str, Array] = {}
    scaled = dict(statistics)

    def rescale(name: str, axis: int, factors: Array) -> None:
        values = constants[name] if name in constants else graph.constant(name)
        constants[name] = (values * along(factors, axis, values)).astype(np.float32)

    for op in graph.operators:
        if op.role not in STATIC_ROLES or op.ceiling is None:
            continue
        if not op.weights or not owns(graph, op.weights):
            continue
        channels = graph.constant(op.weights.name).shape[op.weights.output_axis]
        tensors, readers = readers_of(graph, op, channels)
        if not readers or any(statistics[name].low.size != channels for name in tensors):
            continue
        gains = gains_for(statistics[op.outputs[0]], op.ceiling, [reader for reader, _ in readers])
        rescale(op.weights.name, op.weights.output_axis, gains)
        if op.weights.bias:
            rescale(op.weights.bias, 0, gains)
        for reader, axis in readers:
            assert reader.weights
            rescale(reader.weights.name, axis, 1 / gains)
        scaled |= {name: statistics[name].scaled(gains) for name in tensors}
    return constants, scaled


def readers_of(
    graph: Graph, source: Operator, channels: int
) -> tuple[list[str], list[tuple[Operator, int]]]:
    """The tensors that carry its channels, and the axes of the weights that read them.

    Both are empty if anything else would see the channels scaled.
    """
    tensors = [source.outputs[0]]
    readers = []
    for tensor in tensors:
        consumers = graph.consumers[tensor]
        if graph.uses[tensor] != len(consumers):
            return [], []
        for op in consumers:
            if op.keeps_channels and len(op.outputs) == 1:
                tensors.append(op.outputs[0])
                continue
            if not op.weights or not owns(graph, op.weights):
                return [], []
            axis = op.weights.output_axis if op.role is Role.DEPTHWISE else op.weights.input_axis
            if axis is None or graph.constant(op.weights.name).shape[axis] != channels:
                return [], []
            if (op.role is Role.MATRIX) != (source.role is Role.MATRIX):
                return [], []
            readers.append((op, axis))
    return tensors, readers


def gains_for(channels: Channels, ceiling: float, readers: list[Operator]) -> Array:
    reach = channels.reach.astype(np.float64)
    room = min(reach.max(), ceiling) / np.maximum(HEADROOM * reach, 1e-30)
    gains = np.clip(room, 1, MOST_GAIN)
    # A depthwise filter has a scale for each channel, which absorbs the damping. Other weights
    # share a scale across the channels that they read, so the two sides split the difference.
    if any(op.role is not Role.DEPTHWISE for op in readers):
        gains = np.sqrt(gains)
    return np.asarray(gains)


def make_room_for_bias(weights: Array, axis: int, bias: Array, operand: Channels) -> None:
    """A bias is an int32 in the step of a weight times that of the input.

    It would overflow where a filter has withered to almost nothing, so that gets one weight which
    is large enough to widen the step, and still too small to matter.
    """
    least = np.abs(bias) * 127 * 255 / 2**28 / (float(operand.reach.max()) or 1.0)
    filters = np.moveaxis(weights, axis, 0)
    for channel in np.flatnonzero(np.abs(per_channel(weights, axis)).max(axis=1) < least):
        filters[channel].flat[0] = least[channel]


def round_kernels(values: Array, weights: Weights) -> Array:
    """Rounds so that the errors within each kernel cancel, as SQuant does (Guo and others, 2022).

    Neighbouring pixels are alike, so it is mostly the sum of those errors that reaches the output.
    """
    channels = [axis for axis in {weights.output_axis, weights.input_axis} if axis is not None]
    moved = np.moveaxis(values, channels, range(len(channels)))
    kernels = moved.reshape(math.prod(moved.shape[: len(channels)]), -1)
    rounded = np.rint(kernels)
    if kernels.shape[1] > 1:
        errors = rounded - kernels
        excess = np.rint(errors.sum(axis=1, keepdims=True))
        # Those that were nearest to going the other way do so.
        ranks = np.argsort(np.argsort(-errors * np.sign(excess), axis=1), axis=1)
        rounded -= np.sign(excess) * (ranks < np.abs(excess))
    return np.moveaxis(rounded.reshape(moved.shape), range(len(channels)), channels)


def round_weights(
    graph: Graph,
    operators: Iterable[Operator],
    levels: int,
    constants: Constants,
    statistics: Statistics,
) -> dict[str, Array]:
    """Their weights on the steps that the tools will use, and biases that cancel the mean error."""

    def current(name: str) -> Array:
        return constants[name] if name in constants else graph.constant(name)

    changed = {}
    for op in operators:
        if not (weights := op.weights) or not owns(graph, weights):
            continue
        exact = current(weights.name)
        largest = np.abs(per_channel(exact, weights.output_axis)).max(axis=1)
        step = along(np.where(largest > 0, largest, 1) / levels, weights.output_axis, exact)
        levelled = round_kernels(exact / step, weights).clip(-levels, levels)
        changed[weights.name] = rounded = (levelled * step).astype(np.float32)
        axis = weights.output_axis if op.role is Role.DEPTHWISE else weights.input_axis
        channels = statistics.get(op.inputs[0])
        if weights.bias and channels:
            make_room_for_bias(rounded, weights.output_axis, current(weights.bias), channels)
        if (
            weights.bias
            and axis is not None
            and channels
            and channels.mean.size == exact.shape[axis]
        ):
            error = (rounded - exact) * along(channels.mean, axis, exact)
            drift = per_channel(error, weights.output_axis).sum(axis=1)
            changed[weights.bias] = (current(weights.bias) - drift).astype(np.float32)
    return changed
