"""Other ways to measure a model with one thread. Each returns its median in milliseconds."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.harness import MODELS, PROGRAMS, ROOT, TOOLS, output_of, pinned
from examples import branchy
from examples.layers import OnnxLayers, TfliteLayers

WARMUP = 10


@dataclass
class Subject:
    """The example network on one engine, at one size of image."""

    engine: str
    size: int

    def __post_init__(self) -> None:
        extension, layers = (
            ("tflite", TfliteLayers()) if self.engine == "litert" else ("onnx", OnnxLayers())
        )
        self.path: Path = MODELS / f"branchy_{self.size}.{extension}"
        blocks = branchy.BLOCKS if self.size >= 32 else branchy.BLOCKS[:1]
        self.classes = branchy.CLASSES if self.size >= 32 else 10
        self.path.write_bytes(branchy.build(layers, self.size, blocks, self.classes))


def bare_loop(subject: Subject, library: str, runs: int) -> tuple[float, int]:
    """Also returns its peak RSS in kB."""
    arguments = [subject.engine, library, subject.path, subject.size, subject.classes, runs]
    nanoseconds, kilobytes = pinned(PROGRAMS / "bench-bare-loop", *arguments).split()
    return int(nanoseconds) / 1e6, int(kilobytes)


def litert_benchmark(model: Path, runs: int, pin: bool = True) -> float:
    counts = ["--num_runs", runs, "--warmup_runs", WARMUP, "--num_threads", 1]
    report = MODELS / "litert-benchmark.json"
    call = pinned if pin else output_of
    call(TOOLS / "litert-benchmark", "--model", model, *counts, "--result_json", report)
    return number_after(r'"median_ms":', report.read_text())


def makers_tool(subject: Subject, runs: int) -> float:
    if subject.engine == "ort":
        return float(
            pinned(sys.executable, ROOT / "bench/ort_binding.py", subject.path, WARMUP, runs)
        )
    if subject.engine == "litert":
        return litert_benchmark(subject.path, runs)
    settings = [
        "-hint",
        "none",
        "-nthreads",
        1,
        "-nstreams",
        1,
        "-pin",
        "NO",
        "-infer_precision",
        "f32",
    ]
    text = pinned(
        TOOLS / "benchmark_app", "-m", subject.path, "-api", "sync", "-niter", runs, *settings
    )
    return number_after("Median:", text) / (1000 if re.search(r"Median:.* us", text) else 1)


def number_after(label: str, text: str) -> float:
    return float(re.findall(label + r"\s*([\d.]+)", text)[0])
