"""The regression gate's rates, and what suites and reports cost."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.harness import MODELS, PROGRAMS, Finding, seconds_for
from bench.reports import time_report
from bench.verdicts import LENGTH, chain

NNLAP = PROGRAMS / "nnlap"
TRIALS = int(os.environ.get("TRIALS", "100"))
CELLS = 1000
CELL_OPTIONS = ["--runs=200", "--warmup=0", "--no-check"]


def gate() -> Iterator[Finding]:
    """Measures a model and a 10% longer one in turn, at default settings.

    Each measurement of the model is the old side for the next one of each. The two models differ in
    their outputs, which is accepted.
    """
    base, longer = chain(LENGTH), chain(LENGTH * 110 // 100)
    alarms = {"same": 0, "longer": 0}
    folder = MODELS.parent / "gate"
    folder.mkdir(exist_ok=True)
    seconds = [seconds_for(NNLAP, "run", base, "--json", folder / "same-0.json")]
    for trial in range(1, TRIALS + 1):
        for name, model in [("longer", longer), ("same", base)]:
            old, new = folder / f"same-{trial - 1}.json", folder / f"{name}-{trial}.json"
            seconds.append(seconds_for(NNLAP, "run", model, "--json", new))
            done = subprocess.run(
                [NNLAP, "diff", old, new, "--accept-outputs"], capture_output=True
            )
            alarms[name] += done.returncode == 1
    false, caught = alarms.values()
    yield Finding("false alarms", f"{false} of {TRIALS}", "at most 2%", false <= 0.02 * TRIALS)
    yield Finding(
        "10% slowdowns caught", f"{caught} of {TRIALS}", "at least 95%", caught >= 0.95 * TRIALS
    )
    yield Finding(
        "  each run took", f"{statistics.median(seconds):.1f} s, at most {max(seconds):.1f}"
    )


def finished(results: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in results.glob("*/result.json")}


def suite_and_report() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name:
        models, results, page = (Path(name, part) for part in ("models", "results", "page.html"))
        models.mkdir()
        for i in range(CELLS):
            shutil.copy(MODELS / "small.tflite", models / f"{i}.tflite")
        suite = [str(word) for word in (NNLAP, "suite", models, "-o", results, "--", *CELL_OPTIONS)]

        whole = 1000 * seconds_for(*suite) / CELLS
        phases = (
            json.loads(text)["results"][0]["phases_ms"] for text in finished(results).values()
        )
        added = whole - sum(sum(times.values()) for times in phases) / CELLS
        yield Finding(
            f"{CELLS} cells: each, beyond the engine's time",
            f"{added:.0f} ms",
            "under 50",
            added < 50,
        )

        yield from time_report(results, page)

        shutil.rmtree(results)
        kept: dict[Path, bytes] = {}
        for _ in range(10):
            with subprocess.Popen(suite, stderr=subprocess.DEVNULL) as process:
                time.sleep(1.5)
                process.kill()
            kept = finished(results) | kept
        lost = len(kept.items() - finished(results).items())
        yield Finding(
            "finished cells lost to ten kills",
            f"{lost} of {len(kept)}",
            "none",
            lost == 0 and bool(kept),
        )
