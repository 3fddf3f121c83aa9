"""Accuracy from one night to the next: what a suite reuses, and what `diff` finds."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from tests.accuracy.support import FEW_RUNS, classifier, labelled_samples, save_samples
from tests.support.models import onnx_model
from tests.support.product import nnlap


def make_suite():
    Path("suite").mkdir()
    classifier("suite/model.onnx")
    Path("suite/s.toml").write_text('models = "model.onnx"\nruns = 4\n')
    return labelled_samples(8)[0]


def resumed_accuracy(option):
    arguments = ["suite/s.toml", "-o", "night", "--resume", "--csv=all.csv"]
    nnlap("suite", *arguments, "--", "--input=@samples", option)
    (row,) = csv.DictReader(Path("all.csv").read_text().splitlines())
    return float(row["accuracy"])


def test_a_suite_measures_again_once_the_labels_or_the_scoring_program_change():
    classes = make_suite().argmax(-1)
    for labels, top1 in [(classes, 1), (classes ^ 1, 0)]:
        np.savetxt("labels.txt", labels, "%d")
        assert resumed_accuracy("--labels=labels.txt") == top1
    for score in (0.25, 0.5):
        Path("my judge.sh").write_text(f"echo {score}\n")
        assert resumed_accuracy("--score=sh 'my judge.sh'") == score


def test_no_report_replaces_the_labels():
    options = labelled_samples(8)[2]
    outcome = nnlap("run", classifier(), *options, "--csv=labels.txt", status=2)
    assert "given to --labels, and would be overwritten" in outcome.stderr


def diff_cell(*arguments, status):
    lenient = ["--accept-outputs", "--threshold=1e9", "--json=-"]
    return nnlap("diff", *arguments, *lenient, status=status).document["diff"]["cells"][0]


def test_diff_finds_a_drop_in_an_output_that_was_not_the_worst():
    graph = "(float[1,8] x) => (float[1,8] y, float[1,8] z) { y = Mul(x, v) z = Mul(x, w) }"
    options = save_samples(np.random.default_rng(0).normal(size=(20, 1, 8)).astype(np.float32))
    original = onnx_model(graph, "a.onnx", v=np.float32([1]), w=np.float32([1]))
    for name, w in [("old", 1), ("new", 1.5)]:
        other = onnx_model(graph, "b.onnx", v=np.float32([1.01]), w=np.float32([w]))
        nnlap("compare", original, other, *options, *FEW_RUNS, f"--json={name}.json")
    cell = diff_cell("old.json", "new.json", status=1)
    assert (cell["regressions"], cell["accuracy"]["output"]) == (["accuracy"], "z")
    assert cell["accuracy"]["difference"] == pytest.approx(-0.5)


def test_scores_from_two_checkouts_compare(monkeypatch):
    top = Path.cwd()
    for checkout, score in [("old", 0.5), ("it's && $1", 0.25)]:
        (top / checkout).mkdir()
        monkeypatch.chdir(top / checkout)
        make_suite()
        Path("judge.sh").write_text(f'test -d "$1" && echo {score}\n')
        resumed_accuracy("--score=sh judge.sh")
    assert diff_cell(top / "old/night", "night", status=1)["accuracy"]["difference"] == -0.25


def test_a_given_limit_fails_a_cell_whose_accuracy_it_cannot_judge():
    options = labelled_samples(8)[2]
    nnlap("run", classifier(), *options, *FEW_RUNS, "--json=old.json")
    document = json.loads(Path("old.json").read_text())
    document["results"][0]["accuracy"]["samples_hash"] = "0" * 32
    Path("other.json").write_text(json.dumps(document))
    del document["results"][0]["accuracy"]
    Path("none.json").write_text(json.dumps(document))
    for new in ("other.json", "none.json"):
        assert diff_cell("old.json", new, status=0)["regressions"] == []
        report = nnlap("diff", "old.json", new, "--max-drop=1%", status=1).stdout
        assert "cannot be held to --max-drop" in report
    assert diff_cell("none.json", "old.json", "--max-drop=1%", status=0)["regressions"] == []
