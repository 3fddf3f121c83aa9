"""The page of a profile draws what its JSON holds."""

import json
from pathlib import Path

import pytest

from tests.history.test_reports import HELPERS
from tests.support import models
from tests.support.browser import ask
from tests.support.product import BRIEFLY, nnlap

UNOPTIMISED = "--backend=ort,set.optimization=none"
MARKUP = '<img src=x onerror="errors.push(1)">'


def profile(*arguments):
    nnlap("profile", *arguments, *BRIEFLY, "--json=result.json", "--html=page.html")
    return json.loads(Path("result.json").read_text())["results"][0]


def test_types_modules_timeline_roofline_and_graph():
    result = profile(models.stack_of_blocks(3), UNOPTIMISED)
    script = """
    const boxes = (id) => all(`#${id} rect`).map((rect) => rect.getBoundingClientRect());
    const closed = texts("#modules > details > summary :first-child");
    const first = all("#modules details")[0];
    first.dispatchEvent(new Event("toggle"));
    return {types: texts("#types > div > :first-child"), closed, charts: drawn(),
            opened: [...first.querySelectorAll(".branch > :first-child")].map((e) => e.textContent),
            timeline: boxes("timeline").map((box) => box.left),
            graph: boxes("graph").map((box) => box.left),
            fills: all("#graph rect").map((rect) => rect.style.fill)};"""
    page = ask("page.html", HELPERS + script)
    operators = result["operators"]
    assert page["types"] == [f"{t['type']} × {t['count']}" for t in result["operator_types"]]
    tops = [module["name"] for module in result["modules"] if module["depth"] == 0]
    assert page["closed"] == tops
    assert {text.split()[0] for text in page["opened"][1:]} == {"up", "down", "Add"}

    starts = [row["start_ms"] for row in operators]
    by_start = sorted(range(12), key=starts.__getitem__)
    assert [page["timeline"][row] for row in by_start] == sorted(page["timeline"])
    assert len(page["graph"]) == 12
    assert page["graph"][:4] == sorted(set(page["graph"][:4]))
    slowest = max(range(12), key=lambda row: operators[row]["time_ms"])
    assert "100%" in page["fills"][slowest]

    products, roof = page["charts"]["Roofline"]
    rates = [row["gflops"] for row in operators if "gflops" in row]
    assert sorted(point["y"] for point in products) == sorted(rates)
    assert {point["x"] for point in products} == {2 * 128**3 / (3 * 4 * 128**2)}
    assert roof[-1]["y"] == pytest.approx(result["profile"]["roofline"]["gflops"])


def test_each_backend_of_a_plan_has_a_lane_and_an_outline():
    profile(models.stack_of_blocks(2), UNOPTIMISED, "--place=4-7=ort,threads=2")
    script = """const distinct = (selector, of) => new Set(all(selector).map(of)).size;
    return [distinct("#timeline rect", (rect) => rect.getAttribute("y")),
            distinct("#graph rect", (rect) => rect.style.stroke)];"""
    assert ask("page.html", HELPERS + script) == [2, 2]


def test_a_long_table_opens_on_request_and_names_stay_text():
    result = profile(models.stack_of_blocks(60, scope=f"/{MARKUP}"), UNOPTIMISED)
    result["advice"] = [{"kind": "layout", "message": MARKUP, "time_ms": 1, "operators": [0]}]
    result["operators"][0]["type"] = MARKUP
    result["operators"][1]["name"] = f"/{MARKUP}/{MARKUP}/{MARKUP}"
    Path("result.json").write_text(json.dumps({"schema": 1, "results": [result]}))
    nnlap("report", "result.json", "-o", "page.html")
    script = """const rows = () => all("#operators tbody tr").length;
    const before = rows();
    all("#details button")[0].click();
    all("#graph rect")[0].dispatchEvent(new Event("pointerover", {bubbles: true}));
    return [before, rows(), all("img").length, texts("#advice li")[0], texts(".readout"),
            new Set(texts("#operators td:nth-child(2)")).size];"""
    before, after, images, advice, readouts, names = ask("page.html", HELPERS + script)
    assert (before, after, names, images) == (200, 240, 240, 0)
    assert advice.endswith(MARKUP)
    assert any(text.startswith(result["operators"][0]["name"]) for text in readouts)


def test_the_headline_follows_the_advice_where_much_is_at_stake():
    result = profile(models.stack_of_blocks(1), UNOPTIMISED)
    stake = 0.3 * result["profile"]["run_ms"]
    result["advice"] = [{"kind": "fallback", "message": "", "time_ms": stake, "operators": [0]}]
    Path("result.json").write_text(json.dumps({"schema": 1, "results": [result]}))
    headline = nnlap("report", "result.json").stdout.splitlines()[0]
    assert headline.startswith("Start with the operators that fell back: 30% of the time is at")
