"""The regression gate's rates, and what suites and reports cost."""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import MODELS, PROGRAMS, Finding, alternate, output_of
from bench.verdicts import LENGTH, TRIALS, chain
from tests.support.browser import chromium

NNLAP = PROGRAMS / "nnlap"
CELLS = 1000
CELL_OPTIONS = ["--runs=200", "--warmup=0", "--no-check"]


def gate() -> Iterator[Finding]:
    """Each trial measures a model twice and a 10% longer one once, for a second each."""
    base, longer = chain(LENGTH), chain(LENGTH * 110 // 100)
    alarms = {"same": 0, "longer": 0}
    with tempfile.TemporaryDirectory() as folder:
        for trial in range(TRIALS):
            later = [("same", base), ("longer", longer)][:: (-1) ** trial]
            for name, model in [("old", base), *later]:
                output_of(
                    NNLAP, "run", model, "--time=1", "--no-check", "--json", f"{folder}/{name}.json"
                )
            for name in alarms:
                command = [str(NNLAP), "diff", "old.json", f"{name}.json", "--accept-outputs"]
                alarms[name] += (
                    subprocess.run(command, cwd=folder, capture_output=True).returncode == 1
                )
    false, caught = alarms.values()
    yield Finding("false alarms", f"{false} of {TRIALS}", "at most 5%", false <= 0.05 * TRIALS)
    yield Finding(
        "10% slowdowns caught", f"{caught} of {TRIALS}", "at least 95%", caught >= 0.95 * TRIALS
    )


def seconds_for(*command: object) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def seconds_to_draw(page: Path) -> float:
    start = time.perf_counter()
    chromium(page, f"--screenshot={page.with_suffix('.png')}")
    return time.perf_counter() - start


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

        written = seconds_for(NNLAP, "report", results, "-o", page)
        yield Finding("their report is written in", f"{written:.2f} s", "under 2", written < 2)
        blank = Path(name, "blank.html")
        blank.touch()
        seconds = alternate(
            5, {"page": partial(seconds_to_draw, page), "blank": partial(seconds_to_draw, blank)}
        )
        drawn, started = map(statistics.median, seconds.values())
        yield Finding(
            "Chromium draws it in", f"{drawn - started:.2f} s", "under 2", drawn - started < 2
        )
        yield Finding("  after starting in", f"{started:.2f} s")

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
