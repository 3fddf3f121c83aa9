"""How often the interval of one command holds the median of forty reruns of it."""

import statistics
from collections.abc import Iterator

from bench.harness import Finding, measure
from bench.peers import Subject

RERUNS = 40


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
