"""The network of the `features*.pte` programs, in NumPy, so that other formats can have it too.

    image    = 1x3x24x32
    hidden   = relu(conv(image, 3x3, stride 1, padding 1))     1x6x24x32
    features = relu(conv(hidden, 2x2, stride 2, no padding))   1x8x12x16
    logits   = linear(mean(features over height and width))    1x5

The outputs are `features` and then `logits`.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float32]

INPUT_SHAPE = (1, 3, 24, 32)


def pattern(shape: tuple[int, ...], salt: int) -> Array:
    """Scattered multiples of 1/256 in about ±0.5. Integers make them the same everywhere."""
    index = np.arange(np.prod(shape), dtype=np.int64) + 17 * salt
    return (((index * index * 31 + index * 97) % 251 - 125) / 256).astype(np.float32).reshape(shape)


# In PyTorch's and ONNX's layouts: out x in x height x width, and out x in.
WEIGHTS = {
    "first.weight": pattern((6, 3, 3, 3), 1),
    "first.bias": pattern((6,), 2),
    "second.weight": pattern((8, 6, 2, 2), 3),
    "second.bias": pattern((8,), 4),
    "head.weight": pattern((5, 8), 5),
    "head.bias": pattern((5,), 6),
}


def convolve(x: Array, layer: str, stride: int, padding: int) -> Array:
    weight, bias = WEIGHTS[f"{layer}.weight"], WEIGHTS[f"{layer}.bias"]
    padded = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    windows = sliding_window_view(padded, weight.shape[2:], axis=(2, 3))[:, :, ::stride, ::stride]
    y: Array = np.einsum("nchwij,ocij->nohw", windows, weight) + bias[:, None, None]
    return y


def outputs(image: Array) -> tuple[Array, Array]:
    hidden = np.maximum(convolve(image, "first", stride=1, padding=1), 0)
    features = np.maximum(convolve(hidden, "second", stride=2, padding=0), 0)
    return features, features.mean(axis=(2, 3)) @ WEIGHTS["head.weight"].T + WEIGHTS["head.bias"]
