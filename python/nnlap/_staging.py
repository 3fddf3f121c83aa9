"""Writes what is in memory to files, since those are all that the program reads."""

import itertools
import os
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from subprocess import CompletedProcess

import numpy as np

from nnlap._errors import UsageError
from nnlap._types import Array, Message, Samples

# An offset and what stands there. The program tells a format by itself, but engines, and the files
# that `tune` writes, go by the extension. ONNX has no such mark.
MAGIC = {
    ".tflite": (4, b"TFL3"),
    ".circle": (4, b"CIR0"),
    ".ort": (4, b"ORTM"),
    ".pte": (4, b"ET12"),
    ".gguf": (0, b"GGUF"),
}
# The program takes files of only one kind from a folder, and these count as one.
PICTURES = {".png", ".jpg", ".jpeg"}


def extension_for(model: memoryview) -> str:
    head = model.cast("B")[:8].tobytes()
    return next((name for name, (at, mark) in MAGIC.items() if head.startswith(mark, at)), ".onnx")


def as_array(tensor: object) -> Array:
    if not isinstance(tensor, np.ndarray | np.generic):
        raise UsageError(f"a tensor must be a NumPy array or a path, not {type(tensor).__name__}")
    if tensor.dtype.hasobject:
        raise UsageError("an array of objects is no tensor; convert it with astype")
    return tensor


def write_sample(sample: object, stem: Path) -> Path:
    if isinstance(sample, str | os.PathLike):
        source = Path(sample)
        if not source.is_file():
            raise UsageError(f"{source} is not a file")
        link = stem.with_suffix(source.suffix)
        link.symlink_to(source.absolute())
        return link
    if isinstance(sample, list | tuple):
        sample = {f"arr_{position}": tensor for position, tensor in enumerate(sample)}
    if not isinstance(sample, Mapping):
        np.save(stem.with_suffix(".npy"), as_array(sample))
        return stem.with_suffix(".npy")
    # numpy.savez cannot take an input that is named "file".
    with zipfile.ZipFile(stem.with_suffix(".npz"), "w") as archive:
        for name, tensor in sample.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, as_array(tensor))
    return stem.with_suffix(".npz")


def write_samples(samples: Iterable[object], folder: Path) -> None:
    folder.mkdir()
    first_kind = None
    for number, sample in enumerate(samples):
        try:
            # No row in a file of labels has such a name, so none can pair with the wrong sample.
            extension = write_sample(sample, folder / f"given-sample-{number}").suffix.lower()
        except UsageError as error:
            raise UsageError(f"sample {number}: {error}") from None
        kind = "picture" if extension in PICTURES else extension
        first_kind = kind if number == 0 else first_kind
        if kind != first_kind:
            raise UsageError(f"sample {number} is not of the same kind as the first")
    if first_kind is None:
        raise UsageError("there are no samples; an iterator serves only once")


class Stage:
    """The temporary files of one command."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._numbers = itertools.count()
        # A tokenizer is looked for beside a model and one folder up, and both must be ours.
        self._models = folder / "models"
        self._models.mkdir()

    def new_path(self, extension: str = "") -> Path:
        return self.folder / f"{next(self._numbers)}{extension}"

    def tensor(self, tensor: object) -> str:
        if isinstance(tensor, str | os.PathLike):
            return os.fspath(tensor)
        if isinstance(tensor, Samples | Iterator):
            write_samples(tensor, path := self.new_path())
        else:
            np.save(path := self.new_path(".npy"), as_array(tensor))
        return str(path)

    def model(self, model: object) -> str:
        if isinstance(model, str | os.PathLike):
            return os.fspath(model)
        content = model.SerializeToString() if isinstance(model, Message) else model
        if not isinstance(content, bytes | bytearray | memoryview):
            kind = type(model).__name__
            raise UsageError(f"a model must be a path, bytes or an onnx.ModelProto, not {kind}")
        earlier = len(list(self._models.iterdir()))
        stem = f"in-memory-{earlier + 1}" if earlier else "in-memory"
        path = self._models / (stem + extension_for(memoryview(content)))
        path.write_bytes(content)
        return str(path)

    def tidied(self, done: CompletedProcess[str]) -> CompletedProcess[str]:
        """Leaves the folder out of a model's path, so that it has one name in every run."""
        done.stdout = done.stdout.replace(f"{self._models}/", "")
        done.stderr = done.stderr.replace(f"{self._models}/", "")
        return done


@contextmanager
def staging() -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="nnlap-") as folder:
        yield Stage(Path(folder))
