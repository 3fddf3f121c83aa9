"""Real results, scaled to known differences."""

import copy
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support import models
from tests.support.browser import ask
from tests.support.product import BRIEFLY, FAULTY_LITERT, nnlap

pytestmark = pytest.mark.xdist_group("diff")


@pytest.fixture(scope="module")
def measured(examples, tmp_path_factory):
    lock = {"NNLAP_LOCK": str(tmp_path_factory.mktemp("diff") / "lock")}
    arguments = [examples / "small.tflite", "-b", "litert:builtin", *BRIEFLY, "--json", "-"]
    return nnlap("profile", *arguments, env=lock).document


@pytest.fixture
def result(measured):
    def make(ms=1.0, reach=0.02, quick=None, **changes):
        made = copy.deepcopy(measured["results"][0])
        made["latency_ms"] |= {"median": ms, "median_ci95": [ms / (1 + reach), ms * (1 + reach)]}
        made["samples_ns"] = [round(1e6 * t) for t in [quick or ms] * 3 + [ms] * 9]
        made["memory_kb"]["peak_rss"] = 40_000
        made |= {"cpu_ms": ms, "warnings": []}
        for key, value in changes.items():
            made[key] = made.get(key, {}) | value if isinstance(value, dict) else value
        return made

    return make


def warned(*codes):
    return [{"code": code, "message": f"all about {code}", "remedy": ""} for code in codes]


def save(name, *results):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps({"schema": 1, "results": results}))
    return name


def diff(old, new, *flags):
    outcome = nnlap(
        "diff", save("old.json", *old), save("new.json", *new), *flags, "--json=-", status=None
    )
    cells = outcome.document["diff"]["cells"]
    assert outcome.status == any(cell["regressions"] for cell in cells)
    return cells


@pytest.mark.parametrize(
    ("new", "flags", "verdict", "regressions"),
    [
        ({"ms": 1.01}, [], "same", []),
        ({"ms": 1.04}, [], "slower", []),
        ({"reach": 0.5}, [], "undecided", []),
        ({"reach": 0.5}, ["--threshold=100%"], "undecided", []),
        ({"ms": 1.1}, [], "slower", ["latency"]),
        ({"ms": 1.1}, ["--threshold=15%"], "slower", []),
        ({"ms": 0.8}, [], "faster", []),
        ({"ms": 1.1, "reach": 0.2}, [], "undecided", []),
        ({"ms": 1.3, "quick": 1.0}, [], "undecided", []),
        ({"ms": 10, "reach": 20}, [], "slower", ["latency"]),
        ({"memory_kb": {"peak_rss": 43_000}}, [], "same", ["memory"]),
        ({"memory_kb": {"peak_rss": 41_500}}, [], "same", []),
        ({"check": {"status": "differs"}}, [], "same", ["outputs"]),
        ({"expect": {"status": "mismatch"}}, [], "same", ["outputs"]),
        ({"ms": 0.1, "check": {"status": "differs"}}, [], "undecided", ["outputs"]),
        ({"warnings": warned("nan")}, [], "same", ["nan"]),
        ({"ms": 0.1, "warnings": warned("nan")}, [], "undecided", ["nan"]),
        ({}, ["--max-latency=900us"], "same", ["latency_budget"]),
        ({}, ["--max-latency=small*=2ms", "--max-memory=32MB"], "same", ["memory_budget"]),
    ],
)
def test_what_counts_as_a_regression(result, new, flags, verdict, regressions):
    (cell,) = diff([result()], [result(**new)], *flags)
    assert (cell["verdict"], cell["regressions"]) == (verdict, regressions)


@pytest.mark.parametrize(("reach", "words"), [(0.04, "within 6%"), (0.1, "within 15%")])
def test_an_undecided_verdict_states_its_bound(result, reach, words):
    (cell,) = diff([result(reach=reach)], [result(reach=reach)])
    assert cell["within"] == pytest.approx(cell["ratio_ci95"][1] - 1)
    assert f"undecided, {words}" in nnlap("diff", "old.json", "new.json").stdout


def test_both_kinds_of_memory_make_one_regression(result):
    old = result(memory_kb={"gpu": 10_240})
    (cell,) = diff([old], [result(memory_kb={"gpu": 20_480, "peak_rss": 51_200})])
    assert (cell["regressions"], "within" in cell) == (["memory"], False)
    screen = nnlap("diff", "old.json", "new.json", status=1).stdout
    assert "Peak memory grew: 39.1 MB → 50.0 MB; GPU memory grew: 10.0 MB → 20.0 MB" in screen


@pytest.mark.parametrize(
    ("runs", "fastest", "verdict"),
    [(100, 1.1, "slower"), (100, 1.02, "undecided"), (99, 1.1, "undecided")],
)
def test_wide_intervals_give_way_to_the_fastest_of_many_runs(result, runs, fastest, verdict):
    old = result(reach=0.2, latency_ms={"n": runs, "min": 1})
    (cell,) = diff([old], [result(1.1, 0.2, latency_ms={"n": runs, "min": fastest})])
    assert cell["verdict"] == verdict


@pytest.mark.parametrize(("fastest", "verdict"), [(1.06, "undecided"), (1.7, "slower")])
def test_a_shared_core_explains_a_doubling_only_if_some_runs_escaped_it(result, fastest, verdict):
    new = result(1.9, latency_ms={"min": fastest}, warnings=warned("shared_core"))
    (cell,) = diff([result(latency_ms={"min": 1})], [new])
    assert cell["verdict"] == verdict


@pytest.mark.parametrize(
    ("old_warning", "warning", "ms", "cpu_ms", "cause"),
    [
        ("busy", "busy", 1.8, 1.25, "waited for a CPU"),
        ("noisy", "busy", 3, 1, "waited for a CPU"),
        ("noisy", "shared_core", 1.3, 1.3, "shared their core"),
        ("noisy", "throttled", 1.8, 1.8, "throttled"),
        ("noisy", "busy", 1.3, 1.3, None),
        ("noisy", "busy", 4, 2, None),
        ("noisy", "busy", 50, 1, None),
        ("noisy", "shared_core", 3, 3, None),
        ("shared_core", "shared_core", 1.3, 1.3, None),
        ("busy", "noisy", 1.8, 1, None),
    ],
)
def test_a_disturbance_excuses_only_what_it_explains(
    result, old_warning, warning, ms, cpu_ms, cause
):
    old = result(warnings=warned(old_warning))
    new = result(ms, cpu_ms=cpu_ms, warnings=warned(warning))
    (back,) = diff([new], [old])
    (cell,) = diff([old], [new], "--markdown=diff.md", "--junit=diff.xml")
    verdicts = ("undecided", "undecided") if cause else ("slower", "faster")
    assert (cell["verdict"], back["verdict"]) == verdicts
    assert cell["regressions"] == ([] if cause else ["latency"])
    assert (cell["old"]["warnings"], cell["new"]["warnings"]) == ([old_warning], [warning])
    screen = nnlap("diff", "old.json", "new.json", status=None).stdout
    for text in (screen, Path("diff.md").read_text(), Path("diff.xml").read_text()):
        text = text.replace("\\", "")
        assert f"old, {old_warning}: all about" in text
        assert f"new, {warning}: all about" in text
        assert cause is None or cause in text


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({}, []),
        ({"status": "failed", "error": "it broke", "latency_ms": None, "inputs": []}, ["failed"]),
        ({"check": {"status": "differs"}}, ["outputs"]),
        ({"expect": {"status": "mismatch"}}, ["outputs"]),
        ({"warnings": warned("nan")}, ["nan"]),
    ],
)
def test_a_fault_in_a_new_cell_fails_once(result, changes, kinds):
    both = [result(), result(model={"name": "added"}, **changes)]
    assert [kind for cell in diff(both[:1], both) for kind in cell["regressions"]] == kinds
    assert [cell["regressions"] for cell in diff(both, both)] == [[], []]


@pytest.mark.parametrize(
    ("engine", "variant", "kinds"),
    [
        ("litert", "", [["failed"]]),
        ("", "", [["failed"]]),
        ("litert", "xnnpack", [["failed"], ["missing"]]),
        ("onert", "", [["failed"], ["missing"]]),
    ],
)
def test_a_cell_that_died_before_it_chose_its_backend_is_listed_once(
    result, engine, variant, kinds
):
    old = result()
    spec = f"{engine}:{variant}".strip(":")
    dead = {key: old[key] for key in ("model", "device")} | {"status": "failed"}
    dead["backend"] = {"engine": engine, "variant": variant, "spec": spec}
    assert sorted(cell["regressions"] for cell in diff([old], [dead])) == kinds


def in_turn(result, times, samples, **changes):
    """A result without `by_sample`, whose runs took these milliseconds."""
    mean = np.mean(times)
    figures = {"n": len(times), "mean": mean, "min": min(times), "max": max(times)}
    made = result(np.median(times), latency_ms=figures, input_samples=samples, cpu_ms=mean)
    del made["by_sample"]
    return made | {"samples_ns": [round(1e6 * time) for time in times]} | changes


@pytest.mark.parametrize("runs", [50, 500])
@pytest.mark.parametrize("slow", [30, 60, 88])
@pytest.mark.parametrize("set_aside", [{}, {"set_aside": {"samples_ns": [1]}}])
def test_slow_samples_are_found_without_by_sample(result, runs, slow, set_aside):
    old = in_turn(result, [1.0] * runs, 100)
    times = [40.0 if run * 37 % 100 < slow else 1.0 for run in range(runs)]
    (cell,) = diff([old], [in_turn(result, times, 100, **set_aside)])
    assert (cell["verdict"], cell["regressions"]) == ("slower", ["latency"])


@pytest.mark.parametrize("samples", [4, 100, 1000])
@pytest.mark.parametrize("set_aside", [{}, {"set_aside": {"samples_ns": [1]}}])
def test_runs_that_were_held_up_are_not_slow_samples(result, samples, set_aside):
    held_up = np.random.default_rng(1).choice([1.0, 41.0], 1000, p=[0.93, 0.07])
    new = in_turn(result, held_up, samples, cpu_ms=1.05, **set_aside)
    (cell,) = diff([in_turn(result, [1.0] * 1000, samples)], [new])
    assert (cell["ratio_of"], cell["regressions"]) == ("median", [])


def test_streams_are_judged_by_throughput(result):
    old, new = (result(way={"streams": 2}, inferences_per_second=rate) for rate in (2000, 1500))
    (cell,) = diff([old], [new])
    assert (cell["ratio"], cell["regressions"]) == (pytest.approx(4 / 3), ["latency"])


def test_reruns_stand_as_their_median(result):
    (cell,) = diff([result()], [result(1.0), result(3.0), result(1.02)])
    assert (cell["ratio"], cell["regressions"]) == (pytest.approx(1.02), [])


@pytest.mark.parametrize(
    ("changes", "kind"),
    [
        ({"model": {"name": "third"}}, "missing"),
        ({"device": {"name": "adb:other"}}, "missing"),
        ({"inputs": [{"shape": [2, 8, 8, 3]}]}, "missing"),
        ({"status": "interrupted"}, "missing"),
        ({"status": "failed", "error": "it broke", "latency_ms": None, "inputs": []}, "failed"),
    ],
)
def test_a_cell_that_went_missing(result, changes, kind):
    other = result(model={"name": "other"})
    cells = diff([result(), other], [result(**changes), other])
    assert [cell["regressions"] for cell in cells if cell["regressions"]] == [[kind]]


def test_models_with_one_file_name_stay_apart(result):
    first, second = (result(ms, model={"path": f"{ms}/m.onnx", "hash": str(ms)}) for ms in (1, 2))
    assert [cell["ratio"] for cell in diff([first, second], [second, first])] == [1, 1]


def test_it_says_what_else_changed_and_which_operator_slowed(result):
    backend = {"version": "9.9", "spec": "litert:builtin,threads=1,set.a=b"}
    new = result(1.5, backend=backend, model={"path": "v2.tflite", "hash": "0" * 32})
    new["operators"][1]["time_ms"] += 0.5
    (cell,) = diff([result()], [new])
    assert {change["what"] for change in cell["changes"]} == {
        "engine version",
        "backend",
        "model's hash",
    }
    (blamed,) = cell["operators"]
    assert (blamed["name"], blamed["added_ms"]) == (new["operators"][1]["name"], pytest.approx(0.5))


def test_a_real_slowdown_between_folders():
    for folder, fault in [("old", ""), ("new", "slow")]:
        Path(folder).mkdir()
        Path(folder, "plan.json").write_text('{"nnlap_plan": 1}')
        arguments = ["-b", FAULTY_LITERT, *BRIEFLY, "--json", f"{folder}/result.json"]
        nnlap("run", models.scaling(), *arguments, env={"FAULT": fault})
    assert "1 of 1 cell regressed" in nnlap("diff", "old", "new", status=1).stdout
    assert "faster" in nnlap("diff", "new", "old").stdout


def test_markdown_and_junit_keep_names_as_text(result):
    name = '<b>a|b</b> & *c*\n\x01"@me'
    old = [result(model={"name": each}) for each in (name, "noisy", "fine")]
    new = [result(2, model={"name": name}), result(1.1, 0.2, model={"name": "noisy"}), old[2]]
    diff(old, new, "--markdown=diff.md", "--junit=diff.xml")
    cases = ElementTree.parse("diff.xml").findall(".//testcase")
    assert [(case.get("classname"), case[0].tag) for case in cases] == [
        ('<b>a|b</b> & *c*\\n\\x01"@me', "failure"),
        ("fine", "system-out"),
        ("noisy", "skipped"),
    ]
    assert r"| \<b\>a\|b\</b\> \& \*c\*\\n" in Path("diff.md").read_text()


def test_a_result_as_other_tools_save_it(result):
    def as_text(value):
        if isinstance(value, dict):
            return {key: as_text(value[key]) for key in sorted(value)}
        if isinstance(value, list):
            return [as_text(item) for item in value]
        return (
            str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value
        )

    save("old.json", result())
    text = json.dumps(as_text(json.loads(Path("old.json").read_text())), indent=1)
    Path("new.json").write_text("\ufeff" + text.replace("\n", "\r\n"))
    (cell,) = nnlap("diff", "old.json", "new.json", "--json=-").document["diff"]["cells"]
    assert (cell["ratio"], cell["changes"]) == (1, [])
    Path("new.json").write_text(text, encoding="utf-16")
    assert "UTF-16" in nnlap("diff", "old.json", "new.json", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["old.json", "old.json", "--max-latency=5"], "needs a unit"),
        (["old.json", "old.json", "--max-memory=absent=5MB"], "matches no model"),
        (["old.json", "old.json", "--json=old.json"], "would be overwritten"),
        (["old.json", "empty"], "holds no results"),
        (["failed.json", "old.json"], "nothing could regress"),
        (["old.json", "x.npy"], "x.npy"),
    ],
)
def test_a_gate_that_could_not_work_is_refused(result, arguments, named):
    save("old.json", result())
    save("failed.json", {"status": "failed"})
    Path("empty").mkdir()
    np.save("x.npy", [1])
    assert named in nnlap("diff", *arguments, status=2).stderr


def test_the_page_leads_with_the_verdict_and_has_the_worst_first(result):
    name = '</script><img src=x onerror="errors.push(1)">'
    times = {"same": 1, "slower": 1.2, name: 1.5, "faster": 0.5, "wrong": 0.9}
    save("old.json", *(result(model={"name": model}) for model in [*times, "gone"]))
    new = {model: result(ms, model={"name": model}) for model, ms in times.items()}
    new["wrong"]["check"]["status"] = "differs"
    save("new.json", *new.values())
    nnlap("diff", "old.json", "new.json", "--html", "page.html", status=1)
    page = ask(
        "page.html",
        """const all = (selector) => [...document.querySelectorAll(selector)];
        const texts = (selector) => all(selector).map((element) => element.textContent);
        return {lead: texts("h1, .reason"), images: texts("img"),
          rows: all("#cells tbody tr").map((row) => [row.cells[0].textContent, row.className,
            row.cells[4].textContent, parseFloat(row.querySelector(".estimate")?.style.left)])};""",
    )
    assert (page["lead"][0], page["images"]) == ("4 of 6 cells regressed.", [])
    assert page["lead"][3] == f"{name}: it takes 1.50× (1.46 to 1.54) the time."
    labels, tones, ratios, places = zip(*page["rows"], strict=True)
    assert labels == ("wrong", "gone", name, "slower", "same", "faster")
    assert tones == ("bad",) * 4 + ("plain",) * 2
    assert ratios[3] == "1.20× (1.17 to 1.23)"
    assert places[2] > places[3] > places[4] == 50 > places[5]


@pytest.mark.parametrize(
    ("new", "lead"),
    [
        ({}, "No regression in 1 cell."),
        ({"ms": 0.5}, "No regression in 1 cell, and 1 got faster."),
        ({"ms": 1.2, "reach": 0.5}, "No regression is shown, but 1 of 1 cell needs a look."),
    ],
)
def test_the_page_does_not_call_a_doubt_a_pass(result, new, lead):
    diff([result()], [result(**new)], "--html=page.html")
    assert f">{lead}</h1>" in Path("page.html").read_text()


def test_the_page_does_not_replace_a_result(result):
    before = Path(save("old.txt", result())).read_text()
    refusal = nnlap("diff", "old.txt", "old.txt", "--html", "old.txt", status=2).stderr
    assert ("among the results" in refusal, Path("old.txt").read_text()) == (True, before)
