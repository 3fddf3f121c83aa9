"""How far the median of a default `run` moves from one rerun to the next."""

import statistics
import time
from collections.abc import Iterator

from bench.harness import Finding, measure, timed_document_of
from bench.peers import Subject, litert_benchmark

RERUNS = 40
RERUNS_BESIDE_PEER = 20
PEER_RUNS = 50  # Its default.


def reruns() -> Iterator[Finding]:
    for subject in (Subject("litert", 224), Subject("ort", 64)):
        latencies = [measure(subject.path, "--no-check")["latency_ms"] for _ in range(RERUNS)]
        overall = statistics.median(latency["median"] for latency in latencies)
        name = f"{subject.engine}, {overall:.2f} ms"
        for key, target in [("median_ci95", "at least 34"), ("median_ci95_within_run", "")]:
            intervals = [latency[key] for latency in latencies]
            held = sum(low <= overall <= high for low, high in intervals)
            reach = statistics.median((high - low) / 2 / overall for low, high in intervals)
            measured = f"{held} of {RERUNS}, at ±{reach:.1%}"
            yield Finding(f"{name}: {key}", measured, target, held >= 34 if target else None)


def against_litert_benchmark() -> Iterator[Finding]:
    model = Subject("litert", 224).path
    medians: dict[str, list[float]] = {"nnlap": [], "litert-benchmark": []}
    seconds: dict[str, list[float]] = {name: [] for name in medians}
    quiet_seconds = []
    for _ in range(RERUNS_BESIDE_PEER):
        document, took = timed_document_of("run", model)
        (result,) = document["results"]
        medians["nnlap"].append(result["latency_ms"]["median"])
        seconds["nnlap"].append(took)
        if "set_aside" not in result and not result["warnings"]:
            quiet_seconds.append(took)
        start = time.perf_counter()
        medians["litert-benchmark"].append(litert_benchmark(model, PEER_RUNS, pin=False))
        seconds["litert-benchmark"].append(time.perf_counter() - start)

    ours, theirs = (statistics.stdev(each) / statistics.mean(each) for each in medians.values())
    measured = f"{ours / theirs:.2f}: {ours:.1%}, {theirs:.1%}"
    yield Finding("variation over litert-benchmark's", measured, "at most 0.5", ours <= theirs / 2)
    for name, each in seconds.items():
        yield Finding(f"  {name} took", f"{statistics.median(each):.1f} s, at most {max(each):.1f}")
    if quiet_seconds:
        took = statistics.median(quiet_seconds)
        subject = f"  in the {len(quiet_seconds)} reruns that met a quiet machine"
        yield Finding(subject, f"{took:.1f} s", "at most 2", took <= 2)
