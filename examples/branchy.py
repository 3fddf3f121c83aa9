"""An image classifier of MobileNet's size, whose blocks each have three parallel branches."""

from collections.abc import Sequence

import numpy as np

from examples.layers import Features, Layers, seeded_weights

# The stride and the output channels of each block.
BLOCKS = [(2, 48), (2, 96), (1, 96), (2, 192), (1, 192), (1, 192), (2, 384), (1, 384)]
HEAD_CHANNELS = 1280
CLASSES = 1000


def build(
    layers: Layers,
    size: int = 224,
    blocks: Sequence[tuple[int, int]] = BLOCKS,
    classes: int = CLASSES,
) -> bytes:
    random = np.random.default_rng(1)

    def pointwise(x: Features, channels: int) -> Features:
        return layers.convolve(x, seeded_weights(random, 1, 1, x.channels, channels))

    def depthwise(x: Features, kernel: int, stride: int = 1) -> Features:
        return layers.convolve(x, seeded_weights(random, kernel, kernel, 1, x.channels), stride)

    x = layers.convolve(layers.image(size, 3), seeded_weights(random, 3, 3, 3, 32), stride=2)
    for stride, channels in blocks:
        x = depthwise(x, 3, stride)
        branches = [
            pointwise(depthwise(pointwise(x, channels * 3 // 2), kernel), channels // 3)
            for kernel in (3, 5)
        ]
        x = layers.concatenate([pointwise(x, channels // 3), *branches])
    x = pointwise(x, HEAD_CHANNELS)
    return layers.classify(x, seeded_weights(random, HEAD_CHANNELS, classes))
