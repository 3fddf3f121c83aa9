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
