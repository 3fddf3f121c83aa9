"""How often a comparison is right, and how soon: in replays, and live beside release 1.

The two models are chains of like convolutions, one 3% longer than the other.
"""

import os
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.harness import (
    MODELS,
    PROGRAMS,
    Finding,
    output_of,
    quiet_and_beside_a_hog,
    timed_document_of,
)
from bench.release_1 import release_1
from examples.layers import TfliteLayers, seeded_weights
from tests.support.product import SHARED_MODELS

TRIALS = int(os.environ.get("TRIALS", "40"))
REPLAYS = 1000
RECORDED_SECONDS = 50
LENGTH = 100
FIVE_MILLISECONDS = SHARED_MODELS / "onnx/ultraface_rfb_320.onnx"
DEFAULT_COMPARISONS = 5


def chain(length: int) -> Path:
    layers = TfliteLayers()
    random = np.random.default_rng(3)
    x = layers.image(24, 16)
    for _ in range(length):
        x = layers.convolve(x, seeded_weights(random, 3, 3, 16, 16))
    path = MODELS / f"chain_{length}.tflite"
    path.write_bytes(layers.classify(x, seeded_weights(random, 16, 10)))
    return path


def replay(series: str, ratio: float) -> dict[str, float]:
    command = [str(word) for word in (PROGRAMS / "bench-replay", "replay", REPLAYS, ratio)]
    lines = subprocess.run(command, input=series, capture_output=True, text=True, check=True).stdout
    return {name: float(figure) for name, figure in map(str.split, lines.splitlines())}


def replayed() -> Iterator[Finding]:
    for condition in quiet_and_beside_a_hog():
        for threads in (1, 2):
            series = output_of(
                PROGRAMS / "bench-replay", "record", chain(LENGTH), threads, RECORDED_SECONDS
            )
            (MODELS.parent / f"{condition.split()[-1]}-{threads}.series").write_text(series)
            same, slower = replay(series, 1), replay(series, 1.03)
            name = f"{condition}, threads={threads}, {same['replicates']:.0f} replicates"
            false = same["faster"] + same["slower"]
            yield Finding(f"{name}: false verdicts", f"{false:.1%}", "at most 2%", false <= 0.02)
            found = f"{slower['slower']:.1%}, in {slower['seconds']:.1f} s"
            yield Finding("  3% found", found, "at least 90%", slower["slower"] >= 0.9)
            ties = Finding("  same", f"{same['same']:.1%}, in {same['seconds']:.1f} s")
            if condition == "quiet":
                ties.target, ties.met = "at least 80%", same["same"] >= 0.8
            yield ties


def live() -> Iterator[Finding]:
    base, longer = chain(LENGTH), chain(LENGTH * 103 // 100)
    programs = {"now": PROGRAMS / "nnlap", "release 1": release_1()}
    for other, case, counted in [
        (base, "false verdicts", {"faster", "slower"}),
        (longer, "3% found", {"slower"}),
    ]:
        trials: dict[str, list[tuple[str, float]]] = {name: [] for name in programs}
        for _ in range(TRIALS):
            for name, program in programs.items():
                document, took = timed_document_of(
                    "compare", base, other, "--no-check", program=program
                )
                trials[name].append((document["comparisons"][0]["verdict"], took))
        for name, outcomes in trials.items():
            verdicts, seconds = zip(*outcomes, strict=True)
            count = sum(verdict in counted for verdict in verdicts)
            finding = Finding(f"{name}: {case}", f"{count} of {TRIALS}")
            if name == "now" and other == base:
                finding.target, finding.met = "at most 2%", count <= 0.02 * TRIALS
            elif name == "now":
                finding.target, finding.met = "at least 90%", count >= 0.9 * TRIALS
            yield finding
            yield Finding("  undecided", f"{verdicts.count('undecided')} of {TRIALS}")
            yield Finding(
                "  each took", f"{statistics.mean(seconds):.1f} s, at most {max(seconds):.1f}"
            )


def default_comparison() -> Iterator[Finding]:
    """Every backend that is ready, with its check."""
    programs = [PROGRAMS / "nnlap", release_1()]
    ours, theirs = zip(
        *(
            [timed_document_of("compare", FIVE_MILLISECONDS, program=each) for each in programs]
            for _ in range(DEFAULT_COMPARISONS)
        ),
        strict=True,
    )
    now, before = (statistics.median(took for _, took in side) for side in (ours, theirs))
    measured = f"{now / before:.2f}: {now:.1f} s, {before:.1f} s"
    yield Finding("its time over release 1's", measured, "at most 0.5", now <= before / 2)
    for name, side in [("now", ours), ("release 1", theirs)]:
        decided = sum(
            all(
                pair["verdict"] != "undecided"
                for pair in document["comparisons"]
                if document["winner"] in (pair["a"], pair["b"])
            )
            for document, _ in side
        )
        yield Finding(f"  {name}: a winner or a tie", f"{decided} of {DEFAULT_COMPARISONS}")
