"""Stacks of matrix products, which int8 speeds up on any CPU because it quarters their bytes."""

from pathlib import Path

import numpy as np
import onnxruntime

from tests.support import models
from tests.support.product import nnlap

ON_ORT = ["-b", "ort,precision=f32"]


def stack(width=1024, layers=6, fragile=None, name="stack.onnx"):
    """Layer `fragile` gets one huge input that it ignores, which ruins any shared scale."""
    random = np.random.default_rng(1)
    weights = {
        f"w{i}": random.normal(0, width**-0.5, (width, width)).astype(np.float32)
        for i in range(layers)
    }
    body = []
    for i in range(layers):
        source = f"v{i}"
        if i == fragile:
            weights["spike"] = np.float32([3000] + [0] * (width - 1))
            weights[f"w{i}"][0] = 0
            body.append(f'["spiked"] s = Add({source}, spike)')
            source = "s"
        body.append(f'["product{i}"] v{i + 1} = MatMul({source}, w{i})')
    ports = f"(float[batch,{width}] v0) => (float[batch,{width}] v{layers})"
    return models.onnx_model(f"{ports} {{ {' '.join(body)} }}", name, **weights)


def samples(count, width=1024, folder="samples", seed=0):
    Path(folder).mkdir()
    values = np.random.default_rng(seed).normal(size=(count, 1, width)).astype(np.float32)
    for i, sample in enumerate(values):
        np.save(f"{folder}/{i}.npy", sample)
    return values


def outputs_of(model, inputs):
    session = onnxruntime.InferenceSession(model)
    return np.concatenate([session.run(None, {"v0": sample})[0] for sample in inputs])


def mean_cosine(model, original, inputs):
    ours, theirs = outputs_of(model, inputs), outputs_of(original, inputs)
    norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return ((ours * theirs).sum(axis=1) / norms).mean()


def tune(model, *arguments, folder="tuned", **options):
    return nnlap("tune", model, "-o", folder, *arguments, "--json", "-", **options).document


def winner(document):
    return document["results"][document["winner"]]


def variant_of(document, result):
    return document["tuning"]["variants"][result["variant"]]
