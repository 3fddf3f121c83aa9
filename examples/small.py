"""A classifier small enough for NumPy to say what its outputs must be."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from examples.layers import Floats, Layers, seeded_weights

SIZE = 8
CHANNELS = 3

_random = np.random.default_rng(2)
KERNELS = [seeded_weights(_random, side, side, CHANNELS, 4) for side in (1, 3)]
DENSE = seeded_weights(_random, 8, 5)


def build(layers: Layers) -> bytes:
    image = layers.image(SIZE, CHANNELS)
    branches = [layers.convolve(image, kernel) for kernel in KERNELS]
    return layers.classify(layers.concatenate(branches), DENSE)


def sample_input(seed: int = 0) -> Floats:
    return np.random.default_rng(seed).random((1, SIZE, SIZE, CHANNELS), np.float32)


def compute(image: Floats) -> Floats:
    means = []
    for kernel in KERNELS:
        margin = kernel.shape[0] // 2
        padded = np.pad(image[0], [(margin, margin), (margin, margin), (0, 0)])
        windows = sliding_window_view(padded, kernel.shape[:2], axis=(0, 1))
        means.append(np.einsum("yxihw,hwio->yxo", windows, kernel).clip(min=0).mean(axis=(0, 1)))
    odds = np.exp(np.concatenate(means) @ DENSE)
    return np.array([odds / odds.sum()], np.float32)
