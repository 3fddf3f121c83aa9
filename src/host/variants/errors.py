"""Measures what rounding costs: at a model's outputs, and at each operator's own."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np

from .graph import Array, Graph, Operator, Quantization, Runner, Sample

MOST_SAMPLES = 64
LEAST_SAMPLES = 2


def noise_share(actual: Array, exact: Array, mask: Array | None = None) -> float:
    """The power of the noise over that of the signal, and at most 1."""
    if actual.shape != exact.shape:
        return 1.0
    if mask is not None and exact.ndim > mask.ndim and exact.shape[: mask.ndim] == mask.shape:
        actual, exact = actual[mask], exact[mask]
    if exact.size == 0:
        return 0.0
    if exact.dtype.kind != "f":
        return float(np.mean(actual != exact))
    finite = np.isfinite(exact)
    if not finite.all():
        actual, exact = actual[finite], exact[finite]
    signal = exact.astype(np.float64).ravel()
    noise = actual.ravel() - signal
    share = float(noise @ noise) / max(float(signal @ signal), 1e-30)
    return min(share, 1.0) if math.isfinite(share) else 1.0


def attention_mask(graph: Graph, sample: Sample) -> Array | None:
    """What a model computes at the padding of a sentence is never used."""
    for name, values in zip(graph.inputs, sample, strict=True):
        if "mask" in name.lower() and values.ndim == 2 and np.isin(values, (0, 1)).all():
            return np.asarray(values != 0)
    return None


def losses(
    graph: Graph,
    operators: list[Operator],
    quantize: Callable[[list[Operator]], Quantization],
    samples: Sequence[Sample],
    seconds: float,
) -> dict[Operator, float]:
    """The error at the outputs when each operator alone is quantised.

    It takes as many samples as `seconds` allow. If even the fewest take too long, neighbours are
    quantised together and share their loss.
    """
    if not operators:
        return {}
    start = time.monotonic()
    run = graph.simulate(quantize([]), graph.outputs)
    exact = [run(samples[0])]
    to_prepare = time.monotonic() - start
    to_run = min(seconds_for(run, samples[0]) for _ in range(2))

    least = min(LEAST_SAMPLES, len(samples))
    affordable = max(1, int(seconds / (to_prepare + least * to_run)) - 1)
    size = math.ceil(len(operators) / affordable)
    groups = [operators[i : i + size] for i in range(0, len(operators), size)]
    count = int((seconds / (len(groups) + 1) - to_prepare) / to_run)
    samples = samples[: max(least, min(count, MOST_SAMPLES))]
    exact += [run(sample) for sample in samples[1:]]
    masks = [attention_mask(graph, sample) for sample in samples]

    found: dict[Operator, float] = {}
    for group in groups:
        run = graph.simulate(quantize(group), graph.outputs)
        power = sum(
            noise_share(actual, wanted, mask)
            for sample, outputs, mask in zip(samples, exact, masks, strict=True)
            for actual, wanted in zip(run(sample), outputs, strict=True)
        )
        found |= dict.fromkeys(group, math.sqrt(power / len(samples) / len(group)))
    return found


def seconds_for(run: Runner, sample: Sample) -> float:
    start = time.perf_counter()
    run(sample)
    return time.perf_counter() - start


def layer_errors(
    graph: Graph,
    operators: list[Operator],
    exact: Runner,
    actual: Runner,
    samples: Sequence[Sample],
    seconds: float,
) -> dict[Operator, float]:
    """Both runners return the first output of each operator."""
    deadline = time.monotonic() + seconds
    shares = []
    for sample in samples[:MOST_SAMPLES]:
        mask = attention_mask(graph, sample)
        pairs = zip(actual(sample), exact(sample), strict=True)
        shares.append([noise_share(ours, theirs, mask) for ours, theirs in pairs])
        if time.monotonic() > deadline:
            break
    return dict(zip(operators, np.sqrt(np.mean(shares, axis=0)).tolist(), strict=True))


def are_equal(ours: Runner, theirs: Runner, samples: Sequence[Sample]) -> bool:
    """But for the last bits, which folding changes."""
    return all(
        noise_share(a, b) < (1e-4 if b.dtype == np.float16 else 1e-7)
        for sample in samples[:3]
        for a, b in zip(ours(sample), theirs(sample), strict=True)
    )
