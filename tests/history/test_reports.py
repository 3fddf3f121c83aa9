import csv
import json
import shlex
from pathlib import Path

import pytest

from tests.support import models
from tests.support.browser import ask
from tests.support.product import BRIEFLY, NNLAP, ROOT, fake_sensors, nnlap

HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const drawn = () => Object.fromEntries(all("canvas").map((canvas) => [canvas.ariaLabel,
  Chart.getChart(canvas).data.datasets.map((set) => set.data)]));
"""


def result_in(path):
    return json.loads(Path(path).read_text())["results"][0]


def test_a_page_shows_what_was_measured(examples):
    arguments = ["profile", str(examples / "small.tflite"), "-b", "litert:builtin", *BRIEFLY]
    arguments += ["--json", "it's.json", "--html", "page.html"]
    nnlap(*arguments, env={"NNLAP_NOTE": "a b", "PASSWORD": "hunter2"})
    result = result_in("it's.json")
    page = ask(
        "page.html",
        HELPERS
        + """
        const slowestFirst = texts("#operators td:first-child");
        all("#operators th")[0].click();
        const paper = () => getComputedStyle(document.body).backgroundColor;
        const light = paper();
        document.getElementById("theme").click();
        return {first: texts(".reason")[0], charts: drawn(), slowestFirst,
                papers: [light, paper()], inOrder: texts("#operators td:first-child"),
                command: texts("pre")[0]};""",
    )
    assert page["first"].startswith("small.tflite takes ")
    assert (
        sum(bar["y"] for bar in page["charts"]["Latency"][0])
        + result["latency_ms"]["histogram"]["above"]
        == 12
    )
    assert len(page["charts"]["Run by run"][0]) == 12
    assert (
        page["charts"]["Memory after each phase"][1][-1] == result["memory_kb"]["peak_rss"] / 1024
    )
    by_time = sorted(result["operators"], key=lambda row: -row["time_ms"])
    assert page["slowestFirst"] == [str(row["index"]) for row in by_time]
    assert page["inOrder"] == list("012345")
    assert page["papers"][0] != page["papers"][1]
    words = shlex.split(page["command"])
    assert words[words.index(str(NNLAP)) + 1 :] == arguments
    assert "NNLAP_NOTE=a b" in words
    assert "hunter2" not in Path("page.html").read_text()


def test_ratios_a_plan_heat_and_a_matrix(examples):
    model = examples / "small.tflite"
    placed = ["-b", "litert", "--place", "1=litert:builtin", "--executor", "parallel"]
    nnlap("compare", model, *placed, *BRIEFLY, "--json", "race.json")
    nnlap(
        "run", examples / "small.onnx", "--sustained", 0.5, "--json", "hot.json", env=fake_sensors()
    )
    nnlap("report", "race.json", "hot.json", "-o", "page.html")
    page = ask(
        "page.html",
        HELPERS
        + """
        const show = (row) => (document.querySelector(`[data-result="${row}"]`).click(), drawn());
        return {plan: show(1), segments: texts("#details .report:first-of-type td:nth-child(3)"),
                ratios: texts("#ratios .number"), hot: show(2),
                matrix: texts("#matrix td:first-child")};""",
    )
    race = json.loads(Path("race.json").read_text())
    ratio = race["comparisons"][0]["ratio"]
    assert [float(text[:-1]) for text in page["ratios"]] == pytest.approx(
        [1, max(ratio, 1 / ratio)], rel=0.01
    )
    assert page["segments"][:3] == [s["backend"] for s in race["results"][1]["plan"]["placement"]]
    assert "One run under the parallel executor" in page["plan"]
    _, temperature, clock = page["hot"]["Under sustained load"]
    assert (temperature[0]["y"], clock[0]["y"]) == (54.321, 1800)
    assert page["matrix"] == ["small.onnx", "small.tflite"]


def test_names_stay_text():
    name = '=1+1,"</script><img src=x onerror="errors.push(1)"><!--'
    model = models.onnx_model(
        '(float[2] x) => (float[2] y) { ["</script><img src=x>"] y = Exp(x) }'
    )
    files = ["--html=page.html", "--csv=table.csv", "--markdown=text.md"]
    nnlap("profile", model, f"--name={name}", *BRIEFLY, *files)
    script = """return [all("img").length, texts("header span")[0].split(" · ")[1],
        texts("#operators td")[1]];"""
    assert ask("page.html", HELPERS + script) == [0, name, "</script><img src=x>"]
    with Path("table.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert (row["model"], row["runs"]) == ("'" + name, "12")
    assert "<" not in Path("text.md").read_text().replace("\\<", "")


def test_a_tie_states_its_bound():
    document = json.loads((ROOT / "tests/format_1/result.json").read_text())
    document["comparisons"][0] |= {"ratio": 1.005, "ratio_ci95": [0.98, 1.03]}
    Path("tie.json").write_text(json.dumps(document))
    nnlap("report", "tie.json", "-o", "text.md")
    assert "(undecided, within 3%)" in Path("text.md").read_text().split("\n\n")[2]


def test_a_failure_is_reported_as_one():
    nnlap("run", models.one_operator("CUMSUM"), "--json", "failed.json", status=3)
    nnlap("report", "failed.json", "-o", "text.md")
    assert "has no timing" in Path("text.md").read_text().splitlines()[0]
    assert "might be lost" in nnlap("report", "-o", "other.json", "failed.json", status=2).stderr
