"""Which files of a mixed folder are its samples."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import models
from tests.support.product import refusal, run

SHAPE = (1, 2, 2, 3)


def save(path, value):
    """One sample that is filled with the value, in the format of the path's first extension."""
    tensor = np.full(SHAPE, value, np.uint8)
    kind = path.suffixes[0]
    with path.open("wb") as file:
        if kind == ".npy":
            np.save(file, tensor)
        elif kind == ".bin":
            file.write(tensor.tobytes())
        elif kind in (".csv", ".json"):
            text = str(tensor.ravel().tolist())
            file.write((text if kind == ".json" else text[1:-1]).encode())
        elif kind in (".txt", ".svg", ".ico"):
            file.write(b"about these files")
        else:
            Image.fromarray(tensor[0]).save(file, Image.registered_extensions()[kind])


def folder_of(samples, others):
    Path("in").mkdir()
    for value, name in enumerate([*samples.split(), *others.split()]):
        save(Path("in", name), value)
    return [models.identity("u8", "1,2,2,3"), "-i", "@in"]


@pytest.mark.parametrize(
    ("samples", "others"),
    [
        ("0.bin 1.bin", "preview.gif"),
        ("0.bin", "source.tif a.svg b.ico"),
        ("0.png 1.png", "mean.npy.bak plot.svg"),
        ("0.png 1.png", "preview.gif"),
        ("0.csv 1.csv", "README.txt"),
        ("0.bmp 1.gif", "mean.npy"),
        ("0.npy", "a.png b.png c.bin d.bin"),
        ("0.npy 1.npy", "0.json 1.json about.json"),
        ("0.png.1 1.png.1", "mean.npy.bak"),
    ],
)
def test_side_files_do_not_replace_the_samples(samples, others):
    run(*folder_of(samples, others), "--dump-inputs", "seen/")
    seen = [np.load(file)["x"].max() for file in sorted(Path("seen").iterdir())]
    assert seen == list(range(len(samples.split())))


@pytest.mark.parametrize("photos", ["0.png 1.png", "0.webp 1.webp"])
def test_photos_that_cannot_be_read_are_not_left_out(photos):
    assert "a TIFF image" in refusal(*folder_of(photos, "2.tif"))
