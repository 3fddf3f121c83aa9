"""The regression gate's rates, and what suites and reports cost."""

import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import MODELS, PROGRAMS, Finding, alternate, seconds_for
from bench.verdicts import LENGTH, chain
from tests.support.browser import ask, chromium
from tests.support.nights import at_time, changed, day, write_night

NNLAP = PROGRAMS / "nnlap"
TRIALS = int(os.environ.get("TRIALS", "100"))
CELLS = 1000
CELL_OPTIONS = ["--runs=200", "--warmup=0", "--no-check"]
NIGHTS = 365
CELLS_A_NIGHT = 20
RUNS_A_NIGHT = int(os.environ.get("RUNS", "1000"))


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


def seconds_to_draw(page: Path) -> float:
    start = time.perf_counter()
    chromium(page, f"--screenshot={page.with_suffix('.png')}")
    return time.perf_counter() - start


def time_report(results: Path, page: Path) -> Iterator[Finding]:
    written = statistics.median(seconds_for(NNLAP, "report", results, "-o", page) for _ in range(3))
    yield Finding("their report is written in", f"{written:.2f} s", "under 2", written < 2)
    blank = page.with_name("blank.html")
    blank.touch()
    seconds = alternate(
        5, {"page": partial(seconds_to_draw, page), "blank": partial(seconds_to_draw, blank)}
    )
    drawn, started = map(statistics.median, seconds.values())
    yield Finding(
        "Chromium draws it in", f"{drawn - started:.2f} s", "under 2", drawn - started < 2
    )
    yield Finding("  after starting in", f"{started:.2f} s")


def write_year(folder: Path) -> dict[str, str]:
    """One real result, scaled by 2% of noise, with a spike on one night in 30.

    Every other cell takes 10% longer from some night on. Returns that day for each of those.
    """
    measured = folder.with_name("measured.json")
    seconds_for(NNLAP, "run", MODELS / "small.tflite", f"--runs={RUNS_A_NIGHT}", "--json", measured)
    document = json.loads(measured.read_text())
    chance = random.Random(0)
    names = [f"cell-{i:02}" for i in range(CELLS_A_NIGHT)]
    steps = {name: chance.randrange(10, NIGHTS - 10) for name in names[::2]}
    for night in range(NIGHTS):
        cells = {}
        for name in names:
            spike = chance.uniform(1.3, 2) if chance.random() < 1 / 30 else 1
            level = 1.1 if night >= steps.get(name, NIGHTS) else 1
            timed = at_time(document, level * spike * chance.lognormvariate(0, 0.02))
            cells[name] = changed(timed, model={"name": name})
        write_night(folder / day(night), night, cells)
    return {name: day(night) for name, night in steps.items()}


def year_of_nights() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name:
        nights, page = Path(name, "nights"), Path(name, "page.html")
        steps = write_year(nights)
        size = sum(path.stat().st_size for path in nights.rglob("*.json"))
        yield Finding(f"{NIGHTS} nights of {CELLS_A_NIGHT} cells", f"{size / 2**20:.0f} MB")
        yield from time_report(nights, page)

        script = """return [...document.querySelectorAll("#cells tbody tr")]
            .map((row) => [...row.cells].map((cell) => cell.textContent));"""
        found = {row[0]: row[-1] for row in ask(page, script) if row[1] == "slower"}
        caught = len(found.keys() & steps.keys())
        yield Finding("10% steps found", f"{caught} of {len(steps)}", "all", caught == len(steps))
        yield Finding("  on their very night", f"{len(found.items() & steps.items())}")
        false = len(found) - caught
        yield Finding("steady cells called slower", f"{false}", "none", false == 0)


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

    yield from year_of_nights()
