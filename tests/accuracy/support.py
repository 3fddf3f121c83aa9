"""Models and samples whose accuracy NumPy can work out."""

from pathlib import Path

import numpy as np
import onnxruntime

from tests.support.models import onnx_model
from tests.support.product import nnlap

FEW_RUNS = ["--runs", 4, "--warmup", 0]
CLASSES = 8


def classifier(name="model.onnx", noise=0.0, tail="Softmax"):
    """Its top class is the largest of its inputs, or with noise, mostly that."""
    weights = np.eye(CLASSES) + noise * np.random.default_rng(1).normal(size=(CLASSES, CLASSES))
    tensor = f"float[1,{CLASSES}]"
    graph = f"({tensor} x) => ({tensor} y) {{ m = MatMul(x, w) y = {tail}(m) }}"
    return onnx_model(graph, name, w=weights.astype(np.float32))


def save_samples(samples, folder="samples"):
    """Each is an array, or arrays by name. Returns the option that gives them."""
    Path(folder).mkdir()
    for i, sample in enumerate(samples):
        np.savez(f"{folder}/{i}.npz", **(sample if isinstance(sample, dict) else {"x": sample}))
    return ["-i", f"@{folder}"]


def labelled_samples(count):
    """The samples, their labels, and the options that give both."""
    random = np.random.default_rng(2)
    labels = random.integers(CLASSES, size=count)
    samples = random.normal(size=(count, 1, CLASSES)) + 2 * np.eye(CLASSES)[labels, None]
    samples = samples.astype(np.float32)
    np.savetxt("labels.txt", labels, "%d")
    return samples, labels, [*save_samples(samples), "--labels", "labels.txt"]


def outputs_of(model, samples, output=0):
    session = onnxruntime.InferenceSession(model)
    feeds = [sample if isinstance(sample, dict) else {"x": sample} for sample in samples]
    return np.array([session.run(None, feed)[output] for feed in feeds], np.float64)


def classes_of(model, samples):
    return outputs_of(model, samples).reshape(len(samples), -1).argmax(1)


def cosine(a, b):
    return np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)


def measure(command, *arguments, **options):
    return nnlap(command, *arguments, *FEW_RUNS, "--json=-", **options).document


def accuracy_of(*arguments, **options):
    return measure("run", *arguments, **options)["results"][0]["accuracy"]


def against(original, other, *arguments):
    """The other model's result."""
    return measure("compare", original, other, *arguments)["results"][1]
