"""Accuracy against labels, and by the user's program."""

import csv
import json
import subprocess
import sys
import time
from pathlib import Path
from signal import SIGINT

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from tests.accuracy.support import (
    CLASSES,
    FEW_RUNS,
    accuracy_of,
    classes_of,
    classifier,
    labelled_samples,
    measure,
    outputs_of,
    save_samples,
)
from tests.support.models import identity, onnx_model
from tests.support.product import NNLAP, SHARED_MODELS, nnlap, refusal

SCORER = """
import csv, sys, numpy as np
rows = list(csv.DictReader(open(sys.argv[-1] + "/samples.csv")))
hits = [np.load(f"{sys.argv[-1]}/{r['file']}")["y"].argmax() == int(r["label"]) for r in rows]
print("a remark", file=sys.stderr)
print(np.mean(hits) if "total" in sys.argv else "\\n".join(str(int(hit)) for hit in hits))
"""


def test_top1_and_top5_are_numpys_and_need_no_reference():
    samples, labels, options = labelled_samples(200)
    model = classifier(noise=0.3)
    accuracy = accuracy_of(model, *options)
    ranked = np.argsort(-outputs_of(model, samples)[:, 0], kind="stable")
    assert (accuracy["metric"], accuracy["n"]) == ("top1", 200)
    assert accuracy["value"] == np.mean(ranked[:, 0] == labels)
    assert accuracy["top5"]["value"] == np.mean((ranked[:, :5] == labels[:, None]).any(1)) < 1
    assert accuracy["ci95"][0] < accuracy["value"] < accuracy["ci95"][1]
    assert "original" not in accuracy
    report = nnlap("run", model, *options, *FEW_RUNS, "--no-check").stdout
    assert f"top-1 {accuracy['value']:.1%}" in report


def test_a_tie_goes_to_the_lower_class_and_a_nan_is_wrong():
    rows = np.float32([[[1, 1, 0]], [[1, 1, 0]], [[1, 0, np.nan]], [[0, 2, 2]]])
    Path("labels.txt").write_text("0\n1\n0\n1\n")
    options = [*save_samples(rows), "--labels=labels.txt"]
    assert accuracy_of(identity(shape="1,3"), *options)["value"] == 2 / 4


@pytest.mark.parametrize(
    ("output", "body"),
    [
        ("int64[1]", "c = Concat<axis=1>(n, x) y = ArgMax<axis=1, keepdims=0>(c)"),
        ("float[1,1]", "y = Sigmoid(x)"),
        ("float[1,1]", "y = Neg(n)"),
    ],
    ids=["class", "probability", "logit"],
)
def test_an_output_of_one_element_names_a_class(output, body):
    model = onnx_model(f"(float[1,1] x) => ({output} y) {{ n = Neg(x) {body} }}")
    for folder, values in {"no": [-3, -0.2, 1], "yes": [0.2, 0.4, 2, 4, -1]}.items():
        Path("samples", folder).mkdir(parents=True)
        for i, value in enumerate(values):
            np.save(f"samples/{folder}/{i}.npy", np.float32([[value]]))
    assert accuracy_of(model, "-i", "@samples", "--labels=folders")["value"] == 6 / 8


def test_two_models_are_paired_by_sample():
    samples, labels, options = labelled_samples(200)
    both = [classifier(), classifier("noisy.onnx", 0.3)]
    document = measure("compare", *both, *options)
    first, second = (classes_of(model, samples) == labels for model in both)
    paired = document["comparisons"][0]["accuracy"]
    assert paired["difference"] == pytest.approx(second.mean() - first.mean())
    assert (paired["paired"], paired["n"]) == (True, 200)
    accuracy = document["results"][1]["accuracy"]
    assert accuracy["drop"]["ci95"] == pytest.approx([-end for end in paired["ci95"][::-1]])
    assert accuracy["of_original"] == first.mean()
    assert np.count_nonzero(
        np.subtract(*(r["accuracy"]["by_sample"] for r in document["results"]))
    ) == np.count_nonzero(first != second)


def test_a_command_scores_each_sample_or_all(monkeypatch):
    options = labelled_samples(40)[2]
    both = [classifier(), classifier("noisy.onnx", 0.3)]
    Path("score.py").write_text(SCORER)
    Path("a $(touch hit) folder").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("a $(touch hit) folder").absolute()))
    by_labels, by_command = (
        measure("compare", *both, *options, *more)["results"][1]["accuracy"]
        for more in ([], ["--score", f"{sys.executable} score.py"])
    )
    assert by_command["metric"] == "score"
    for key in ("value", "ci95", "drop", "by_sample"):
        assert by_command[key] == by_labels[key]
    total = accuracy_of(both[1], *options, "--score", f'{sys.executable} score.py total "$1"')
    assert (total["value"], "ci95" in total) == (by_labels["value"], False)
    assert not Path("hit").exists()
    assert not list(Path("a $(touch hit) folder").iterdir())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("echo broken >&2; exit 7 #", "exited with status 7: broken"),
        ("true", "printed no number for 3 samples"),
        ("echo 0.5 0.5 #", "printed 2 numbers for 3 samples"),
        ("echo 75 #", "'75', which is not a number from 0 to 1"),
        ("echo nan #", "'nan', which is not a number"),
        ("yes 1 #", "far more than scores"),
    ],
)
def test_a_command_that_gives_no_scores_ends_the_comparison(command, message):
    options = [*labelled_samples(3)[2], "--score", command]
    outcome = nnlap("compare", classifier(), "-b", "ort", "-b", "ort", *options, status=2)
    assert message in outcome.stderr


def test_ctrl_c_ends_the_command_and_keeps_the_timing(mark):
    options = [*labelled_samples(3)[2], "--score", "touch started; sleep 100 #", *FEW_RUNS]
    command = [NNLAP, "run", classifier(), *map(str, options), "--json=result.json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(SIGINT)
    (result,) = json.loads(Path("result.json").read_text())["results"]
    assert (process.returncode, result["status"]) == (130, "interrupted")
    assert "latency_ms" in result


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--labels=folders"], "--labels applies to the samples of --input"),
        (["--min-cosine=0.99"], "--min-cosine applies to the samples of --input"),
        (["--max-drop=1"], "one point is 0.01 or 1%"),
        (["--min-cosine=99"], "as in 0.99 or 99%"),
        (["--max-drop=1%", "--no-check"], "--no-check"),
        (["--max-drop=1%", "--feed=y=x", "-i", "@samples"], "--feed chains them"),
        (["--labels=labels.txt", "-i", "@samples"], "one row of class scores"),
        (["--score=sh judge.sh", "-i", "@samples", "--log=judge.sh"], "the command of --score"),
    ],
)
def test_what_could_mean_nothing_is_refused(options, message):
    save_samples(np.zeros((2, 2, 3), np.float32))
    Path("labels.txt").write_text("0\n1\n")
    Path("judge.sh").write_text("echo 1\n")
    assert message in refusal(identity(), *options)


def test_an_original_that_only_guesses_settles_no_budget():
    options = labelled_samples(400)[2]
    np.savetxt("labels.txt", np.arange(400) % CLASSES, "%d")
    (result,) = measure("run", classifier(), *options, "--max-drop=5%")["results"]
    assert result["accuracy"]["budget"]["status"] == "unsettled"
    assert any("no better than chance" in note for note in result["notes"])


published = pytest.mark.skipif(not SHARED_MODELS.is_dir(), reason="there is no ../shared/models")


@pytest.mark.published
@published
def test_cifar10_gives_the_counts_of_litert_itself():
    both = [
        SHARED_MODELS / f"tflite/mlperf_tiny_resnet8_{kind}.tflite" for kind in ("float", "int8")
    ]
    images = SHARED_MODELS.parent / "data/cifar10"
    options = ["-i", f"@{images}", "--image-scale=1", "--labels=folders", "--csv=table.csv"]
    measure("compare", *both, *options)
    rows = csv.DictReader(Path("table.csv").read_text().splitlines())
    assert [round(600 * float(row["accuracy"])) for row in rows] == [451, 450]


@pytest.mark.published
@published
def test_a_model_that_keeps_state_starts_each_sample_afresh():
    model = SHARED_MODELS / "tflite/mnist_lstm_float.tflite"
    samples = np.random.default_rng(0).random((12, 1, 28, 28), np.float32) ** 4
    Path("samples").mkdir()
    outputs = []
    for i, sample in enumerate(samples):
        np.save(f"samples/{i}.npy", sample)
        interpreter = Interpreter(str(model))
        interpreter.allocate_tensors()
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample)
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
    accuracy_of(model, "-i", "@samples", "--score", 'cp -r "$1" kept; echo 1')
    for i, output in enumerate(outputs):
        (kept,) = np.load(f"kept/sample_{i}.npz").values()
        np.testing.assert_allclose(kept, output, atol=1e-5)
