"""`nnlap tune` against the float model, and against the makers' one-call recipes.

NNLAP_BENCH_MODELS=resnet8,yunet takes only those models.
"""

import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.harness import CPU, PROGRAMS, ROOT, Finding, Ratio, alternate, measure, output_of
from bench.trained import SHARED
from bench.tuning_cases import CASES, CIFAR, UNSCALED, Case

ROUNDS = 7
ROUND_SECONDS = 0.15
CLOSE = 1.1  # A one-call recipe this near the best one in the first race enters the fresh race.
MOST_BYTES = 25_000_000

Setting = tuple[object, ...]  # A model, and the flags that say how it runs.


@dataclass
class Row:
    case: Case
    seconds: float
    winner: str
    speedup: Ratio
    rival: str = ""  # The fastest one-call recipe within the budget.
    over_rival: Ratio | None = None
    mixing_gain: Ratio | None = None
    bound: float = 0  # The budget, or the end of tune's interval if that is past it.
    unseen_loss: float = 0


def against_one_call_recipes() -> Iterator[Finding]:
    known = {case.name: case for case in CASES}
    names = os.environ.get("NNLAP_BENCH_MODELS", "").replace(",", " ").split() or list(known)
    if unknown := set(names) - set(known):
        sys.exit(f"there is no model {', '.join(unknown)}; choose from {', '.join(known)}")
    rows = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(Trial(known[name], Path(folder)).row())
        yield from describe(rows[-1])
    yield from targets(rows)
    yield cifar_counts()


class Trial:
    def __init__(self, case: Case, folder: Path) -> None:
        self.case, self.folder, self.original = case, folder, case.path
        self.seen, self.unseen = folder / "seen", folder / "unseen"
        case.split_samples(self.seen, self.unseen)

    def nnlap(self, *arguments: object, samples: Path) -> Any:
        """Its status is not 0 where a candidate fails or misses the budget, which is a result."""
        words = [PROGRAMS / "nnlap", *arguments, "-i", f"@{samples}", *self.case.flags.split()]
        done = subprocess.run(
            [str(word) for word in [*words, "--cpus", CPU, "--json", "-"]],
            capture_output=True,
            text=True,
            env=os.environ | {"NNLAP_CACHE": str(self.folder / "cache")},
        )
        if not done.stdout:
            raise RuntimeError(f"{words} failed:\n{done.stderr}")
        return json.loads(done.stdout)

    def row(self) -> Row:
        start = time.perf_counter()
        command = ["tune", self.original, "-o", self.folder / "tuned", *self.case.budget]
        document = self.nnlap(*command, samples=self.seen)
        seconds = time.perf_counter() - start
        tuning, results = document["tuning"], document["results"]
        if "model" not in tuning:
            raise RuntimeError(f"{self.case.name} has no winner: {tuning.get('why_no_winner')}")
        winner = results[document["winner"]]

        rivals = self.fastest_one_call_recipes()
        settings = {"float": (self.original,), "tuned": (tuning["model"], "--plan", tuning["plan"])}
        settings |= rivals
        if "best_uniform" in tuning:
            settings["uniform"] = setting_of(results[tuning["best_uniform"]])
        times = alternate(
            ROUNDS, {name: functools.partial(self.median, how) for name, how in settings.items()}
        )

        variant = tuning["variants"][winner["variant"]]["name"]
        row = Row(
            self.case,
            seconds,
            f"{variant} on {backend_of(winner)}",
            Ratio.of(times["float"], times["tuned"]),
        )
        if rivals:
            row.rival = min(rivals, key=lambda name: statistics.median(times[name]))
            row.over_rival = Ratio.of(times["tuned"], times[row.rival])
        if "uniform" in times:
            row.mixing_gain = Ratio.of(times["uniform"], times["tuned"])
        claim = winner["accuracy"]["budget"]
        row.bound = max(claim["allowed"], claim["loss"].get("ci95", [0, 0])[1])
        row.unseen_loss = self.unseen_loss(winner, tuning)
        return row

    def median(self, setting: Setting) -> float:
        flags = ["--no-check", "--warmup", 3, "--time", ROUND_SECONDS]
        one = min(file for file in self.unseen.rglob("*") if file.is_file())
        (result,) = self.nnlap("run", *setting, *flags, samples=one)["results"]
        return float(result["latency_ms"]["median"])

    def fastest_one_call_recipes(self) -> dict[str, Setting]:
        """Each is judged on every backend, by the samples and the budget that `tune` had."""
        inputs, made = self.folder / "inputs", self.folder / "one-call"
        made.mkdir()
        dump = ["--no-check", "--runs", 1, "--dump-inputs", f"{inputs}/"]
        self.nnlap("run", self.original, *dump, samples=self.seen)
        files = sorted(inputs.iterdir())
        for file in set(files) - set(files[:: max(1, len(files) // 32)]):
            file.unlink()
        command = [sys.executable, "-m", "bench.one_call", self.original, inputs, made]
        output_of("env", f"--chdir={ROOT}", *command)

        engine = "ort" if self.original.suffix == ".onnx" else "litert"
        backends = [f"-b{spec}" for spec in (engine, "openvino", "openvino,precision=bf16")]
        models = [self.original, *sorted(made.glob(f"*{self.original.suffix}"))]
        brief = ["--runs", 12, "--warmup", 2, "--check-time", 2, *self.case.budget]
        results = self.nnlap("compare", *models, *backends, *brief, samples=self.seen)["results"]
        medians = {
            index: result["latency_ms"]["median"]
            for index, result in enumerate(results)
            if Path(result["model"]["path"]).parent == made
            and result.get("accuracy", {}).get("budget", {}).get("status") in ("met", "unsettled")
            and "latency_ms" in result
        }
        best = sorted(medians, key=lambda index: medians[index])[:2]
        near = [results[index] for index in best if medians[index] <= CLOSE * medians[best[0]]]
        return {f"{Path(r['model']['path']).stem} on {backend_of(r)}": setting_of(r) for r in near}

    def unseen_loss(self, winner: Any, tuning: Any) -> float:
        brief = ["--runs", 1, "--warmup", 0, *self.case.budget]
        model = Path(tuning["model"])
        if "plan" in winner or model.read_bytes() == self.original.read_bytes():
            # `run` holds a model to itself, so that must compute what the original does.
            assert tuning["variants"][winner["variant"]]["name"] in ("original", "lossless")
            command = ["run", model, "--plan", tuning["plan"]]
        else:
            command = ["compare", self.original, model, "-b", winner["backend"]["spec"]]
        results = self.nnlap(*command, *brief, samples=self.unseen)["results"]
        (result,) = [result for result in results if Path(result["model"]["path"]) == model]
        return float(result["accuracy"]["budget"]["loss"]["value"])


def setting_of(result: Any) -> Setting:
    return result["model"]["path"], "-b", result["backend"]["spec"]


def backend_of(result: Any) -> str:
    if "plan" in result:
        return "a plan with a cut"
    backend = result["backend"]
    return str(backend["engine"]) + (" bf16" if "bf16" in backend["spec"] else "")


def describe(row: Row) -> Iterator[Finding]:
    yield Finding(f"{row.case.name}: {row.winner}, in {row.seconds:.0f} s", f"×{row.speedup}")
    if row.over_rival:
        yield Finding(f"  its time over that of {row.rival}", str(row.over_rival))
    else:
        yield Finding("  no one-call recipe meets the budget", "")
    if row.mixing_gain:
        yield Finding("  its speed over the best uniform variant's", f"×{row.mixing_gain}")
    yield Finding("  loss on unseen samples", f"{row.unseen_loss:.4f}", f"at most {row.bound:.4f}")


def targets(rows: list[Row]) -> Iterator[Finding]:
    if ratios := [row.over_rival.median for row in rows if row.over_rival]:
        subject = f"Time over the best one-call recipe's, worst of {len(ratios)}"
        yield Finding(subject, f"{max(ratios):.3f}", "at most 1.03", max(ratios) <= 1.03)
    mean = statistics.geometric_mean(row.speedup.median for row in rows)
    subject = f"Speed over the float model's, geometric mean of {len(rows)}"
    yield Finding(subject, f"×{mean:.2f}", "at least 2.5", mean >= 2.5)
    mixed = sum(bool(row.mixing_gain and row.mixing_gain.median >= 1.2) for row in rows)
    yield Finding(
        "Models that mixing makes 1.2 times as fast", str(mixed), "at least 2", mixed >= 2
    )
    held = sum(row.unseen_loss <= row.bound for row in rows)
    subject = "The budget holds on unseen samples, within the interval"
    yield Finding(subject, f"{held} of {len(rows)}", "all", held == len(rows))
    if times := [row.seconds for row in rows if row.case.path.stat().st_size <= MOST_BYTES]:
        subject = "The longest tuning of a model of up to 25 MB"
        yield Finding(subject, f"{max(times):.0f} s", "at most 180 s", max(times) <= 180)


def cifar_counts() -> Finding:
    """The targets are those of LiteRT's own Python interface."""
    counts = []
    for kind in ("float", "int8"):
        model = SHARED / f"models/tflite/mlperf_tiny_resnet8_{kind}.tflite"
        flags = [*UNSCALED.split(), "--labels", "folders", "--no-check", "--runs", 1]
        accuracy = measure(model, "-i", f"@{CIFAR}", *flags)["accuracy"]
        counts.append(round(accuracy["value"] * accuracy["n"]))
    measured = " and ".join(map(str, counts))
    subject = "Right of 600 on CIFAR-10: ResNet-8 in float and in int8"
    return Finding(subject, measured, "451 and 450", counts == [451, 450])
