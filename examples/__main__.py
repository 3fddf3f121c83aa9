"""Writes the example models: python -m examples FOLDER."""

import argparse
from pathlib import Path

import numpy as np

from examples import branchy, small, splittable
from examples.layers import Layers, OnnxLayers, TfliteLayers


def write_all(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    formats: dict[str, type[Layers]] = {"tflite": TfliteLayers, "onnx": OnnxLayers}
    for extension, layers in formats.items():
        (folder / f"branchy.{extension}").write_bytes(branchy.build(layers()))
        (folder / f"small.{extension}").write_bytes(small.build(layers()))
    (folder / "two_halves.onnx").write_bytes(splittable.two_halves())
    (folder / "two_towers.onnx").write_bytes(splittable.two_towers())
    image = small.sample_input()
    np.save(folder / "small_input.npy", image)
    np.save(folder / "small_output.npy", small.compute(image))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    write_all(parser.parse_args().folder)
