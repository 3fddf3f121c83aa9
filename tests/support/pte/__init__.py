"""Small ExecuTorch programs. `export.py` makes them with PyTorch, which no test needs."""

import shutil
from pathlib import Path

import numpy as np

from . import network

FOLDER = Path(__file__).parent


def program(name: str) -> str:
    """Copies NAME.pte, and any file of its weights, into the current folder."""
    for file in FOLDER.glob(f"{name}.pt[ed]"):
        shutil.copyfile(file, file.name)
    return f"{name}.pte"


def known_answer() -> list[str]:
    """The arguments that give the network an image, and expect NumPy's outputs."""
    image = network.pattern(network.INPUT_SHAPE, 9) * 2
    np.save("image.npy", image)
    features, logits = network.outputs(image)
    np.savez("expected.npz", output0=features, output1=logits)
    return ["-i", "@image.npy", "--expect", "@expected.npz", "--atol", "1e-5", "--rtol", "0"]
