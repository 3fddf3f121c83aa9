"""nnlap on LiteRT's Interpreter, against a bare loop on the same library."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.harness import CPU, PROGRAMS, ROOT, Finding, Ratio, alternate, document_of, pinned
from bench.peers import Subject
from tests.support import classic_litert

ROUNDS = 61
ROUND_MS = 150


@dataclass
class Build:
    name: str
    program: Path
    library: Path | None = None

    def ours(self, model: Path, image: Path, runs: int) -> float:
        backend = "litert:interpreter" + (f",lib={self.library}" if self.library else "")
        arguments = [model, "-b", backend, "-i", f"@{image}", "--cpus", CPU, "--runs", runs]
        document = document_of("run", *arguments, "--no-check", program=self.program)
        return float(document["results"][0]["latency_ms"]["median"])

    def bare(self, model: Path, image: Path, runs: int) -> float:
        loop = [sys.executable, ROOT / "bench/interpreter_loop.py", model, image, runs]
        if self.library:
            return float(pinned(*classic_litert.loader(), *loop, self.library))
        return float(pinned(*loop))


def against_a_bare_loop(build: Build, size: int, folder: str) -> Finding:
    model, image = Subject("litert", size).path, Path(folder, "image.npy")
    np.save(image, np.random.default_rng(0).random((1, size, size, 3), np.float32))
    runs = max(10, round(ROUND_MS / build.bare(model, image, 5)))
    medians = alternate(
        ROUNDS,
        {
            "ours": lambda: build.ours(model, image, runs),
            "bare": lambda: build.bare(model, image, runs),
        },
    )
    ratio = Ratio.of(medians["ours"], medians["bare"])
    subject = f"{build.name}, {statistics.median(medians['ours']):.2f} ms: over a bare loop"
    return Finding(subject, str(ratio), "0.98 to 1.02", abs(ratio.median - 1) <= 0.02)


def against_bare_loops() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as folder:
        wheel = Build("the wheel", PROGRAMS / "nnlap")
        c_api = Build(
            "the C API", classic_litert.nnlap_for_c_library(folder), classic_litert.c_library()
        )
        for build, size in ((wheel, 128), (wheel, 224), (c_api, 64)):
            yield against_a_bare_loop(build, size, folder)
