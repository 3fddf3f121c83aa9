"""A chain of like convolutions, one of which does ten times the work of the others."""

import numpy as np

from examples.layers import Layers, seeded_weights

SIZE = 32
CHANNELS = 48
CONVOLUTIONS = 7
LARGE = 4
# 9 x 10 taps against 3 x 3.
LARGE_MACS = SIZE * SIZE * CHANNELS * CHANNELS * 9 * 10


def build(layers: Layers) -> bytes:
    random = np.random.default_rng(2)
    x = layers.image(SIZE, CHANNELS)
    for position in range(CONVOLUTIONS):
        taps = (9, 10) if position == LARGE else (3, 3)
        x = layers.convolve(x, seeded_weights(random, *taps, CHANNELS, CHANNELS))
    return layers.classify(x, seeded_weights(random, CHANNELS, 10))


def large_index(extension: str) -> int:
    """The ONNX form starts with a transpose, and has each rectifier as an operator."""
    return LARGE if extension == "tflite" else 1 + 2 * LARGE
