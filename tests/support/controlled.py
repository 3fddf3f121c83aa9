"""Brief ways to write a model whose inputs control it, and to see what nnlap gives them."""

import numpy as np

from tests.support import models
from tests.support.product import BRIEFLY, nnlap, run

CONSTANTS = {
    "zero": np.array(0),
    "one": np.array(1),
    "two": np.array(2),
    "first": np.array([0]),
    "second": np.array([1]),
    "ones": np.ones(2, np.float32),
    "half": np.array(0.5, np.float32),
}


def model_of(inputs, body, outputs="float[] y", **weights):
    used = {name: value for name, value in CONSTANTS.items() if name in body}
    return models.onnx_model(f"({inputs}) => ({outputs}) {{ {body} }}", **used, **weights)


def made(model, *flags):
    """The result, and the inputs of its first sample."""
    result = run(model, *flags, "--no-check", "--dump-inputs", "inputs.npz")
    return result, dict(np.load("inputs.npz"))


def headline(*arguments, command="run"):
    brief = BRIEFLY if command == "run" else ["--time", "0.05"]
    return nnlap(command, *arguments, *brief).stdout.splitlines()[0]


def int32s(writer, *values):
    return writer.constant(np.array(values, np.int32))
