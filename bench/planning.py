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
    ROOT,
    Finding,
    Ratio,
    document_of,
    figures_of,
    measure,
    ratio_between,
    timed_document_of,
)
from tests.support.product import SHARED_MODELS

LEAST_MILLISECONDS = 0.5
CLOSE_RIVAL = 1.5
DEFAULT_BUDGET = 60
SHORT_BUDGET = 5
SLOW_SEARCHES = ROOT / "build/slow-searches"


def simulated() -> Iterator[Finding]:
    figures = figures_of(PROGRAMS / "bench-scheduling", "scheduler")
    optimum, heft, seconds = (figures[n] for n in ("optimum_worst", "heft_worst", "huge_seconds"))
    yield Finding(
        "over the optimum, worst of 200 graphs", f"{optimum:.3f}", "1.03", optimum <= 1.03
    )
    measured = f"{heft:.3f}; median {figures['heft_median']:.3f}"
    yield Finding("over plain HEFT, worst of 200 graphs", measured, "1", heft <= 1 + 1e-6)
    yield Finding("scheduling 10,000 operators", f"{seconds:.2f} s", "1 s", seconds < 1)


def plan_from_cold(model: Path, *arguments: object) -> tuple[Any, float]:
    with tempfile.TemporaryDirectory() as costs:
        return timed_document_of("plan", model, "--costs", costs, *arguments)


@dataclass
class Outcome:
    document: Any  # Of `nnlap plan`.
    seconds: float
    over_best_single: Ratio  # This and the next two are from a fresh race.
    slow_gain: float | None
    worst_prediction: float  # A predicted ratio over the measured one.
    repeat: float | None  # The planner's own race of two singles, over the fresh one.

    @property
    def is_split(self) -> bool:
        return bool(self.document["plan"]["segments"] > 1)

    @property
    def gain(self) -> float:
        return 1 / self.over_best_single.median

    @property
    def bound(self) -> float:
        return float(self.document["planning"].get("gain_bound", 1))

    def describe_choice(self) -> str:
        plan = self.document["plan"]
        if self.is_split:
            return f"{plan['segments']} segments, {plan['executor']}"
        return str(plan["placement"][0]["backend"])


def find_rivals(document: Any) -> list[int]:
    """The plain single backends that might be the fastest, and at least two."""
    singles = [
        i
        for i, result in enumerate(document["results"])
        if result["status"] == "ok" and "plan" not in result
        if result["check"]["status"] != "differs" and "set." not in result["label"]
    ]
    singles.sort(key=lambda i: document["results"][i]["predicted_ms"])
    least = document["results"][singles[0]]["predicted_ms"]
    close = [i for i in singles if document["results"][i]["predicted_ms"] < CLOSE_RIVAL * least]
    rivals = singles[: max(2, len(close))]
    # Otherwise a plain choice that was first timed badly would count as a gain over itself.
    return [i for i in singles if i in rivals or i == document["winner"]]


def plan_and_race(model: Path, slow_plan: Path | None = None) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan.json")
        document, seconds = plan_from_cold(model, "-o", plan)
        raced = find_rivals(document)
        entrants: list[object] = [
            f"--backend={document['results'][i]['backend']['spec']}" for i in raced
        ]
        singles = range(len(raced))
        # A backend raced against itself would show only the machine's noise.
        if document["winner"] not in raced:
            raced.append(document["winner"])
            entrants += ["--plan", plan]
        entrants += ["--plan", slow_plan] if slow_plan else []
        race = document_of("compare", model, *entrants, "--no-check")

    def over(a: int, b: int, source: Any = race) -> Ratio:
        return Ratio(1, 1, 1) if a == b else ratio_between(source, a, b)

    def predicted(i: int) -> float:
        times = [document["results"][j]["predicted_ms"] for j in (i, raced[best])]
        return float(times[0] / times[1])

    best = min(singles, key=lambda i: over(0, i).median)
    misses = [predicted(i) / over(best, place).median for place, i in enumerate(raced)]
    if (split := document["planning"].get("best_split", raced[0])) not in raced:
        misses.append(predicted(split) / over(raced[best], split, document).median)
    repeat = None
    if (pair := document["planning"].get("rematch")) and {pair["a"], pair["b"]} <= set(raced):
        repeat = pair["ratio"] / over(raced.index(pair["a"]), raced.index(pair["b"])).median
    return Outcome(
        document,
        seconds,
        over(best, raced.index(document["winner"])),
        1 / over(best, len(raced)).median if slow_plan else None,
        max(misses, key=lambda miss: abs(miss - 1)),
        repeat,
    )


def describe(name: str, outcome: Outcome, most: float) -> Finding:
    slow = "" if outcome.slow_gain is None else f"; slow search {outcome.slow_gain:.2f}"
    measured = (
        f"{outcome.over_best_single}; bound {outcome.bound:.2f}{slow}; "
        f"prediction {outcome.worst_prediction:.2f}; {outcome.seconds:.1f} s"
    )
    subject = f"{name}: {outcome.describe_choice()}"
    return Finding(subject, measured, f"{most:.2f}", outcome.over_best_single.median <= most)


def generated_models() -> Iterator[Finding]:
    for name in ("two_halves", "two_towers"):
        yield describe(name, plan_and_race(MODELS / f"{name}.onnx"), 1 / 1.15)


def milliseconds_of(model: Path) -> float:
    try:
        return float(measure(model, "--runs", 9, "--no-check")["latency_ms"]["median"])
    except RuntimeError:
        return 0


def published() -> dict[Path, float]:
    """With their times on their home engines. MODELS=PATTERN in the environment takes only some."""
    pattern = os.environ.get("MODELS", "*")
    models = [m for kind in ("tflite", "onnx") for m in SHARED_MODELS.rglob(f"{pattern}.{kind}")]
    times = {model: milliseconds_of(model) for model in sorted(models, key=lambda m: m.stem)}
    return {model: time for model, time in times.items() if time >= LEAST_MILLISECONDS}


def slow_searches() -> Iterator[Finding]:
    """SEARCH_SECONDS=N in the environment limits each search, and a later run goes on."""
    SLOW_SEARCHES.mkdir(exist_ok=True)
    for model in published():
        plan = SLOW_SEARCHES / f"{model.stem}.json"
        seconds = os.environ.get("SEARCH_SECONDS", 1e6)
        counts = figures_of(PROGRAMS / "bench-slow-search", model, plan, SLOW_SEARCHES, seconds)
        tried, placements = (int(counts.get(name, 0)) for name in ("tried", "placements"))
        yield Finding(model.stem, f"{tried} of {placements} placements")


def sum_up(outcomes: list[Outcome]) -> Iterator[Finding]:
    def count(subject: str, holds: list[bool], least_share: float) -> Finding:
        measured, target = f"{sum(holds)} of {len(holds)}", f"{least_share:.0%}"
        return Finding(subject, measured, target, sum(holds) >= least_share * len(holds))

    yield count(
        "within 1.05 times the budget", [o.seconds <= 1.05 * DEFAULT_BUDGET for o in outcomes], 1
    )
    median = statistics.median(o.seconds for o in outcomes)
    yield Finding("the median model is settled in", f"{median:.1f} s", "15 s", median <= 15)
    found = [
        o.gain - 1 >= 0.9 * (o.slow_gain - 1)
        for o in outcomes
        if o.slow_gain and o.slow_gain >= 1.05
    ]
    if any(o.slow_gain for o in outcomes):
        yield count("90% of a gain that the slow search found", found, 1)
    else:
        yield Finding("the slow search, which is the benchmark slow-searches", "not run")
    yield count("within 2% of the best single backend", [o.gain >= 1 / 1.02 for o in outcomes], 1)
    yield count(
        "every predicted ratio within 10%",
        [abs(o.worst_prediction - 1) <= 0.1 for o in outcomes],
        0.9,
    )
    repeats = [abs(o.repeat - 1) for o in outcomes if o.repeat]
    if repeats:
        measured = f"{statistics.median(repeats):.1%}; at worst {max(repeats):.1%}"
        yield Finding("  two races of the same two backends differ by", measured)
    gain = statistics.geometric_mean(o.gain for o in outcomes)
    bound = statistics.geometric_mean(o.bound for o in outcomes)
    measured = f"{gain:.3f}; bound {bound:.3f}"
    yield Finding(
        "gain over the best single backend, geometric mean", measured, "1.10", gain >= 1.1
    )


def published_models() -> Iterator[Finding]:
    outcomes = []
    for model in published():
        slow_plan = SLOW_SEARCHES / f"{model.stem}.json"
        outcomes.append(plan_and_race(model, slow_plan if slow_plan.exists() else None))
        yield describe(model.stem, outcomes[-1], 1.02)
    if outcomes:
        yield from sum_up(outcomes)
    else:
        yield Finding("there are no models in ../shared/models", "not run")


def short_budgets() -> Iterator[Finding]:
    for model, milliseconds in published().items():
        budget = max(SHORT_BUDGET, round(milliseconds / 10, 1))  # It holds 100 runs.
        _, seconds = plan_from_cold(model, "--budget", budget)
        share = seconds / budget
        yield Finding(f"{model.stem} in {budget} s", f"{share:.2f} of it", "1.05", share <= 1.05)


def movenet_ten_times() -> Iterator[Finding]:
    model = SHARED_MODELS / "more/tflite/movenet_lightning_int8.tflite"
    if not model.exists():
        yield Finding("there is no MoveNet in ../shared/models", "not run")
        return
    tries = [plan_from_cold(model, "--budget", 15) for _ in range(10)]
    gains = sorted(document["plan"]["speedup_over_best_single"] for document, _ in tries)
    found = sum(gain > 1.3 for gain in gains)
    measured = f"{found} of 10; gains {gains[0]:.2f} to {gains[-1]:.2f}"
    yield Finding("MoveNet's split is found in 15 s", measured, "9", found >= 9)
    longest = max(seconds for _, seconds in tries)
    yield Finding("the longest try", f"{longest:.1f} s", "15.75 s", longest <= 15.75)
