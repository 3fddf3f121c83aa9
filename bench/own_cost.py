"""What nnlap itself adds, in time and in memory."""

import json
import statistics
import time
from collections.abc import Iterator

from bench.harness import MODELS, PROGRAMS, Finding, measure, output_of, pinned
from bench.peers import Subject, bare_loop

ENGINES_PHASES = ("engine_load", "load", "prepare", "first_run", "warmup", "timed")


def loop() -> Iterator[Finding]:
    turn, timed, _ = map(float, pinned(PROGRAMS / "bench-loop-overhead").split())
    yield Finding("the loop, for each inference", f"{turn:.0f} ns", "at most 100", turn <= 100)
    yield Finding("the part of that in the timed region", f"{timed:.0f} ns")


def own_milliseconds(*arguments: object) -> float:
    start = time.perf_counter()
    document = output_of(PROGRAMS / "nnlap", "run", *arguments, "--no-check", "--json", "-")
    wall = 1000 * (time.perf_counter() - start)
    result = json.loads(document)["results"][0]
    last_run = result["latency_ms"]["median"]  # The untimed one whose outputs are looked at.
    return wall - float(last_run + sum(result["phases_ms"][name] for name in ENGINES_PHASES))


def around_the_engine() -> Iterator[Finding]:
    for model, runs in [("branchy.tflite", 20), ("branchy.onnx", 20), ("small.tflite", 100_000)]:
        own = statistics.median(own_milliseconds(MODELS / model, "--runs", runs) for _ in range(9))
        yield Finding(f"own time: {model}, {runs} runs", f"{own:.0f} ms", "at most 50", own <= 50)
    for engine in ("litert", "ort", "openvino"):
        subject = Subject(engine, 224)
        result = measure(subject.path, "-b", engine, "--runs", 20)
        bare_kb = bare_loop(subject, result["backend"]["library"], 20)[1]
        added = (result["memory_kb"]["peak_rss"] - bare_kb) / 1024
        yield Finding(
            f"{engine}: peak RSS over a bare C loop's", f"{added:.1f} MB", "at most 8", added <= 8
        )
