"""Whether profiles blame the right operator, and what traces and intervals are worth."""

import tempfile
from collections.abc import Iterator

from bench.harness import (
    MODELS,
    PROGRAMS,
    Finding,
    Ratio,
    alternate,
    document_of,
    measure,
    output_of,
    pinned,
    quiet_and_beside_a_hog,
)
from examples import lopsided
from examples.layers import OnnxLayers, TfliteLayers

BACKENDS = {
    "tflite": ["litert:xnnpack", "litert:builtin", "openvino", "onert"],
    "onnx": ["ort", "openvino", "iree"],
}


def profiles() -> Iterator[Finding]:
    (MODELS / "lopsided.tflite").write_bytes(lopsided.build(TfliteLayers()))
    (MODELS / "lopsided.onnx").write_bytes(lopsided.build(OnnxLayers()))
    for condition in quiet_and_beside_a_hog():
        for extension, backends in BACKENDS.items():
            for backend in backends:
                yield from judge_profiles(
                    f"{condition}: {backend}, .{extension}", extension, backend
                )


def judge_profiles(subject: str, extension: str, backend: str) -> Iterator[Finding]:
    for model in ("lopsided", "branchy"):
        path = MODELS / f"{model}.{extension}"
        (result,) = document_of("profile", path, "-b", backend, "--time", 1)["results"]
        run = result["profile"]
        if model == "lopsided":
            slowest = max(result["operators"], key=lambda row: row["time_ms"])
            blamed = slowest.get("index") == lopsided.large_index(extension)
            yield Finding(
                subject,
                f"blames {slowest.get('index')}, at {slowest['share']:.0%}",
                "the large one",
                blamed,
            )
        explained = 1 - run["unaccounted_ms"] / run["run_ms"]
        measured = f"{explained:.1%}; overhead {run['overhead']['ratio']:.2f}"
        yield Finding(
            f"  operators' share of {model}", measured, "90 to 110%", abs(explained - 1) <= 0.1
        )


def host_side() -> dict[str, float]:
    with tempfile.NamedTemporaryFile() as file:
        lines = output_of(PROGRAMS / "bench-host-side", file.name).splitlines()
    return {subject: float(figure) for subject, figure in (line.split("\t") for line in lines)}


def traces() -> Iterator[Finding]:
    for condition in quiet_and_beside_a_hog():
        plain, _, traced = map(float, pinned(PROGRAMS / "bench-loop-overhead").split())
        yield Finding(
            f"{condition}: a span", f"{traced - plain:.1f} ns", "at most 60", traced - plain <= 60
        )
        yield Finding("  the loop with tracing off", f"{plain:.0f} ns", "at most 100", plain <= 100)
        seconds = host_side()["writing"]
        yield Finding("  writing a million events", f"{seconds:.2f} s", "under 1", seconds < 1)
    with tempfile.NamedTemporaryFile() as file:

        def median(*flags: object) -> float:
            return float(
                measure(MODELS / "branchy.tflite", "--time", 0.3, "--no-check", *flags)[
                    "latency_ms"
                ]["median"]
            )

        medians = alternate(21, {"traced": lambda: median("--trace", file.name), "plain": median})
    yield Finding(
        "a median with --trace, over one without",
        str(Ratio.of(medians["traced"], medians["plain"])),
    )


def simulated_intervals() -> Iterator[Finding]:
    for subject, share in host_side().items():
        if subject != "writing":
            yield Finding(subject, f"{share:.1%}", "at least 90%", share >= 0.9)
