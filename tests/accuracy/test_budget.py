"""What a budget does to the check, and so to each command's choice and exit status."""

import csv
import json
import subprocess
from pathlib import Path

import nnlap as package
import numpy as np
import pytest

from tests.accuracy.support import (
    FEW_RUNS,
    accuracy_of,
    against,
    classes_of,
    classifier,
    labelled_samples,
    measure,
    save_samples,
)
from tests.support import models
from tests.support.product import FAULTY_LITERT, NNLAP, ROOT, nnlap, warning_codes


def verdicts(result):
    return result["accuracy"]["budget"]["status"], result["check"]["status"]


def test_a_budget_replaces_the_checks_limits_only_once_it_is_settled():
    options = labelled_samples(200)[2]
    both = [classifier(), classifier("noisy.onnx", 0.03)]
    met = against(*both, *options, "--max-drop=10%")
    assert verdicts(met) == ("met", "pass")
    assert not warning_codes(met) & {"differs", "unsettled_budget"}
    drop = met["accuracy"]["drop"]
    unsettled = against(
        *both, *options, "--max-drop", (max(drop["value"], 0) + drop["ci95"][1]) / 2
    )
    assert verdicts(unsettled) == ("unsettled", "differs")
    assert unsettled["accuracy"]["budget"]["samples_needed"] > 200
    assert "unsettled_budget" in warning_codes(unsettled)
    assert verdicts(against(*both, *options, "--max-drop=10%", "--tolerance=0.1%")) == (
        "missed",
        "differs",
    )
    assert verdicts(against(*both, *options, "--max-drop=10%", "--min-cosine=0.99999")) == (
        "missed",
        "differs",
    )


def test_one_that_misses_never_wins_and_the_table_says_so():
    options = [*labelled_samples(100)[2], "--max-drop=1%", *FEW_RUNS, "--json=result.json"]
    report = nnlap("compare", classifier(), classifier("noisy.onnx", 0.6), *options).stdout
    document = json.loads(Path("result.json").read_text())
    assert (document["winner"], verdicts(document["results"][1])) == (0, ("missed", "differs"))
    assert "top-1" in document["results"][1]["check"]["reason"]
    assert "From the original" in report
    assert "MISSED" in report
    rewritten = subprocess.check_output([ROOT / "build/bin/nnlap-rewrite-result", "result.json"])
    assert json.loads(rewritten) == document


def test_an_output_that_labels_do_not_cover_is_held_too():
    options = labelled_samples(100)[2]
    graph = "(float[1,8] x) => (float[1,8] y, float[1,8] z) { y = Softmax(x) z = Mul(x, w) }"
    both = [models.onnx_model(graph, f"{w}.onnx", w=np.float32([w])) for w in (1, 2)]
    accuracy = against(*both, *options, "--max-drop=10%")["accuracy"]
    assert (accuracy["drop"]["value"], accuracy["budget"]["status"]) == (0, "missed")
    assert accuracy["budget"]["output"] == "z"


def test_one_nan_among_many_samples_misses_any_budget():
    samples = np.random.default_rng(0).uniform(1, 2, (300, 1, 8)).astype(np.float32)
    samples[1, 0, 3] = -1
    both = [
        models.onnx_model(f"(float[1,8] x) => (float[1,8] y) {{ {body} }}", name)
        for name, body in [("a.onnx", "a = Abs(x) y = Sqrt(a)"), ("b.onnx", "y = Sqrt(x)")]
    ]
    result = against(*both, *save_samples(samples), "--min-cosine=0.5")
    assert verdicts(result) == ("missed", "differs")
    assert "NaN" in result["accuracy"]["budget"]["limit"]


def test_a_budget_does_not_excuse_what_the_tolerance_finds_in_a_small_slice():
    samples = np.random.default_rng(0).normal(size=(12, 64, 2)).astype(np.float32)
    graph = "(float[64,2] x) => (float[64,2] y) { y = Mul(x, w) }"
    both = [models.onnx_model(graph, f"{w}.onnx", w=np.float32([1e4, w])) for w in (1, -1)]
    options = [*save_samples(samples), "--min-cosine=0.9", "--tolerance=1%"]
    assert verdicts(against(*both, *options)) == ("met", "differs")


def test_a_model_whose_outputs_are_others_does_not_pass():
    options = save_samples(np.random.default_rng(0).normal(size=(12, 1, 8)).astype(np.float32))
    other = models.onnx_model(
        "(float[1,8] x) => (float[1,16] y) { y = Concat<axis=1>(x, x) }", "b.onnx"
    )
    document = measure("compare", classifier(), other, *options, "--min-cosine=0.9")
    assert (document["winner"], document["results"][1]["check"]["status"]) == (0, "unchecked")
    assert "unsettled_budget" in warning_codes(document["results"][1])


@pytest.fixture
def scaling():
    samples = np.random.default_rng(0).normal(size=(20, 1, 4)).astype(np.float32)
    return [models.scaling(shape=(1, 4)), *save_samples(samples), "--min-cosine=0.99"]


def test_run_exits_with_1_if_it_misses(scaling):
    assert accuracy_of(*scaling, "-b", FAULTY_LITERT)["budget"]["status"] == "met"
    missed = accuracy_of(*scaling, "-b", FAULTY_LITERT, env={"FAULT": "swapped"}, status=1)
    assert missed["budget"]["status"] == "missed"


def test_a_backend_that_goes_wrong_in_the_race_is_measured_again(scaling):
    arguments = ["-b", "litert", "-b", FAULTY_LITERT, "--runs=300", "--json=-"]
    fault = {"FAULT": "swapped", "FAULT_FROM": "80"}
    document = nnlap("compare", *scaling, *arguments, env=fault).document
    assert verdicts(document["results"][1]) == ("missed", "differs")


def test_the_figures_hold_on_a_device_and_without_a_temporary_file(scaling):
    arguments = ["compare", *scaling, "-b", "litert", "-b", FAULTY_LITERT]
    here = measure(*arguments, env={"FAULT": "swapped"})["results"][1]["accuracy"]
    cramped = measure(*arguments, "--memory-limit=25M", env={"FAULT": "swapped", "TMPDIR": "/proc"})
    assert cramped["results"][1]["accuracy"] == here
    remote = accuracy_of(*scaling, "-d", "cmd:env")
    assert (remote["samples_hash"], remote["n"]) == (here["samples_hash"], 20)


def test_check_time_cuts_it_short():
    options = labelled_samples(200)[2]
    accuracy = accuracy_of(classifier(), *options, "--check-time=1us")
    assert (accuracy["n"], accuracy["available"]) == (1, 200)


@pytest.mark.parametrize(("least", "status"), [(0.99, "met"), (1 - 1e-9, "missed")])
def test_a_plan_may_lower_the_precision_within_the_budget(least, status):
    random = np.random.default_rng(0)
    graph = "(float[8,64] x) => (float[8,64] y) { y = MatMul(x, w) }"
    model = models.onnx_model(graph, w=random.normal(size=(64, 64)).astype(np.float32))
    options = save_samples(random.normal(size=(16, 8, 64)).astype(np.float32))
    options = [*options, "--min-cosine", least, "--budget=2", "--check-time=60", "--json=-"]
    options += ["-b", "openvino,precision=bf16"]
    document = nnlap("plan", model, *options, "-b", "ort").document
    assert verdicts(document["results"][document["winner"]]) == ("met", "pass")
    alone = nnlap("plan", model, *options, status=None)
    if alone.result["status"] == "ok":  # Not every CPU has bf16.
        assert alone.result["accuracy"]["budget"]["status"] == status
        assert alone.status == (status == "missed")


def test_diff_pairs_the_samples_and_says_when_it_cannot():
    samples, labels, options = labelled_samples(300)
    both = [classifier(), classifier("noisy.onnx", 0.3)]
    for name, model in zip(("old", "new"), both, strict=True):
        nnlap("run", model, *options, *FEW_RUNS, f"--json={name}.json")
    lenient = ["--accept-outputs", "--threshold=1e9"]

    def cell(*arguments, status=0):
        outcome = nnlap("diff", *arguments, *lenient, "--json=-", status=status)
        return outcome.document["diff"]["cells"][0]

    first, second = (np.mean(classes_of(model, samples) == labels) for model in both)
    worse = cell("old.json", "new.json", status=1)
    assert (worse["regressions"], worse["accuracy"]["paired"]) == (["accuracy"], True)
    assert worse["accuracy"]["difference"] == pytest.approx(second - first)
    assert "its accuracy fell" in nnlap("diff", "old.json", "new.json", *lenient, status=1).stdout
    assert cell("new.json", "old.json")["regressions"] == []
    assert cell("old.json", "new.json", "--max-drop=50%")["regressions"] == []

    document = json.loads(Path("new.json").read_text())
    del document["results"][0]["accuracy"]["by_sample"]
    Path("bare.json").write_text(json.dumps(document))
    unpaired = cell("old.json", "bare.json", status=None)["accuracy"]
    assert not unpaired["paired"]
    assert np.ptp(unpaired["ci95"]) > np.ptp(worse["accuracy"]["ci95"])

    np.savez("samples/0.npz", x=samples[1])
    nnlap("run", both[1], *options, *FEW_RUNS, "--json=other.json")
    report = nnlap("diff", "old.json", "other.json", *lenient).stdout
    assert "accuracy was not compared: the samples or their labels differ" in report


def test_a_suite_takes_the_options_from_its_file_and_from_the_command_line():
    samples, labels, _ = labelled_samples(30)
    Path("suite").mkdir()
    model = classifier("suite/model.onnx")
    Path("suite/s.toml").write_text('models = "model.onnx"\nruns = 4\nmax_drop = "20%"\n')
    Path("judge.sh").write_text("echo 0.25\n")
    top1 = np.mean(classes_of(model, samples) == labels)
    for option, metric, value in [
        ("--labels=labels.txt", "top1", top1),
        ("--score=sh judge.sh", "score", 0.25),
    ]:
        report = nnlap("suite", "suite/s.toml", "--csv=all.csv", "--", "--input=@samples", option)
        (row,) = csv.DictReader(Path("all.csv").read_text().splitlines())
        assert (row["accuracy_metric"], float(row["accuracy"])) == (metric, pytest.approx(value))
        assert f"{value:.2%}" in report.stdout


@pytest.mark.filterwarnings("ignore::nnlap.MeasurementWarning")
def test_python_takes_labels_as_an_array(monkeypatch):
    monkeypatch.setenv("NNLAP_PROGRAM", str(NNLAP))
    samples, labels, _ = labelled_samples(30)
    (record,) = package.run(classifier(), inputs="samples", labels=labels, max_drop=0.2, runs=4)
    assert record.accuracy == np.mean(classes_of("model.onnx", samples) == labels)
    assert (record.accuracy_metric, record.budget) == ("top1", "met")
