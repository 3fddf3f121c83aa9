"""What running through a plan costs: nnlap's own share, and the engines' at each cut."""

import itertools
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness import (
    MODELS,
    PROGRAMS,
    Finding,
    document_of,
    figures_of,
    measure,
    ratio_between,
)

# Between the blocks of the example network, where one tensor crosses.
QUARTERS = {
    "tflite": ["0-9", "10-27", "28-54", "55-"],
    "onnx": ["0-19", "20-53", "54-104", "105-"],
}
ENGINES = {"tflite": ["litert", "openvino"], "onnx": ["ort", "openvino"]}


def executors() -> Iterator[Finding]:
    figures = figures_of(PROGRAMS / "bench-scheduling")
    linear, parallel, overlap = (figures[name] for name in ("linear_ns", "parallel_ns", "overlap"))
    yield Finding("a segment under linear", f"{linear:.0f} ns", "1 µs", linear <= 1000)
    yield Finding("a hand-over under parallel", f"{parallel:.0f} ns", "10 µs", parallel <= 10_000)
    yield Finding(
        "sleeping engines, over the ideal overlap", f"{overlap:.3f}", "1.10", overlap <= 1.1
    )
    rate = figures["pipeline"]
    subject = "a pipeline of sleeping engines, over its slowest stage's rate"
    yield Finding(subject, f"{rate:.3f}", "0.90", rate >= 0.9)
    for extension, (engine, _) in ENGINES.items():
        model = MODELS / f"branchy.{extension}"
        race = document_of("compare", model, "-b", engine, "--executor", "linear", "--time", 20)
        ratio = ratio_between(race, 0, 1)
        yield Finding(
            f"a plan of one segment over {engine}", str(ratio), "1.01", ratio.median <= 1.01
        )


def write_plan(path: Path, model: Path, backends: list[str]) -> None:
    measure(model, "--runs", 1, "--no-check", "--save-plan", path)
    quarters = zip(QUARTERS[model.suffix[1:]], itertools.cycle(backends))
    segments = [{"operators": operators, "backend": backend} for operators, backend in quarters]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"segments": segments}))


def for_each_pair() -> Iterator[Finding]:
    """Two plans that take turns in opposite order do the work of both backends, with six cuts."""
    for (extension, engines), threads in itertools.product(ENGINES.items(), (1, 2)):
        model = MODELS / f"branchy.{extension}"
        for pair in itertools.combinations_with_replacement(engines, 2):
            first, second = (f"{engine},threads={threads}" for engine in pair)
            with tempfile.TemporaryDirectory() as folder:
                one, other = Path(folder, "one.json"), Path(folder, "other.json")
                write_plan(one, model, [first, second])
                write_plan(other, model, [second, first])
                entrants = ["-b", first, "-b", second, "--plan", one, "--plan", other]
                race = document_of("compare", model, *entrants, "--runs", 240, "--no-check")
            whole = race["results"][0]["latency_ms"]["median"] * 1000
            other_whole, *plans = (ratio_between(race, 0, i).median for i in (1, 2, 3))
            cost = whole * (sum(plans) - 1 - other_whole) / 6
            own = max(s["transfer_ms"] for s in race["results"][2]["plan"]["placement"]) * 1000
            subject = f"a cut in .{extension}, {' and '.join(pair)}, threads={threads}"
            yield Finding(subject, f"{cost:.0f} µs; nnlap's {own:.1f}")
