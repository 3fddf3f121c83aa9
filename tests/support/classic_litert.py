"""Debian's libtensorflow-lite, which has the Interpreter's C API, and models that need that API."""

import shlex
import shutil
from pathlib import Path

import numpy as np

from examples.tflite_writer import TfliteWriter
from tests.support.models import save
from tests.support.product import NNLAP, ROOT

DELEGATE = ROOT / "build/tests/libnegating-delegate.so"
UNPACKED = ROOT / ".venv/debian-unstable"


def c_library():
    return next(UNPACKED.glob("usr/lib/*/libtensorflow-lite.so.*"))


def loader():
    """The library needs its own release's glibc, so a program that loads it starts with these."""
    folder = c_library().parent
    return [next(folder.glob("ld-linux*")), "--library-path", folder]


def nnlap_for_c_library(folder):
    """A copy of nnlap whose runner starts under that loader."""
    programs = Path(folder, "bin")
    programs.mkdir()
    engines = shlex.quote(str(ROOT / "build/lib/nnlap/engines"))
    command = shlex.join(map(str, [*loader(), NNLAP.with_name("nnlap-runner")]))
    runner = programs / "nnlap-runner"
    runner.write_text(f'#!/bin/sh\nNNLAP_ENGINE_PATH={engines} exec {command} "$@"\n')
    runner.chmod(0o755)
    return Path(shutil.copy(NNLAP, programs))


def accumulator(name="model.tflite"):
    """A recurrent cell that sums its inputs in a variable tensor, and gives twice the sum."""
    writer = TfliteWriter()
    x = writer.tensor([1, 2], name="x")
    state = writer.tensor([1, 2], name="state")
    writer.tensors[state].isVariable = True
    weights = [writer.constant(np.eye(2, dtype=np.float32)) for _ in range(2)]
    inputs = [x, *weights, writer.constant(np.zeros(2, np.float32)), state]
    total = writer.operator("RNN", inputs, writer.tensor([1, 2]), "RNNOptions")
    y = writer.operator("ADD", [total, total], writer.tensor([1, 2], name="y"), "AddOptions")
    writer.end_graph([x], [y])
    return save(writer, name)


def computed_shape(writer, x):
    """Always (-1, 2), though LiteRT cannot know that."""
    axis = writer.constant(np.array(0, np.int32))
    rows = writer.tensor([2], "i4")
    writer.operator("ARG_MAX", [x, axis], rows, "ArgMaxOptions", outputType=2)
    zero = writer.operator("ZEROS_LIKE", [rows], writer.tensor([2], "i4"))
    sizes = writer.constant(np.array([1, -2], np.int32))
    return writer.operator("SUB", [zero, sizes], writer.tensor([2], "i4"), "SubOptions")


def resized_output(name="model.tflite", late=False):
    """Gives twice its input, in a shape that is worked out as it runs.

    If `late`, the shapes are fixed, and an earlier resizing hides that of the output until a run.
    """
    batch = 1 if late else -1
    writer = TfliteWriter()
    x = writer.tensor([batch, 2], name="x")
    twice = writer.operator("ADD", [x, x], writer.tensor([batch, 2]), "AddOptions")
    shape = computed_shape(writer, x)
    if late:
        twice = writer.operator("RESHAPE", [twice, shape], writer.tensor([1, 2]))
    y = writer.operator("RESHAPE", [twice, shape], writer.tensor([batch, 2], name="y"))
    writer.end_graph([x], [y])
    return save(writer, name)


def late_second_output(dtype=np.float32, name="model.tflite"):
    """Gives twice its input, and then the input cast, in a shape that only a run tells."""
    writer = TfliteWriter()
    x = writer.tensor([1, 2], name="x")
    twice = writer.operator("ADD", [x, x], writer.tensor([1, 2], name="twice"), "AddOptions")
    y = writer.operator("CAST", [x], writer.tensor([1, 2], dtype))
    shape = computed_shape(writer, x)
    for _ in range(2):
        y = writer.operator("RESHAPE", [y, shape], writer.tensor([1, 2], dtype))
    writer.end_graph([x], [twice, y])
    return save(writer, name)


def add_chain(writer, operators, shape=(-1, 2), signature=""):
    tensors = [writer.tensor(shape, name="x")]
    for operator in operators:
        tensors.append(writer.operator(operator, tensors[-1:], writer.tensor(shape)))
    writer.end_graph(tensors[:1], tensors[-1:], signature)


def chain(*operators, name="model.tflite"):
    writer = TfliteWriter()
    add_chain(writer, operators)
    return save(writer, name)
