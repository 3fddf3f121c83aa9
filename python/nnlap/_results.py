import html
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from nnlap._program import Error, call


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
    depth: int | None = None  # This and the rest are a generation's.
    prompt_tokens: int | None = None
    new_tokens: int | None = None
    ttft_ms: float | None = None
    prefill_tokens_per_second: float | None = None
    decode_tokens_per_second: float | None = None
    perplexity: float | None = None
    kl_divergence: float | None = None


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
    )


class Results(list[Record]):
    """A command's results, which `pandas.DataFrame` takes as they are."""

    def __init__(self, document: dict[str, Any]) -> None:
        super().__init__(map(record_of, document["results"]))
        self.document = document  # All that --json writes.
        self.outputs: dict[str, NDArray[Any]] = {}  # From `run(..., outputs=True)`.

    @property
    def winner(self) -> Record | None:
        """Of a comparison, the fastest whose outputs are right; of a search, the choice."""
        index = self.document.get("winner")
        return None if index is None else record_of(self.document["results"][index])

    @property
    def comparisons(self) -> list[dict[str, Any]]:
        return list(self.document.get("comparisons", []))

    @property
    def operators(self) -> list[Operator]:
        return [
            Operator(
                model_of(result),
                backend_of(result),
                *map(row.get, ("index", "name", "type", "time_ms", "share", "mapping")),
            )
            for result in self.document["results"]
            for row in result.get("operators", [])
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """For `nnlap diff` and `nnlap report`."""
        Path(path).write_text(json.dumps(self.document, indent=2) + "\n", encoding="utf-8")

    def html(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            self.save(f"{folder}/result.json")
            done = call(["report", f"{folder}/result.json", f"--html={folder}/report.html"])
            if done.returncode != 0:
                raise Error(done.stderr)
            return Path(folder, "report.html").read_text(encoding="utf-8")

    def _repr_html_(self) -> str:
        page = html.escape(self.html())
        style = "width: 100%; height: 760px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
