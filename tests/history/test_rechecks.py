"""`suite --against`, on a device whose engine goes wrong in the tries that a test chooses."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.devices import write_script
from tests.support.nights import at_time, changed
from tests.support.product import FAULTY_LITERT, nnlap
from tests.support.schemas import validated

# A try's folder is made before the try starts. A slow run takes 20 ms, and another microseconds.
DEVICE = """export FAULT="$FIRST"
if [ -d new/*/try-2 ]; then FAULT="$SECOND"; fi
if [ -d new/*/try-3 ]; then FAULT="$THIRD"; fi
exec sh"""


@pytest.fixture(autouse=True)
def old(examples):
    """The old result takes 1 ms, and has memory to spare."""
    write_script(Path("device"), DEVICE)
    Path("suite.toml").write_text(
        f"""models = "{examples}/small.tflite"
backends = "{FAULTY_LITERT}"
devices = "cmd:{Path("device").absolute()}"
runs = 12
warmup = 0"""
    )
    nnlap("suite", "suite.toml", "-o", "old")
    (path,) = Path("old").glob("*/result.json")
    document = json.loads(path.read_text())
    document["results"][0]["samples_ns"] = [1e6 * document["results"][0]["latency_ms"]["median"]]
    document["results"][0]["latency_ms"]["min"] = document["results"][0]["latency_ms"]["median"]
    path.write_text(json.dumps(changed(at_time(document, 1), memory_kb={"peak_rss": 10**6})))
    return path


def tonight(*faults, flags=(), status):
    env = dict(zip(["FIRST", "SECOND", "THIRD"], faults, strict=False))
    return nnlap(
        "suite", "suite.toml", "-o", "new", "--against", "old", *flags, env=env, status=status
    )


def rechecks(folder="new"):
    index = validated("suite", Path(folder, "suite.json").read_text())
    return [(e["tries"], e["stands"], e["cleared"]) for e in index.get("measured_again", [])]


def median_in(pattern):
    (path,) = Path("new").glob(pattern)
    return json.loads(path.read_text())["results"][0]["latency_ms"]["median"]


def test_a_cell_within_its_limits_is_measured_once():
    assert "No regression past 5% in 1 cell" in tonight(status=0).stdout
    assert (rechecks(), list(Path("new").glob("*/try-*"))) == ([], [])


def test_two_clear_repeats_outvote_a_slow_measurement_and_the_slower_stands():
    outcome = tonight("slow", status=0)
    first, *repeats = (median_in(f"*/try-{number}/result.json") for number in (1, 2, 3))
    assert first > 20
    assert median_in("*/result.json") == max(repeats)
    assert rechecks() == [(3, 2 + repeats.index(max(repeats)), True)]
    assert ": cleared; try " in outcome.stdout
    nnlap("diff", "old", "new")

    recorded = rechecks()
    tonight(status=0)
    assert (rechecks(), rechecks("new/earlier/1")) == ([], recorded)
    assert list(Path("new").glob("*/try-*")) == []


@pytest.mark.parametrize(
    ("faults", "tries", "status"),
    [(["slow", "slow"], 2, 1), (["slow", "", "slow"], 3, 1), (["slow", "crash"], 2, 3)],
)
def test_any_other_repeat_leaves_the_regression_standing(faults, tries, status):
    assert "REGRESSED: latency" in tonight(*faults, status=status).stdout
    assert rechecks() == [(tries, 1, False)]
    assert median_in("*/result.json") == median_in("*/try-1/result.json")
    nnlap("diff", "old", "new", status=1)


def test_a_repeat_that_is_only_undecided_clears_nothing(old):
    """A run that is "slowing" takes a little over 1 ms, which is within the old interval."""
    old.write_text(json.dumps(at_time(json.loads(old.read_text()), 0.8, reach=3)))
    tonight("slow", "slowing", "slowing", status=1)
    assert rechecks() == [(2, 1, False)]


@pytest.mark.parametrize(
    ("repeats", "status", "outcomes"),
    [
        (["slow"], 1, [(2, 2, False)]),
        (["crash"], 3, [(2, 2, False)]),
        (["", "slow"], 1, [(3, 3, False)]),
        (["", ""], 0, [(3, 2, True), (3, 3, True)]),
    ],
)
def test_a_cell_in_doubt_is_measured_again(old, repeats, status, outcomes):
    tonight(status=0)
    (path,) = Path("new").glob("*/result.json")
    shared = [{"code": "shared_core", "message": "", "remedy": ""}]
    path.write_text(json.dumps(changed(at_time(json.loads(old.read_text()), 1.4), warnings=shared)))
    assert "undecided" in nnlap("diff", "old", "new").stdout

    tonight("", *repeats, flags=["--resume"], status=status)
    assert rechecks() in [[outcome] for outcome in outcomes]
    nnlap("diff", "old", "new", status=min(status, 1))


def test_a_cell_that_stays_in_doubt_is_not_cleared(old):
    """The old interval is so wide, and its quick runs so slow, that no slowdown is sure."""
    document = at_time(json.loads(old.read_text()), 1, reach=10**4)
    old.write_text(json.dumps(changed(document, samples_ns=[10**10], by_sample=[])))
    assert ": not cleared; try 1 of 3" in tonight("slow", "slow", "", status=0).stdout


def test_resuming_does_not_try_until_it_passes():
    tonight("slow", "slow", status=1)
    assert "[again]" not in tonight("slow", flags=["--resume"], status=1).stderr
    assert rechecks() == [(2, 1, False)]


def cut_short_after(fault):
    """Leaves the folder as a kill does, once the second try has ended and before it is judged."""
    tonight("slow", fault, status=None)
    (cell,) = (path.parent for path in Path("new").glob("*/try-1"))
    shutil.copy(cell / "try-1/result.json", cell)
    shutil.rmtree(cell / "try-1")
    shutil.rmtree(cell / "try-3", ignore_errors=True)
    index = json.loads(Path("new/suite.json").read_text())
    del index["measured_again"]
    Path("new/suite.json").write_text(json.dumps(index | {"finished": False}))
    return cell / "try-2/result.json"


@pytest.mark.parametrize(
    ("fault", "flags", "status", "tries"),
    [
        ("zeros", [], 1, 2),
        ("zeros", ["--threshold=100000"], 1, 2),
        ("slow", [], 1, 2),
        ("crash", [], 3, 2),
        ("", [], 0, 3),
    ],
)
def test_resuming_judges_a_repeat_that_had_finished(fault, flags, status, tries):
    repeat = cut_short_after(fault)
    before = repeat.read_text()
    tonight(flags=flags, status=status)
    assert (repeat.read_text(), rechecks()[0][0]) == (before, tries)


def test_resuming_measures_a_repeat_that_the_interruption_broke():
    cut_short_after("crash").with_name("output.txt").unlink()
    assert ": cleared; try " in tonight(status=0).stdout


def test_a_broken_budget_is_measured_again_too():
    tonight(flags=["--max-latency=0.01us"], status=1)
    assert rechecks() == [(2, 1, False)]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--max-drop=1%", "no result has any"),
        ("--max-latency=*.tflite (typo)=5ms", "matches no model"),
    ],
)
def test_a_limit_that_the_results_refuse_leaves_nothing_to_resume(flag, message):
    outcome = tonight(flags=[flag], status=2)
    assert message in outcome.stderr
    assert "new/report.html" in outcome.stdout
    tonight("slow", "slow", status=1)


def test_a_budget_may_name_a_model_that_the_baseline_lacks():
    suite = Path("suite.toml")
    suite.write_text(f'{suite.read_text()}\n[[group]]\n[[group]]\nname = "added"')
    assert (
        "2 of 2 cells to do"
        in tonight(flags=["--max-latency=added*=1s", "--dry-run"], status=0).stdout
    )


def test_wrong_outputs_are_not_measured_again():
    assert "REGRESSED: outputs" in tonight("zeros", flags=["--max-latency=0.01us"], status=1).stdout
    assert rechecks() == []


def test_a_repeat_with_wrong_outputs_stands():
    assert "REGRESSED: outputs" in tonight("slow", "zeros", status=1).stdout
    assert rechecks() == [(2, 2, False)]
    nnlap("diff", "old", "new", status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "new", "--threshold=3"], "--against"),
        (["-o", "new", "--against", ""], "--against"),
        (["-o", "new", "--against", "nowhere"], "nowhere"),
        (["-o", "new", "--against", "old", "--max-latency=typo*=5ms"], "matches no model"),
        (["-o", "new", "--against", "old", "--max-memory=*.onnx=1G"], "matches no model"),
        (["-o", "old", "--against", "old/"], "the new results go to"),
        (["-o", "old", "--against", "."], "among the results"),
    ],
)
def test_a_gate_that_cannot_work_is_refused_before_measuring(old, flags, message):
    before = old.read_text()
    assert message in nnlap("suite", "suite.toml", *flags, status=2).stderr
    assert (old.read_text(), Path("new").exists()) == (before, False)
