"""The scheduler on simulated costs, and the planner on real engines."""

import os
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.harness import (
    MODELS,
    PROGRAMS,
    Finding,
    Ratio,
    document_of,
    figures_of,
    measure,
    ratio_between,
)
from tests.support.product import SHARED_MODELS

LEAST_MILLISECONDS = 0.5
CLOSE_RIVAL = 1.3


def simulated() -> Iterator[Finding]:
    figures = figures_of(PROGRAMS / "bench-scheduling", "scheduler")
    optimum, heft, seconds = (figures[n] for n in ("optimum_worst", "heft_worst", "huge_seconds"))
    yield Finding(
        "over the optimum, worst of 200 graphs", f"{optimum:.3f}", "1.03", optimum <= 1.03
    )
    measured = f"{heft:.3f}; median {figures['heft_median']:.3f}"
    yield Finding("over plain HEFT, worst of 200 graphs", measured, "1", heft <= 1 + 1e-6)
    yield Finding("scheduling 10,000 operators", f"{seconds:.2f} s", "1 s", seconds < 1)


@dataclass
class Outcome:
    document: Any  # Of `nnlap plan`.
    over_best_single: Ratio  # In a fresh comparison.

    def result(self, role: str) -> Any:
        return self.document["results"][self.document["planning"][role]]

    @property
    def is_split(self) -> bool:
        return bool(self.document["plan"]["segments"] > 1)

    def time_over(self, a: int, b: int) -> float:
        return 1 if a == b else ratio_between(self.document, a, b).median

    def gain_from_engine(self) -> float:
        """Over the format's home engine at its best number of threads."""
        results, best = self.document["results"], self.document["planning"]["best_single"]
        home = results[0]["backend"]
        return min(
            self.time_over(best, i)
            for i, result in enumerate(results)
            if all(result["backend"][key] == home[key] for key in ("engine", "variant"))
        )

    def gain_from_splitting(self) -> float:
        return 1 / self.over_best_single.median if self.is_split else 1

    def predicted_over_measured(self, role: str) -> float:
        result = self.result(role)
        return float(result["predicted_ms"] / result["latency_ms"]["median"])


def plan_and_race(model: Path) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NNLAP_CACHE"] = folder
        plan = Path(folder, "plan.json")
        document = document_of("plan", model, "-o", plan)
        del os.environ["NNLAP_CACHE"]
        best = document["planning"]["best_single"]
        rivals = [
            result["backend"]["spec"]
            for i, result in enumerate(document["results"])
            if result["status"] == "ok" and "plan" not in result
            if result["check"]["status"] != "differs"
            if i == best or ratio_between(document, best, i).median < CLOSE_RIVAL
        ]
        backends = [f"--backend={rival}" for rival in rivals]
        race = document_of("compare", model, *backends, "--plan", plan, "--no-check")
    ratios = [ratio_between(race, i, len(rivals)) for i in range(len(rivals))]
    return Outcome(document, max(ratios, key=lambda ratio: ratio.median))


def describe(name: str, outcome: Outcome, most: float) -> Iterator[Finding]:
    chosen = outcome.document["results"][outcome.document["winner"]]["label"]
    ratio = outcome.over_best_single
    yield Finding(f"{name}: {chosen}", str(ratio), f"{most:.2f}", ratio.median <= most)
    planning = outcome.document["planning"]
    if "best_split" not in planning:
        yield Finding("  no split: " + planning.get("why_no_split", "none was correct"), "")
        return
    plan = outcome.result("best_split")["plan"]
    parts = ", ".join(f"{part} {time:.2f}" for part, time in plan["forecast_ms"].items())
    split = outcome.time_over(planning["best_single"], planning["best_split"])
    yield Finding(
        f"  best split: {plan['segments']} {plan['executor']}; {parts} ms", f"{split:.3f}"
    )
    single, cut = (outcome.predicted_over_measured(role) for role in ("best_single", "best_split"))
    close = max(abs(single - 1), abs(cut - 1)) <= 0.1
    subject = "  predicted over measured: single, split, their ratio"
    predicted = (
        outcome.result("best_split")["predicted_ms"] / outcome.result("best_single")["predicted_ms"]
    )
    yield Finding(subject, f"{single:.2f}, {cut:.2f}, {predicted / split:.2f}", "0.9 to 1.1", close)


def generated_models() -> Iterator[Finding]:
    for name in ("two_halves", "two_towers"):
        yield from describe(name, plan_and_race(MODELS / f"{name}.onnx"), 1 / 1.15)


def takes_long_enough(model: Path) -> bool:
    try:
        result = measure(model, "--time", 0.2, "--no-check")
    except RuntimeError:
        return False
    return bool(result["latency_ms"]["median"] >= LEAST_MILLISECONDS)


def published_models() -> Iterator[Finding]:
    """MODELS=PATTERN in the environment takes only some."""
    pattern = os.environ.get("MODELS", "*")
    models = [
        m for kind in ("tflite", "onnx") for m in SHARED_MODELS.glob(f"{kind}/{pattern}.{kind}")
    ]
    outcomes = []
    for model in filter(takes_long_enough, sorted(models)):
        outcomes.append(plan_and_race(model))
        yield from describe(model.stem, outcomes[-1], 1.02)
    if not outcomes:
        yield Finding("there are no models in ../shared/models", "not run")
        return
    winners = sum(outcome.gain_from_splitting() >= 1.05 for outcome in outcomes)
    yield Finding("splits that gain 5% or more", f"{winners} of {len(outcomes)}", "3", winners >= 3)
    engine = statistics.geometric_mean(outcome.gain_from_engine() for outcome in outcomes)
    splitting = statistics.geometric_mean(outcome.gain_from_splitting() for outcome in outcomes)
    measured = f"{engine * splitting:.3f} = {engine:.3f} × {splitting:.3f}"
    yield Finding("gain over the home engine: by engine, by splitting", measured)
