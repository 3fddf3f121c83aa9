"""How soon large reports are written and drawn."""

import json
import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench.harness import MODELS, PROGRAMS, Finding, alternate, seconds_for
from tests.support.browser import ask, chromium
from tests.support.models import stack_of_blocks
from tests.support.nights import at_time, changed, day, write_night

NNLAP = PROGRAMS / "nnlap"
OPERATORS = 10_000
NIGHTS = 365
CELLS_A_NIGHT = 20
RUNS_A_NIGHT = int(os.environ.get("RUNS", "1000"))


def seconds_to_draw(page: Path) -> float:
    start = time.perf_counter()
    chromium(page, f"--screenshot={page.with_suffix('.png')}")
    return time.perf_counter() - start


def time_report(results: Path, page: Path) -> Iterator[Finding]:
    written = statistics.median(seconds_for(NNLAP, "report", results, "-o", page) for _ in range(3))
    yield Finding("the report is written in", f"{written:.2f} s", "under 2", written < 2)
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
    ask(page, "return 0;")  # It fails on any error in the console.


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


def large_profile() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as name:
        model, result, page = (Path(name, part) for part in ("a.onnx", "a.json", "page.html"))
        stack_of_blocks(OPERATORS // 4, model)
        backend = "--backend=ort,set.optimization=none"
        seconds_for(NNLAP, "profile", model, backend, "--runs=5", "--no-check", "--json", result)
        rows = len(json.loads(result.read_text())["results"][0]["operators"])
        yield Finding("a profile of", f"{rows} operators")
        yield from time_report(result, page)
        drawn = ask(page, 'return document.querySelectorAll("#graph rect").length;')
        yield Finding("operators in its graph", f"{drawn}", "all", drawn == rows)


def large_reports() -> Iterator[Finding]:
    yield from year_of_nights()
    yield from large_profile()
