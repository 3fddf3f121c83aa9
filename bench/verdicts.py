"""How often a comparison is right, beside two runs of LiteRT's own tool, one after the other.

The two models are chains of like convolutions, one 3% longer than the other. Each pair of runs of
the maker's tool is judged as its users would: by whether the medians are over 1% apart.
"""

import os
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.harness import MODELS, Finding, document_of, quiet_and_beside_a_hog
from bench.peers import litert_benchmark
from examples.layers import TfliteLayers, seeded_weights

TRIALS = int(os.environ.get("TRIALS", "100"))
LENGTH = 100
NOISE_FLOOR = 1.01
PEER_RUNS = 300


def chain(length: int) -> Path:
    layers = TfliteLayers()
    random = np.random.default_rng(3)
    x = layers.image(24, 16)
    for _ in range(length):
        x = layers.convolve(x, seeded_weights(random, 3, 3, 16, 16))
    path = MODELS / f"chain_{length}.tflite"
    path.write_bytes(layers.classify(x, seeded_weights(random, 16, 10)))
    return path


def our_verdict(first: Path, second: Path) -> tuple[str, float, float]:
    """Also the ratio, and the seconds that the command took."""
    start = time.monotonic()
    (comparison,) = document_of("compare", first, second, "--no-check")["comparisons"]
    return comparison["verdict"], comparison["ratio"], time.monotonic() - start


def peers_verdict(first: Path, second: Path) -> str:
    before, after = (litert_benchmark(path, PEER_RUNS, pin=False) for path in (first, second))
    if after > before * NOISE_FLOOR:
        return "slower"
    return "faster" if before > after * NOISE_FLOOR else "same"


def against_back_to_back() -> Iterator[Finding]:
    base, longer = chain(LENGTH), chain(LENGTH * 103 // 100)
    for condition in quiet_and_beside_a_hog():
        for other, case, counted in [
            (base, "false verdicts", {"faster", "slower"}),
            (longer, "3% found", {"slower"}),
        ]:
            trials = [
                (*our_verdict(base, other), peers_verdict(base, other)) for _ in range(TRIALS)
            ]
            verdicts, ratios, seconds, theirs = zip(*trials, strict=True)
            ours = sum(verdict in counted for verdict in verdicts)
            target, met = (
                ("at most 5%", ours <= 0.05 * TRIALS)
                if other == base
                else ("at least 90%", ours >= 0.9 * TRIALS)
            )
            yield Finding(f"{condition}: {case}", f"{ours} of {TRIALS}", target, met)
            peer = sum(verdict in counted for verdict in theirs)
            yield Finding("  by litert-benchmark, back to back", f"{peer} of {TRIALS}")
            yield Finding("  our median ratio", f"{statistics.median(ratios):.3f}")
            took = f"{statistics.median(seconds):.1f} s, at most {max(seconds):.1f}"
            yield Finding("  our time for each", took, "at most 10", max(seconds) <= 10)
