"""The page of a comparison: what it advises, and that it says what the terminal says."""

import copy
import json
import re
from pathlib import Path

import numpy as np
import pytest

from tests.history.test_reports import HELPERS
from tests.support import models
from tests.support.browser import ask
from tests.support.product import BRIEFLY, nnlap

LABELS = ["litert:xnnpack,threads=1", "litert:builtin,threads=1", "openvino:cpu,threads=1"]
LOOK = """
const look = ({background, border}) => background + border;
const bar = (row) => look(getComputedStyle(row.querySelector("i")));
return {advice: texts("h1")[0], reasons: texts(".reason"), charts: drawn(),
  headings: texts("#results th"), fields: texts("#overview dt"),
  rows: all("#results tbody tr").map((row) => [...row.cells].map((cell) => cell.textContent)),
  inks: all("#results tbody tr").map((row) => getComputedStyle(row).color),
  bars: all("#ratios > div").map((row) => [row.textContent, bar(row)])};
"""


@pytest.fixture(scope="module")
def measured(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("race")
    backends = [f"--backend={label}" for label in LABELS]
    environment = {"NNLAP_CACHE": str(folder / "cache"), "NNLAP_LOCK": str(folder / "lock")}
    command = ["compare", examples / "small.tflite", *backends, *BRIEFLY, "--json=-"]
    return nnlap(*command, cwd=folder, env=environment).document


@pytest.fixture
def race(measured):
    """The candidates take 2, 4 and 1 units of time, and the last is the winner."""
    document = copy.deepcopy(measured)
    times = [2, 4, 1]
    for pair in document["comparisons"]:
        ratio = times[pair["b"]] / times[pair["a"]]
        pair |= {"ratio": ratio, "ratio_ci95": [ratio * 0.99, ratio * 1.01]}
        pair.pop("by_median", None)
    return document | {"winner": 2}


def look_at(document, script=LOOK):
    Path("result.json").write_text(json.dumps(document))
    nnlap("report", "result.json", "-o", "page.html")
    return ask("page.html", HELPERS + script)


def test_the_page_has_the_terminals_table_and_fields(examples):
    command = ["compare", examples / "small.tflite", "-b", "litert", "-b", "openvino", *BRIEFLY]
    screen = nnlap(*command, "--html=page.html").stdout
    page = ask("page.html", HELPERS + LOOK)
    heading, *rows = (re.split("  +", line.strip()) for line in screen.splitlines()[2:5])
    assert {"Time ratio", "Start-up", "Memory", "Max error"} <= set(heading)
    assert page["headings"] == ["", *heading]
    for shown, row in zip(page["rows"], rows, strict=True):
        assert [cell for cell in shown if cell] == [row[0].removesuffix(",threads=1"), *row[1:]]
    assert page["fields"] == re.findall(r"^  ([A-Z]\w+)  ", screen, re.M)


def test_a_stored_result_gives_the_page_that_the_command_wrote(examples):
    """Among these backends is the reference, and there are samples enough to be shuffled."""
    Path("samples").mkdir()
    for number, sample in enumerate(np.random.default_rng(0).random((40, 1, 8, 8, 3), "f4")):
        np.save(f"samples/{number}.npy", sample)
    command = ["compare", examples / "small.tflite", "-b", "litert", "-b", "litert:builtin"]
    nnlap(*command, "-i", "@samples", *BRIEFLY, "--json=result.json", "--html=fresh.html")
    nnlap("report", "result.json", "-o", "stored.html")
    fresh, stored = (
        re.findall("<d[dt].*", Path(f"{name}.html").read_text()) for name in ("fresh", "stored")
    )
    assert "it is the reference" in str(fresh)
    assert "shuffled" in str(fresh)
    assert stored == fresh


def test_advice_comes_first_and_rows_are_sorted_and_brief(race):
    page = look_at(race)
    assert page["advice"] == "Use openvino:cpu,threads=1."
    assert page["reasons"][1:] == [
        "The next, litert:xnnpack, takes 2.00 times as long.",
        "Every candidate has threads=1.",
    ]
    assert [row[0] for row in page["rows"]] == ["openvino:cpu", "litert:xnnpack", "litert:builtin"]
    assert all(any(column) for column in zip(*page["rows"], strict=True))
    assert [text for text, _ in page["bars"]] == [
        "openvino:cpu1.00×",
        "litert:xnnpack2.00×",
        "litert:builtin4.00×",
    ]


def test_wrong_and_unchecked_candidates_look_it(race):
    race["results"][2]["check"]["status"] = "differs"
    race["results"][1]["check"] |= {"status": "unchecked", "reason": "no reference"}
    page = look_at(race | {"winner": 0})
    assert page["advice"] == "Use litert:xnnpack,threads=1."
    assert "openvino:cpu took less time, but its outputs are wrong." in page["reasons"]
    assert [text.partition("×")[2] for text, _ in page["bars"]] == [
        ", wrong outputs",
        "",
        ", unchecked",
    ]
    assert len({look for _, look in page["bars"]}) == len(set(page["inks"])) == 3


@pytest.mark.parametrize(
    ("status", "winner", "advice"),
    [
        ("unchecked", 2, "openvino:cpu,threads=1 is in the lead, but its outputs are unchecked."),
        ("differs", None, "Use none of these: no outputs were right."),
    ],
)
def test_nothing_is_advised_that_did_not_pass(race, status, winner, advice):
    for result in race["results"]:
        result["check"]["status"] = status
    assert look_at(race | {"winner": winner})["advice"] == advice


def test_no_small_error_stands_beside_an_output_that_could_not_be_compared(race):
    check = race["results"][1]["check"]
    check.pop("is_reference", None)
    equal = {"name": "a", "status": "pass", "unequal": 0, "max_error": 0, "cosine": 1}
    check |= {"status": "differs", "outputs": [equal, {"name": "b", "status": "differs"}]}
    page = look_at(race)
    assert page["rows"][2][page["headings"].index("Max error")] == "differs"


def test_a_failed_gate_is_the_advice(race):
    race["gate"] = {"percent": 5, "too_slow": [1], "in_doubt": [], "wrong": []}
    page = look_at(race)
    assert page["advice"] == "The gate failed: litert:builtin,threads=1 is over 5% slower."
    assert (
        "litert:builtin takes 2.00× (1.98 to 2.02) the time of litert:xnnpack." in page["reasons"]
    )


def test_an_interval_of_two_noisy_rounds_is_not_spelt_out(race):
    for pair in race["comparisons"]:
        pair["ratio_ci95"] = [pair["ratio"] / 1e8, pair["ratio"] * 1e8]
    page = look_at(race)
    assert page["advice"] == "Use openvino:cpu,threads=1, though its lead is not clear."
    assert page["rows"][1][2:4] == ["2.00× (very uncertain)", "undecided"]


def test_speed_is_drawn_against_accuracy_and_size(race):
    for number, result in enumerate(race["results"]):
        name = f"classifier_v{number}.tflite"
        result["model"] |= {"path": name, "bytes": (number + 1) * 2**20}
        result["label"] = f"{name} on {result['label']}"
        value = 0.9 - number / 10
        result["accuracy"] = {"metric": "top1", "value": value, "ci95": [0.5, 1], "n": 10}
    page = look_at(race)

    def points(title):
        return sorted((p["x"], p["y"]) for kind in page["charts"][title] for p in kind)

    assert points("Speed against accuracy") == [(0.25, 0.8), (0.5, 0.9), (1, 0.7)]
    assert points("Speed against size") == [(0.25, 2), (0.5, 1), (1, 3)]
    assert page["rows"][0][0] == "…v2 on openvino:cpu"
    assert page["rows"][0][page["headings"].index("Size")] == "3.00 MB"


def test_a_models_size_is_that_of_its_file(measured, examples):
    assert measured["results"][0]["model"]["bytes"] == (examples / "small.tflite").stat().st_size


def test_a_file_that_lacks_what_the_terminal_reads_still_has_its_table(race):
    for key in ("latency_ms", "samples_ns"):
        del race["results"][1][key]
    page = look_at(race)
    assert sorted(row[0] for row in page["rows"]) == sorted(LABELS)


def test_many_inputs_are_summarised_everywhere():
    shapes = ["1,4", *(["1,2,3", "1,3,2"] * 30)]
    inputs = ", ".join(f"float[{shape}] x{i}" for i, shape in enumerate(shapes))
    model = models.onnx_model(f"({inputs}) => (float[1,4] y) {{ y = Exp(x0) }}")
    screen = nnlap("run", model, *BRIEFLY, "--json=result.json", "--markdown=text.md").stdout
    table = nnlap("report", "result.json").stdout
    diff = nnlap("diff", "result.json", "result.json").stdout
    for text in (screen, table, Path("text.md").read_text()):
        assert "1x4, 30 × 1x2x3, 30 × 1x3x2" in text
    assert max(len(line) for line in (screen + table + diff).splitlines()) < 220


def test_many_results_are_sorted_and_the_faults_come_first(race):
    race["results"][0]["check"]["status"] = "differs"
    for number, name in enumerate("cab"):
        for place, result in enumerate(race["results"]):
            lone = {"schema": 1, "results": [result | {"model": result["model"] | {"name": name}}]}
            Path(f"{number}{place}.json").write_text(json.dumps(lone))
    nnlap("report", *sorted(Path().glob("??.json")), "-o", "page.html")
    script = """all("#results tbody tr")[2].click();
    return [texts("h1")[0], texts("#results td:first-child"), texts("#results td:last-child"),
            texts("#results th"), all("#matrix td.bad").length, texts("#details h2")[0]];"""
    advice, names, outputs, headings, wrong, title = ask("page.html", HELPERS + script)
    assert advice == "Look into 3 of 9 cells: failed, unfinished or wrong."
    assert (names, outputs) == (list("aaabbbccc"), ["pass", "pass", "DIFFERS"] * 3)
    assert not {"Input", "Device", "Precision"} & set(headings)
    assert wrong == 3
    assert title.startswith("a at 1x8x8x3 on litert:xnnpack")


def text_of(*documents):
    """The Markdown's paragraphs. The advice is the first."""
    names = [f"{number}.json" for number in range(len(documents))]
    for name, document in zip(names, documents, strict=True):
        Path(name).write_text(json.dumps(document))
    nnlap("report", *names, "-o", "text.md")
    return Path("text.md").read_text().split("\n\n")


def alone(result):
    return {"schema": 1, "results": [result]}


def test_a_failed_gate_is_not_lost_among_many_files(race):
    gated = race | {"gate": {"percent": 5, "too_slow": [1], "in_doubt": [], "wrong": []}}
    result = race["results"][0]
    others = [alone(result | {"model": result["model"] | {"name": name}}) for name in "abcde"]
    advice, reason, *_ = text_of(*others, gated)
    assert advice.startswith("**Look into 1 command")
    assert reason.startswith("small.tflite: The gate failed")


def test_the_matrix_shows_the_worse_of_two_results_for_a_cell(race):
    right = race["results"][0]
    wrong = right | {"check": right["check"] | {"status": "differs"}}
    assert "WRONG" in "".join(text_of(alone(right), alone(wrong)))


@pytest.mark.parametrize(
    ("more", "ending"),
    [
        ({"gate": {"percent": 500}}, "over 500% slower; the outputs are unchecked.**"),
        ({"planning": {"goal": "latency"}}, "is in the lead, but its outputs are unchecked.**"),
    ],
)
def test_unchecked_outputs_are_in_the_advice(race, more, ending):
    for result in race["results"]:
        result["check"]["status"] = "unchecked"
    assert text_of(race | more)[0].endswith(ending)


def test_the_advice_owns_up_to_a_scenario_and_to_an_interruption(race):
    for result in race["results"]:
        result |= {"way": {"cold_start": True}, "status": "interrupted"}
    assert text_of(race)[0].endswith("threads=1 (cold start); the command did not finish.**")


def test_missed_deadlines_are_a_caution(examples):
    nnlap("run", examples / "small.onnx", "--rate=1000000", *BRIEFLY, "--markdown=text.md")
    assert "- Deadlines were missed." in Path("text.md").read_text()


def test_an_option_that_a_segment_lacks_is_not_called_shared(examples):
    backends = ["-b", "ort,precision=f32", "-b", "openvino,precision=f32"]
    placed = ["--place", "0-1=openvino,threads=2", "--markdown=text.md"]
    nnlap("compare", examples / "small.onnx", *backends, *placed, *BRIEFLY)
    assert "Every candidate has" not in Path("text.md").read_text()


def test_twin_candidates_keep_their_labels(examples):
    nnlap("compare", examples / "small.onnx", "-b", "ort", "-b", "ort", *BRIEFLY, "--markdown=a.md")
    assert "| ort:cpu,threads=1 (2) |" in Path("a.md").read_text()
