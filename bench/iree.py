"""nnlap against iree-benchmark-module on the same module, and what embedding Python adds."""

import contextlib
import json
import os
import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from bench.harness import CPU, MODELS, PROGRAMS, TOOLS, Finding, Ratio, alternate, measure, pinned
from bench.peers import Subject

ROUNDS = 11
ROUND_MS = 400


@contextlib.contextmanager
def empty_cache() -> Iterator[Path]:
    """So that the one module in it is the one just compiled."""
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NNLAP_CACHE=cache):
        yield Path(cache)


def its_own_tool(module: Path, image: Path, runs: int) -> float:
    """It gives only means, so this is the median of the means of short batches."""
    batches = min(runs, 20)
    report = pinned(
        TOOLS / "iree-benchmark-module",
        f"--module={module}",
        "--function=main",
        "--device=local-sync",
        f"--input=@{image}",
        f"--benchmark_min_time={runs // batches}x",
        f"--benchmark_repetitions={batches}",
        "--benchmark_format=json",
    )
    rows = [row for row in json.loads(report)["benchmarks"] if row["run_type"] == "iteration"]
    return float(statistics.median(row["real_time"] for row in rows))


def medians_of(model: Path, size: int) -> dict[str, list[float]]:
    with empty_cache() as cache:
        image = cache / "image.npy"
        np.save(image, np.random.default_rng(0).random((1, size, size, 3), np.float32))
        runs = round(ROUND_MS / measure(model, "-b", "iree", "--time", 0.2)["latency_ms"]["median"])
        (module,) = cache.glob("*.vmfb")
        ours = [module, "--signature", "main", "-i", f"@{image}", "--cpus", CPU, "--runs", runs]
        return alternate(
            ROUNDS,
            {
                "ours": lambda: measure(*ours)["latency_ms"]["median"],
                "theirs": lambda: its_own_tool(module, image, runs),
            },
        )


def against_its_own_tool() -> Iterator[Finding]:
    for size in (32, 224):
        medians = medians_of(Subject("ort", size).path, size)
        ratio = Ratio.of(medians["ours"], medians["theirs"])
        subject = f"{statistics.median(medians['ours']):.2f} ms: over iree-benchmark-module"
        yield Finding(subject, str(ratio), "0.97 to 1.03", abs(ratio.median - 1) <= 0.03)
    medians = medians_of(MODELS / "small.onnx", 8)
    added = statistics.median(
        a - b for a, b in zip(medians["ours"], medians["theirs"], strict=True)
    )
    yield Finding("what calling through Python adds to a run", f"{1000 * added:.1f} µs")


def as_a_stand_in() -> Iterator[Finding]:
    """The same command line, given to each."""

    def real_time(*command: object) -> float:
        return float(json.loads(pinned(*command))["benchmarks"][0]["real_time"])

    for size in (32, 224):
        with empty_cache() as cache:
            measure(Subject("ort", size).path, "-b", "iree", "--runs", 1)
            (module,) = cache.glob("*.vmfb")
            flags = [f"--module={module}", "--function=main", f"--input=1x{size}x{size}x3xf32=0.5"]
            flags += ["--device=local-sync", "--benchmark_format=json"]
            ours = partial(real_time, PROGRAMS / "nnlap", "compat", "iree-benchmark-module", *flags)
            theirs = partial(real_time, TOOLS / "iree-benchmark-module", *flags)
            times = alternate(2 * ROUNDS, {"ours": ours, "theirs": theirs})
        ratio = Ratio.of(times["ours"], times["theirs"])
        subject = f"{statistics.median(times['ours']):.2f} ms: over the real one"
        yield Finding(subject, str(ratio), "0.97 to 1.03", abs(ratio.median - 1) <= 0.03)
