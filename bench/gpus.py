"""Each GPU backend against its maker's own way of measuring it, and plans across CPU and GPU."""

import json
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.harness import (
    MODELS,
    ROOT,
    TOOLS,
    Finding,
    Ratio,
    alternate,
    document_of,
    measure,
    output_of,
)
from bench.peers import number_after
from bench.planning import describe, plan_and_race
from tests.support.product import SHARED_MODELS

ROUNDS = 7
RUNS = 300
IREE_MODEL = SHARED_MODELS / "onnx/ultraface_rfb_320.onnx"
PLANNED = (
    "more/tflite/movenet_lightning_int8.tflite",
    "tflite/hand_landmark_fp16.tflite",
    "onnx/ultraface_rfb_320.onnx",
)


def race(subject: str, ours: Callable[[], float], theirs: Callable[[], float]) -> Finding:
    medians = alternate(ROUNDS, {"ours": ours, "theirs": theirs})
    ratio = Ratio.of(medians["ours"], medians["theirs"])
    subject = f"{subject}, {statistics.median(medians['ours']):.2f} ms"
    return Finding(subject, str(ratio), "0.95 to 1.05", abs(ratio.median - 1) <= 0.05)


def against_python(backend: str, model: Path) -> Finding:
    arguments = [model, "-b", backend, "--runs", RUNS, "--warmup", 50, "--no-check"]
    return race(
        f"{backend} on {model.stem}",
        lambda: measure(*arguments)["latency_ms"]["median"],
        lambda: float(output_of(sys.executable, ROOT / "bench/gpu_loops.py", model, RUNS)),
    )


def litert_benchmark_on_gpu(model: Path) -> Finding:
    """It reads no output, so its clock stops when the work is queued."""
    report = MODELS / "litert-benchmark.json"
    output_of(TOOLS / "litert-benchmark", "--model", model, "--use_gpu", "--result_json", report)
    median = number_after(r'"median_ms":', report.read_text())
    return Finding("  litert-benchmark, which does not wait", f"{median:.2f} ms")


def iree_module(driver: str) -> Path:
    module = MODELS / f"{IREE_MODEL.stem}.{driver}.vmfb"
    if not module.exists():
        source = module.with_suffix(".mlir")
        output_of(TOOLS / "iree-import-onnx", IREE_MODEL, "--opset-version=17", "-o", source)
        flags = [f"--iree-hal-target-device={driver}", "--iree-cuda-target=sm_80"]
        output_of(TOOLS / "iree-compile", source, *flags, "--iree-opt-level=O2", "-o", module)
    return module


def against_iree_benchmark(driver: str) -> Finding:
    """That tool leaves its tensors on the device, so it is set against the compute leg."""
    module, image = iree_module(driver), "1x3x240x320xf32=0.5"
    (function,) = document_of("inspect", module)["model"]["signatures"]

    def ours() -> float:
        result = measure(module, "-b", f"iree:{driver}", "-i", image, "--time", 2)
        return float(result["backend"]["legs_ms"]["compute"])

    def theirs() -> float:
        flags = [f"--module={module}", f"--function={function['name']}", f"--input={image}"]
        flags += ["--benchmark_min_time=10x", "--benchmark_repetitions=15"]
        report = output_of(
            TOOLS / "iree-benchmark-module", *flags, f"--device={driver}", "--benchmark_format=json"
        )
        rows = json.loads(report)["benchmarks"]
        return float(next(row["real_time"] for row in rows if row["name"].endswith("_median")))

    return race(f"iree:{driver} on {IREE_MODEL.stem}", ours, theirs)


def findings_for(backend: str) -> Iterator[Finding]:
    if backend == "litert:gpu":
        for model in (
            MODELS / "branchy.tflite",
            SHARED_MODELS / "tflite/hand_landmark_fp16.tflite",
        ):
            yield against_python(backend, model)
            yield litert_benchmark_on_gpu(model)
    elif backend == "ort:webgpu":
        for model in (MODELS / "branchy.onnx", IREE_MODEL):
            yield against_python(backend, model)
    else:
        yield against_iree_benchmark(backend.removeprefix("iree:"))


def against_makers() -> Iterator[Finding]:
    listed = {row["name"]: row for row in document_of("backends")["backends"]}
    has_gpu = False
    for backend in ("litert:gpu", "ort:webgpu", "iree:vulkan", "iree:cuda"):
        if listed[backend].get("adapter", {"software": True})["software"]:
            yield Finding(f"{backend} has no real GPU here", "not run")
        else:
            has_gpu = True
            yield from findings_for(backend)
    for name in PLANNED if has_gpu else ():
        yield describe(f"the plan for {Path(name).stem}", plan_and_race(SHARED_MODELS / name), 1.02)
