"""The Python package's columns, and its functions beyond `run`."""

import inspect
import json
import re
import typing
from pathlib import Path

import nnlap
import numpy as np
import onnx
import pandas as pd
import pytest

from examples.language import as_onnx, llama
from tests.accuracy.support import classes_of, classifier, labelled_samples
from tests.interfaces.test_python import BRIEFLY, built_program, pytestmark  # noqa: F401
from tests.support import models, product

STORED = product.ROOT / "tests/format_1/result.json"


def test_a_race_has_ratios_against_its_winner(examples):
    backends = ["litert:reference", "litert", "litert:builtin"]
    race = nnlap.compare(examples / "branchy.tflite", backends, runs=6, warmup=0, check=False)
    table = pd.DataFrame(race)
    assert set(table.baseline) == {race.winner.label}
    assert (race.winner.ratio, race.winner.verdict) == (1, "baseline")
    assert race[0].ratio > 2


def three_way(**extra):
    """The second takes half of the first's time, and the third an eighth."""
    result = json.loads(STORED.read_text())["results"][0]
    pairs = [(0, 1, 0.5), (0, 2, 0.125), (1, 2, 0.25)]
    return extra | {
        "results": [result | {"label": label} for label in "abc"],
        "comparisons": [
            {"a": a, "b": b, "ratio": r, "ratio_ci95": [r / 2, r * 1.25], "verdict": "faster"}
            for a, b, r in pairs
        ],
    }


def columns(document):
    return [(r.baseline, r.ratio, r.verdict) for r in nnlap.Results(document)]


def test_which_result_is_the_baseline():
    assert columns(three_way(winner=2)) == [
        ("c", 8, "slower"),
        ("c", 4, "slower"),
        ("c", 1, "baseline"),
    ]
    first = nnlap.Results(three_way(winner=2))[0]
    assert (first.ratio_low, first.ratio_high) == (6.4, 16)
    from_first = [("a", 1, "baseline"), ("a", 0.5, "faster"), ("a", 0.125, "faster")]
    assert columns(three_way(winner=2, gate={})) == columns(three_way()) == from_first
    assert columns(three_way(winner=2, tuning={"original": 0})) == from_first


@pytest.mark.parametrize(
    "fault", [{"check": {"status": "differs"}}, {"expect": {"status": "mismatch"}}]
)
def test_wrong_outputs_are_never_called_faster(fault):
    document = three_way(winner=1)
    document["results"][2] |= fault
    assert columns(document)[2] == ("b", 0.25, "differs")


def test_a_races_accuracy():
    samples, labels, _ = labelled_samples(60)
    paths = [classifier(), classifier("noisy.onnx", noise=1)]
    race = nnlap.compare(paths, inputs=iter(samples), labels=labels, **BRIEFLY)
    right = [np.mean(classes_of(path, samples) == labels) for path in paths]
    assert list(pd.DataFrame(race).accuracy) == right
    assert race[1].accuracy_drop == pytest.approx(right[0] - right[1])


def test_modules_and_advice_are_rows():
    document = three_way()
    assert nnlap.Results(document).modules == nnlap.Results(document).advice == []
    module = {"name": "head", "depth": 0, "count": 3, "time_ms": 2, "share": 0.5}
    advice = {"kind": "layout", "message": "transposes", "time_ms": 1, "operators": [4]}
    document["results"][1] |= {"modules": [module], "advice": [advice | {"later": "key"}]}
    results = nnlap.Results(document)
    whose = {"model": results[1].model, "backend": results[1].backend}
    assert results.modules == [nnlap.Module(**whose, **module)]
    assert results.advice == [nnlap.Advice(**whose, **advice)]


def test_inspect():
    weights = np.ones((3, 5), np.float32)
    model = models.onnx_model(
        "(float[n,?,3] x) => (float[n,?,5] y) { y = MatMul(x, w) }", w=weights
    )
    summary = nnlap.inspect(onnx.load(model), shape=(2, 4, 3))
    (signature,) = summary.signatures
    assert (summary.format, summary.bytes) == ("onnx", Path(model).stat().st_size)
    assert (signature.parameters, signature.macs) == (15, 2 * 4 * 3 * 5)
    assert signature.operators == [nnlap.OperatorCount("MatMul", 1, 120, 0, False)]
    assert nnlap.inspect(model).signatures[0].inputs == [nnlap.Port("x", "f32", ("n", None, 3))]
    with pytest.raises(nnlap.UsageError, match="absent"):
        nnlap.inspect("absent.onnx")


def test_generate_sweeps():
    model, path = llama.seeded(), Path("decoder/model.onnx")
    as_onnx.write(model, path)
    options = {"new_tokens": 4, "runs": 2, "warmup": 0, "bandwidth": False, "check": False}
    results = nnlap.generate(path, ["ort", "ort"], prompt_tokens=[3, 6], depth=[0, 8], **options)
    assert sorted({(r.depth, r.prompt_tokens) for r in results}) == [(0, 3), (0, 6), (8, 3), (8, 6)]
    assert [r.verdict == "baseline" for r in results] == [True, False] * 4
    assert all(r.decode_tokens_per_second > 0 for r in results)
    (result,) = nnlap.generate(path, prompt_ids=[5, 3, 8], **options).document["results"]
    assert result["generation"]["tokens"] == model.greedy([5, 3, 8], 4)
    with pytest.raises(nnlap.UsageError, match="prompt_ids is empty"):
        nnlap.generate(path, prompt_ids=[])


def test_tune_takes_all_from_memory():
    samples, labels, _ = labelled_samples(40)
    proto = onnx.load(classifier())
    options = {"labels": labels, "recipe": "lossless", "budget": 4}
    results = nnlap.tune(proto, "tuned", "ort,threads=1", inputs=iter(samples), **options)
    assert results.winner.accuracy > 0.3
    assert list(classes_of("tuned/model.onnx", samples)) == list(classes_of("model.onnx", samples))
    original = results[results.document["tuning"]["original"]]
    assert {record.baseline for record in results} <= {original.label, None}


def test_a_suite_then_its_diff_and_report():
    models.scaling(name="-models/a.tflite")
    models.scaling(name="-models/b.tflite")
    backends = ["litert", "litert:builtin"]
    old = nnlap.suite("-models", "night", backends, cell_options=BRIEFLY, csv="table.csv")
    assert (
        sorted((Path(r.model).name, r.runs) for r in old)
        == [("a.tflite", 12)] * 2 + [("b.tflite", 12)] * 2
    )
    assert (len(old.cells), Path("table.csv").exists()) == (4, True)
    assert "a.tflite" in old.html()
    assert {change.ratio for change in nnlap.diff(old, "night")} == {1}

    # The folder is measured into again, and `old` must stay what it was.
    models.scaling(3, name="-models/b.tflite")
    new = nnlap.suite("-models", "night", backends, cell_options=BRIEFLY)
    with pytest.raises(nnlap.RegressionError, match=r"b\.tflite .* outputs") as raised:
        nnlap.diff(old, new)
    assert raised.value.diff == nnlap.diff(old, new, gate=False)
    table = pd.DataFrame(raised.value.diff)
    assert list(table[table.outputs == "changed"].model) == ["b.tflite"] * 2
    assert sorted(table.old_median_ms) == sorted(record.median_ms for record in old)

    nnlap.report([old, "night"], "both.csv")
    assert len(pd.read_csv("both.csv")) == 8


def test_a_suite_that_fails_has_only_its_own_results():
    models.scaling(name="models/a.tflite")
    Path("models/b.tflite").write_bytes(b"\xff" * 40)
    with pytest.raises(nnlap.Error, match=r"b\.tflite") as raised:
        nnlap.suite("models", "night", cell_options=BRIEFLY)
    assert [record.status for record in raised.value.results] == ["ok", "failed"]
    for options in ({"cell_options": {"rnus": 1}}, {"dry_run": True}, {"chekc": True}):
        with pytest.raises(nnlap.UsageError) as raised:
            nnlap.suite("models", "night", **options)
        assert raised.value.results is None


def test_diffs_budgets_and_refusals():
    assert nnlap.diff(STORED, STORED, junit="junit.xml").regressed == []
    assert "<testsuite" in Path("junit.xml").read_text()
    with pytest.raises(nnlap.CheckError, match="latency_budget"):
        nnlap.diff(STORED, STORED, max_latency={"face*": "1us"})
    with pytest.raises(nnlap.UsageError, match="absent"):
        nnlap.diff(STORED, "absent.json", gate=False)


def test_no_keyword_is_lost_to_an_argument():
    (record,) = nnlap.profile(models.identity(), backend="openvino", **BRIEFLY)
    assert record.backend.startswith("openvino")
    with pytest.raises(nnlap.UsageError, match="backend is given twice"):
        nnlap.compare(models.identity(), "ort", backend="openvino")


@pytest.mark.parametrize(
    "command",
    ["run", "compare", "profile", "plan", "tune", "generate", "inspect", "suite", "diff", "report"],
)
def test_every_option_is_typed(command):
    """A new flag needs its line in python/nnlap/_options.py."""
    parameters = inspect.signature(getattr(nnlap, command)).parameters
    (options,) = typing.get_args(parameters["options"].annotation)
    keywords = {*parameters, *options.__annotations__}
    usage = product.nnlap(command, "--help").stdout
    flags = {
        name.replace("-", "_")
        for name in re.findall(r"^  (?:-\w,)?--(?:no-)?([\w-]+)", usage, re.M)
    }
    assert "help" in flags
    untyped = {flag for flag in flags if not {flag, f"{flag}s"} & keywords}
    assert untyped <= {"help", "json", "dry_run"}
