"""Histories of real results, scaled to known changes."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from examples.language import as_onnx, llama
from tests.support.browser import ask
from tests.support.nights import at_time, changed, day, write_night
from tests.support.product import BRIEFLY, NNLAP, ROOT, nnlap

pytestmark = pytest.mark.xdist_group("trends")

FAILED = {"status": "failed", "error": "it broke", "model": {"name": "a"}}


@pytest.fixture(scope="module")
def measured(examples, tmp_path_factory):
    lock = {"NNLAP_LOCK": str(tmp_path_factory.mktemp("trends") / "lock")}
    arguments = [examples / "small.tflite", "--name=a", *BRIEFLY, "--json", "-"]
    return nnlap("run", *arguments, env=lock).document


@pytest.fixture
def cell(measured):
    return lambda ms=1, **changes: changed(at_time(measured, ms), **changes)


def write_nights(*documents, **other_cells):
    for night, document in enumerate(documents):
        others = {name: others[night] for name, others in other_cells.items()}
        write_night(f"nights/{day(night)}", night, {"a": document} | others)


def history(*documents, flags=()):
    write_nights(*documents)
    return nnlap("report", "nights", *flags).stdout


def state_in(screen):
    return re.split(r"\s\s+", screen.splitlines()[4].strip())[1:]


def warned(code):
    return [{"code": code, "message": "", "remedy": ""}]


def test_a_step_is_named_with_its_night_and_what_else_changed(cell):
    later = cell(1.2, backend={"version": "9.9"}, model={"hash": "f" * 32}, device={"cpus": [70]})
    later = changed(later, warnings=warned("fallback")) | {"nnlap": "7.0"}
    later["invocation"] = later["invocation"] | {"environment": {"OMP_NUM_THREADS": "3"}}
    screen = history(*[cell()] * 5, *[later] * 5)
    assert screen.startswith("1 of 1 cell has regressed.\n10 nights from 2026-01-01 to 2026-01-10")
    assert state_in(screen) == ["slower", "Latency", "1.00 ms", "1.20 ms", "+20%", day(5)]
    nnlap("report", "nights", "-o", "text.md")
    for text in screen, Path("text.md").read_text().replace("\\", ""):
        assert re.search(rf"{day(5)}:? +latency rose from 1.00 ms to 1.20 ms: \+20% \(\+1", text)
        changes = dict(re.findall(r"^[ -]+(.*): .* → (.*)$", text, re.M))
        assert changes.items() >= {
            ("engine version", "9.9"),
            ("model's hash", "ffffffff"),
            ("CPUs", "70"),
            ("nnlap's version", "7.0"),
            ("OMP_NUM_THREADS", "3"),
            ("warning", "fallback"),
        }


@pytest.mark.parametrize(
    ("times", "flags", "state"),
    [
        ([1, 1, 1, 3, 1, 1, 1], [], ["steady"]),
        ([1, 1, 1, 1, 1.3], [], ["maybe slower"]),
        ([1, 2, 4], [], ["maybe slower", "Latency", "1.00 ms", "4.00 ms", "+300%", day(1)]),
        ([1, 2, 2], [], ["maybe slower", "Latency", "1.00 ms", "2.00 ms", "+100%", day(1)]),
        ([1, 1, 2, 4], [], ["maybe slower", "Latency", "1.00 ms", "4.00 ms", "+300%", day(2)]),
        ([1, 1.5, 2.2, 3.3, 5], [], ["maybe slower", "Latency", "1.00 ms", "5.00 ms"]),
        ([1, 3, 3.1, 2.9, 3, 3, 3], [], ["maybe slower", "Latency", "1.00 ms", "3.00 ms"]),
        ([1, 1.2, 1.4, 1.7, 2, 2.4], [], ["maybe slower", "Latency", "1.00 ms", "2.40 ms"]),
        ([1, 1.3, 0.9, 1.2, 1, 1.25], [], ["noisy"]),
        ([1, 2, 1, 2, 1, 2, 2, 2], [], ["noisy"]),
        ([1, 1.03, 0.97, 1.02, 1, 1.04], [], ["steady"]),
        ([1, 1, 1, 1, 0.5], [], ["steady", "Latency", "1.00 ms"]),
        ([1, 1, 1, 0.5, 0.5, 0.5], [], ["faster"]),
        ([1, 1, 1, 2, 2, 2, 1, 1, 1], [], ["recovered"]),
        ([1, 1, 1, 1.3, 1.3, 1.3], ["--threshold=40"], ["steady"]),
        ([2, 2, 2, 1, 1, 1, 1.5, 1.5, 1.5], [], ["slower", "Latency", "1.00 ms", "1.50 ms"]),
    ],
)
def test_where_a_cell_stands(cell, times, flags, state):
    assert state_in(history(*map(cell, times), flags=flags))[: len(state)] == state


def test_the_headline_does_not_vouch_for_a_noisy_cell(cell):
    screen = history(*map(cell, [1, 2, 1, 2, 1, 2, 2, 2]))
    assert screen.startswith("No cell is clearly worse than it was, but 1 is too noisy to tell.\n")


def test_a_creep_is_not_blamed_on_a_change_along_the_way(cell):
    nights = [cell(1.002**night, backend={"version": str(night // 95)}) for night in range(100)]
    screen = history(*nights)
    assert state_in(screen)[0] == "slower"
    assert ("little by little" in screen, "engine version" in screen) == (True, False)


def test_a_level_that_was_regained_counts_from_its_last_time(cell):
    times = [1] * 4 + [2] * 4 + [1.01] * 4 + [1.5] * 4
    assert state_in(history(*map(cell, times)))[-1] == day(12)


def test_bad_nights_are_told_and_do_not_count(cell, measured):
    failed = measured | {"results": [FAILED]}
    wrong = cell(0.1, check={"status": "differs"})
    screen = history(cell(), cell(), failed, failed, cell(), None, *[wrong] * 4, cell())
    assert state_in(screen) == ["steady", "Latency", "1.00 ms"]
    assert f"{day(2)} to {day(3)}  failed: it broke" in screen
    assert f"{day(5)}  not measured" in screen
    assert f"{day(6)} to {day(9)}  the outputs were wrong" in screen
    assert " of 1 cell" not in screen and len(screen.split("\n\n")[1].splitlines()) == 2


def test_a_fault_on_the_last_night_leads(cell, measured):
    def named(name, last):
        return [changed(each, model={"name": name}) for each in (cell(), cell(), cell(), last)]

    wrong = named("b", cell(check={"status": "differs"}))
    gone = [*named("c", cell())[:3], None]
    write_nights(*named("a", measured | {"results": [FAILED]}), b=wrong, c=gone)
    screen = nnlap("report", "nights").stdout
    assert screen.startswith("1 of 3 cells fails, 1 gives wrong outputs.\n")
    assert re.search(rf"c +not measured +{day(3)}", screen)


@pytest.mark.parametrize(("disturbed", "state"), [(5, "maybe slower"), (2, "slower")])
def test_a_disturbance_excuses_a_step_only_if_most_nights_have_it(cell, disturbed, state):
    hot = cell(1.3, warnings=warned("throttled"))
    screen = history(*[cell()] * 5, *[hot] * disturbed, *[cell(1.3)] * (5 - disturbed))
    assert state_in(screen)[0] == state
    assert ("throttled for heat" in screen) == (state == "maybe slower")


def test_memory_outputs_and_other_options_are_followed(cell):
    first = cell(memory_kb={"peak_rss": 40_960})
    prints = json.loads(json.dumps(first["results"][0]["fingerprints"]))
    prints[0]["outputs"][0] |= {"hash": "0", "length": 100}
    spec = {"spec": "litert:xnnpack,threads=2"}
    later = cell(memory_kb={"peak_rss": 81_920}, fingerprints=prints, backend=spec)
    screen = history(*[first] * 3, *[later] * 3)
    assert state_in(screen)[:4] == [
        "more memory, outputs changed",
        "Peak memory",
        "40.0 MB",
        "80.0 MB",
    ]
    assert screen.count("backend: ") == 1
    assert f"{day(3)}  the outputs changed: output 'scores' moved" in screen
    assert "threads=1 → litert:xnnpack,threads=2" in screen


def test_a_fall_in_accuracy_stands_until_it_is_made_good(cell):
    def scoring(value):
        return cell(accuracy={"metric": "score", "value": value, "n": 100, "samples_hash": "1"})

    screen = history(*map(scoring, [0.9, 0.9, 0.8, 0.8]))
    assert state_in(screen) == ["less accurate", "Accuracy", "90.00%", "80.00%", "-11%", day(2)]
    write_night(f"nights/{day(4)}", 4, {"a": scoring(0.9)})
    assert state_in(nnlap("report", "nights").stdout)[0] == "steady"


def test_streams_go_by_their_throughput(cell):
    rates = [1000] * 4 + [800] * 4
    screen = history(*(cell(way={"streams": 2}, inferences_per_second=rate) for rate in rates))
    assert state_in(screen) == ["slower", "Throughput", "1000/s", "800/s", "-20%", day(4)]


@pytest.mark.parametrize(("rates", "doubted"), [([800, 400, 200], True), ([200, 400, 800], False)])
def test_a_throughput_that_keeps_falling_is_in_doubt(cell, rates, doubted):
    screen = history(*(cell(way={"streams": 2}, inferences_per_second=rate) for rate in rates))
    assert (state_in(screen)[:4] == ["maybe slower", "Throughput", "800/s", "200/s"]) == doubted
    assert ("may have regressed" in screen) == doubted


def test_a_generation_goes_by_its_rates():
    as_onnx.write(llama.seeded(), Path("decoder/model.onnx"))
    flags = ["--prompt-tokens=4", "--new-tokens=4", "--runs=1", "--warmup=0", "--json=-"]
    document = nnlap("generate", "decoder/model.onnx", *flags).document

    def decoding(rate):
        rates = {"decode_tokens_per_second": rate, "decode_tokens_per_second_ci95": None}
        return changed(document, generation=rates, warnings=[])

    screen = history(*map(decoding, [50] * 4 + [40] * 4))
    assert state_in(screen) == ["slower", "Decode", "50.0/s", "40.0/s", "-20%", day(4)]
    assert "prefill rate" not in screen


@pytest.mark.parametrize(
    "layout", ["{day}/a.json", "{day}/deep/a.json", "{day}.json", "a/{day}.json", "{night}/a.json"]
)
def test_plain_files_make_nights_too(cell, layout):
    """The nights' numbers sort as text into another order than that of their dates."""
    for night in range(12):
        path = Path("all", layout.format(day=day(night), night=night))
        path.parent.mkdir(parents=True, exist_ok=True)
        document = cell(1 if night < 8 else 2)
        if "night" in layout:
            document["invocation"] = document["invocation"] | {"date": f"{day(night)}T02:00:00Z"}
        path.write_text(json.dumps(document))
    screen = nnlap("report", "all").stdout
    assert state_in(screen)[-1] == ("8" if "night" in layout else day(8))
    assert nnlap("report", *Path("all").iterdir()).stdout == screen


def test_what_is_no_history_keeps_its_table(cell):
    for i in range(4):
        Path(f"rerun-{i}.json").write_text(json.dumps(cell()))
        write_night(f"suites/{i}", i, {"a": cell(model={"name": f"model-{i}"})})
    write_nights(cell(), cell())
    for paths in [Path().glob("rerun-*"), ["suites"], ["nights"]]:
        assert re.search(r"^  Model +Input", nnlap("report", *paths).stdout, re.M)


def write_result(path, night, document):
    invocation = document["invocation"] | {"date": f"{day(night)}T02:00:00Z"}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document | {"invocation": invocation}))


@pytest.mark.parametrize("days_apart", [0, 1])
@pytest.mark.parametrize(
    ("name", "folders", "hashes", "is_history"),
    [
        ("model.onnx", "abc", "123", False),
        ("model.onnx", "aaa", "123", True),
        ("model.onnx", "abc", "111", True),
        ("model.onnx", "abb", "112", True),
        ("given", "abc", "123", True),
    ],
)
def test_models_that_share_only_a_file_name_are_no_history(
    cell, days_apart, name, folders, hashes, is_history
):
    for i, (folder, digit) in enumerate(zip(folders, hashes, strict=True)):
        model = {"name": name, "path": f"{folder}/model.onnx", "hash": digit * 32}
        write_result(f"all/{i}/r.json", i * days_apart, cell(model=model))
    screen = nnlap("report", "all").stdout
    assert ("3 nights" in screen, "b/model.onnx" in screen) == (is_history, not is_history)


def test_a_folder_for_each_month_is_read_by_day(cell):
    for night in range(0, 90, 3):
        write_result(f"all/{day(night)[:7]}/{night}.json", night, cell(1 if night < 78 else 2))
    screen = nnlap("report", "all").stdout
    assert state_in(screen) == ["slower", "Latency", "1.00 ms", "2.00 ms", "+100%", day(78)]


def test_a_round_that_runs_past_midnight_is_still_one_night(cell):
    for i, nights in enumerate([(0, 0), (0, 1), (1, 1), (2, 2), (2, 2)]):
        for rerun, night in enumerate(nights):
            write_result(f"all/{i}/{rerun}.json", night, cell())
    assert "5 nights from 0 to 4" in nnlap("report", "all").stdout


def test_the_first_bad_file_of_many_is_the_one_reported(cell):
    write_nights(*[cell()] * 80)
    for night in (30, 70):
        Path("nights", day(night), "a/result.json").write_text("{")
    assert day(30) in nnlap("report", "nights", status=2).stderr


def test_the_page_draws_each_night_and_names_stay_text(cell, measured):
    name = '</script><img src=x onerror="errors.push(1)"><!--'
    times = [1, 1, 1, 1, 2, 2, 2, 2]
    nights = [cell(ms, model={"name": name}, backend={"version": f"{name}{ms}"}) for ms in times]
    nights[1] = changed(nights[1], check={"status": "differs"})
    nights[6] = measured | {"results": [FAILED | {"error": name}]}
    write_nights(*nights, b=[cell(model={"name": "b"})] * 8)
    Path("nights", day(0)).rename("nights/2026-01-01 <img src=x>")
    nnlap("report", "nights", "-o", "page.html", "--csv", "table.csv")
    page = ask(
        "page.html",
        """const chart = Chart.getChart(document.querySelector("canvas"));
        const texts = (what) => [...document.querySelectorAll(what)].map((e) => e.textContent);
        const drawn = chart.data.datasets.map((s) => [s.label, s.data.map(({x, y}) => [x, y])]);
        const tips = [0, 4, 6].map((night) => {
          const at = {x: chart.scales.x.getPixelForValue(night), y: chart.chartArea.top + 5};
          chart.tooltip.handleEvent({type: "mousemove", native: {}, ...at}, false, true);
          return chart.tooltip.body?.[0]?.lines ?? [];
        });
        document.getElementById("theme").click();
        return {drawn: Object.fromEntries(drawn), tips, images: texts("img"), lead: texts("h1"),
                cells: texts("#cells td:first-child"), events: texts(".events li")};""",
    )
    assert (page["lead"], page["cells"], page["images"]) == (
        ["1 of 2 cells has regressed."],
        [name, "b"],
        [],
    )
    assert [ms for _, ms in page["drawn"]["Latency"]] == [1, None, 1, 1, 2, 2, None, 2]
    assert (page["drawn"]["high"][0], page["drawn"]["wrong outputs"]) == ([0, 1.02], [[1, 1]])
    assert page["tips"][1] == ["2.00 ms (1.96 to 2.04)", f"engine version: {name}1 → {name}2"]
    assert page["events"][0].startswith(f"{day(6)} failed: {name}")
    assert len(Path("table.csv").read_text().splitlines()) == 17


def test_the_manuals_nightly_job_works(examples):
    (script,) = re.findall(
        r"^```bash\n(.*?)^```", (ROOT / "docs/history.md").read_text(), re.M | re.S
    )
    shutil.copy(examples / "small.tflite", "model.tflite")
    Path("suite.toml").write_text('models = "model.tflite"\nruns = 12\nwarmup = 0')

    def job(night, status):
        text = script.replace("$(date +%F)", day(night))
        env = {"PATH": f"{NNLAP.parent}:{os.environ['PATH']}"}
        nnlap("-c", text, program="bash", env=env, status=status)
        return Path("baseline").resolve().name

    for night in range(3):
        assert job(night, status=0) == day(0)
        # No noise may fail the next night.
        path = next(Path("nights", day(night)).glob("*/result.json"))
        roomy = changed(at_time(json.loads(path.read_text()), 1000), memory_kb={"peak_rss": 10**6})
        path.write_text(json.dumps(roomy))
    Path("model.tflite").write_bytes(b"no model")
    assert job(3, status=2) == day(0)
    assert "it failed: model.tflite" in Path("diff.html").read_text()
    assert "1 of 1 cell fails." in Path("history.html").read_text()
