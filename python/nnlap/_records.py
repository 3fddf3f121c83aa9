"""A result document's rows, as flat records."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

OPPOSITE_VERDICTS = {"faster": "slower", "slower": "faster"}


@dataclass(frozen=True)
class Record:
    """One result. What was not measured is None."""

    model: str
    shapes: str
    backend: str
    device: str
    status: str
    precision: str | None
    runs: int | None
    median_ms: float | None
    median_low_ms: float | None
    median_high_ms: float | None
    mean_ms: float | None
    p90_ms: float | None
    p99_ms: float | None
    inferences_per_second: float | None
    peak_rss_kb: int | None
    check: str | None
    warnings: tuple[str, ...]
    error: str | None
    accuracy_metric: str | None = None
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    budget: str | None = None
    depth: int | None = None  # This and the next seven are a generation's.
    prompt_tokens: int | None = None
    new_tokens: int | None = None
    ttft_ms: float | None = None
    prefill_tokens_per_second: float | None = None
    decode_tokens_per_second: float | None = None
    perplexity: float | None = None
    kl_divergence: float | None = None
    label: str | None = None
    baseline: str | None = None  # The label of the result that the ratio is taken against.
    ratio: float | None = None  # Its time over the baseline's.
    ratio_low: float | None = None
    ratio_high: float | None = None
    verdict: str | None = None
    accuracy_drop: float | None = None  # From the original's.


@dataclass(frozen=True)
class Operator:
    """One row of a profile."""

    model: str
    backend: str
    index: int | None
    name: str
    type: str
    time_ms: float
    share: float
    mapping: str


@dataclass(frozen=True)
class Module:
    """The operators of a profile whose names start alike."""

    model: str
    backend: str
    name: str
    depth: int
    count: int
    time_ms: float
    share: float


@dataclass(frozen=True)
class Advice:
    """One thing that a profile suggests, with the time at stake."""

    model: str
    backend: str
    kind: str
    message: str
    time_ms: float
    operators: list[int]


def model_of(result: dict[str, Any]) -> str:
    return str(result["model"].get("name", result["model"]["path"]))


def backend_of(result: dict[str, Any]) -> str:
    return str(result["label"] if "plan" in result else result["backend"]["spec"])


def record_of(result: dict[str, Any]) -> Record:
    latency = result.get("latency_ms", {})
    low, high = latency.get("median_ci95", (None, None))
    accuracy = result.get("accuracy", {})
    accuracy_low, accuracy_high = accuracy.get("ci95", (None, None))
    generation = result.get("generation", {})
    quality = generation.get("quality", {})
    return Record(
        model=model_of(result),
        shapes=", ".join("x".join(map(str, i["shape"])) or "scalar" for i in result["inputs"]),
        backend=backend_of(result),
        device=result["device"]["name"],
        status=result["status"],
        precision=result["backend"].get("precision"),
        runs=latency.get("n"),
        median_ms=latency.get("median"),
        median_low_ms=low,
        median_high_ms=high,
        mean_ms=latency.get("mean"),
        p90_ms=latency.get("p90"),
        p99_ms=latency.get("p99"),
        inferences_per_second=result.get("inferences_per_second"),
        peak_rss_kb=result.get("memory_kb", {}).get("peak_rss"),
        check=result.get("check", {}).get("status"),
        warnings=tuple(warning["code"] for warning in result["warnings"]),
        error=result.get("error"),
        accuracy_metric=accuracy.get("metric"),
        accuracy=accuracy.get("value"),
        accuracy_low=accuracy_low,
        accuracy_high=accuracy_high,
        budget=accuracy.get("budget", {}).get("status"),
        depth=generation.get("depth"),
        prompt_tokens=generation.get("prompt_tokens"),
        new_tokens=generation.get("new_tokens"),
        ttft_ms=generation.get("ttft_ms"),
        prefill_tokens_per_second=generation.get("prefill_tokens_per_second"),
        decode_tokens_per_second=generation.get("decode_tokens_per_second"),
        perplexity=quality.get("perplexity"),
        kl_divergence=quality.get("kl_divergence"),
        label=result.get("label"),
        accuracy_drop=accuracy.get("drop", {}).get("value"),
    )


def inverted(pair: dict[str, Any]) -> dict[str, Any]:
    inverse = {
        "ratio": 1 / pair["ratio"],
        "verdict": OPPOSITE_VERDICTS.get(pair["verdict"], pair["verdict"]),
    }
    if "ratio_ci95" in pair:
        inverse["ratio_ci95"] = [1 / end for end in reversed(pair["ratio_ci95"])]
    return inverse


def has_wrong_outputs(result: dict[str, Any]) -> bool:
    statuses = {result.get(key, {}).get("status") for key in ("check", "expect")}
    return not statuses.isdisjoint({"differs", "mismatch"})


def records_of(document: dict[str, Any]) -> list[Record]:
    """Ratios are against a tuning's original, a gate's first, the winner, or else the first."""
    results = document["results"]
    against: dict[int, dict[int, dict[str, Any]]] = defaultdict(dict)
    for pair in document.get("comparisons", []):
        against[pair["b"]].setdefault(pair["a"], pair)
        against[pair["a"]].setdefault(pair["b"], inverted(pair))
    winner = None if "gate" in document else document.get("winner")
    preferred = document.get("tuning", {}).get("original", winner)

    records = [record_of(result) for result in results]
    for index, pairs in against.items():
        # A sweep of generations compares only within each setting, so each has its own first.
        base = min(index, *pairs) if preferred is None else preferred
        pair = {"ratio": 1.0, "verdict": "baseline"} if base == index else pairs.get(base)
        if pair is None:
            continue
        low, high = pair.get("ratio_ci95", (None, None))
        records[index] = replace(
            records[index],
            baseline=results[base]["label"],
            ratio=pair["ratio"],
            ratio_low=low,
            ratio_high=high,
            verdict="differs" if has_wrong_outputs(results[index]) else pair["verdict"],
        )
    return records
