"""What the benchmarks share."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
PROGRAMS = ROOT / "build/bin"
TOOLS = ROOT / ".venv/bin"
MODELS = ROOT / "build/models"

# Each side of a comparison runs here, so that the two meet the same core.
CPU = str(max(os.sched_getaffinity(0)))


@dataclass
class Finding:
    subject: str
    measured: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        verdict = {None: "", True: "met", False: "MISSED"}[self.met]
        return f"  {self.subject:58} {self.measured:28} {self.target:14} {verdict}".rstrip()


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stdout


def seconds_for(*command: object) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def pinned(*command: object) -> str:
    return output_of("taskset", "--cpu-list", CPU, *command)


def document_of(*arguments: object, program: Path = PROGRAMS / "nnlap") -> Any:
    return json.loads(output_of(program, *arguments, "--json", "-"))


def timed_document_of(*arguments: object, program: Path = PROGRAMS / "nnlap") -> tuple[Any, float]:
    """Also the seconds that the command took."""
    start = time.perf_counter()
    return document_of(*arguments, program=program), time.perf_counter() - start


def measure(*arguments: object) -> Any:
    """The result of `nnlap run`."""
    return document_of("run", *arguments)["results"][0]


def ratio_between(document: Any, a: int, b: int) -> "Ratio":
    """Result b's time over result a's, with nnlap's own interval."""
    (pair,) = [pair for pair in document["comparisons"] if {pair["a"], pair["b"]} == {a, b}]
    power = 1 if pair["a"] == a else -1
    return Ratio(pair["ratio"] ** power, *sorted(end**power for end in pair["ratio_ci95"]))


def figures_of(*command: object) -> dict[str, float]:
    """From lines that each have a name and a number."""
    return {name: float(x) for name, x in map(str.split, output_of(*command).splitlines())}


def quiet_and_beside_a_hog() -> Iterator[str]:
    """Names each condition for as long as it holds."""
    yield "quiet"
    with subprocess.Popen([sys.executable, ROOT / "bench/hog.py"]) as hog:
        try:
            yield "beside a hog"
        finally:
            hog.kill()


def alternate(rounds: int, peers: dict[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Each peer's figure in each round. The order changes, so that drift favours none."""
    figures: dict[str, list[float]] = {name: [] for name in peers}
    order = random.Random(0)
    for _ in range(rounds):
        for name in order.sample(list(peers), len(peers)):
            figures[name].append(peers[name]())
    return figures


@dataclass
class Ratio:
    """The median over rounds, and the range that holds 90% of resampled medians."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, ours: list[float], theirs: list[float]) -> "Ratio":
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        draw = random.Random(0)
        medians = [statistics.median(draw.choices(ratios, k=len(ratios))) for _ in range(2000)]
        cuts = statistics.quantiles(medians, n=20)
        return cls(statistics.median(ratios), cuts[0], cuts[-1])

    def __str__(self) -> str:
        return f"{self.median:.3f} ({self.low:.3f} to {self.high:.3f})"


def rates_alike(subject: str, ours: list[float], theirs: list[float]) -> Finding:
    """Other guests only ever slow a round, so each side's best rounds are compared too."""
    ratio = Ratio.of(ours, theirs)
    our_best, their_best = (statistics.mean(sorted(side)[-3:]) for side in (ours, theirs))
    measured = f"{ratio}; best {our_best / their_best:.3f}"
    return Finding(subject, measured, "0.97 to 1.03", abs(ratio.median - 1) <= 0.03)
