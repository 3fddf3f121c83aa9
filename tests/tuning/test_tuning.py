"""nnlap tune, with the makers' real tools."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from examples import small
from tests.support import browser, models
from tests.support.product import AMPLY, FAULTY_LITERT, NNLAP, nnlap, run, warning_codes
from tests.tuning.support import ON_ORT, mean_cosine, samples, stack, tune, variant_of, winner

ONE_CPU = ["--cpus", str(max(os.sched_getaffinity(0)))]
DYNAMIC = [*ON_ORT, *ONE_CPU, "--recipe", "int8-dynamic", "-i", "@samples", *AMPLY]


def test_the_winner_keeps_the_budget_on_new_samples_and_repeats_its_claim():
    model = stack()
    before = Path(model).read_bytes()
    samples(40)
    document = tune(model, *DYNAMIC, "--min-cosine", 0.995)
    tuning, chosen = document["tuning"], winner(document)
    assert variant_of(document, chosen)["name"] == "int8-dynamic"
    assert tuning["speedup_ci95"][0] > 1
    assert (tuning["calibration_samples"], chosen["accuracy"]["n"]) == (10, 30)
    assert document["winner"] in tuning["pareto_front"]
    assert Path(model).read_bytes() == before

    unseen = samples(200, folder="unseen", seed=1)
    low, high = chosen["accuracy"]["ci95"]
    assert 0.995 < low <= mean_cosine(tuning["model"], model, unseen) <= high < 1

    vectors = ["-i", "@tuned/vectors/inputs", "--expect", "@tuned/vectors/outputs"]
    again = run(tuning["model"], "--plan", tuning["plan"], *vectors)
    assert (again["expect"]["status"], again["model"]["hash"]) == ("pass", chosen["model"]["hash"])
    recipe = json.loads(Path(tuning["recipe"]).read_text())
    assert recipe["speedup_over_original"] == tuning["speedup_over_original"]

    script = """return [document.querySelector('h1').textContent,
        document.querySelectorAll('#layers tbody tr').length,
        [...document.querySelectorAll('canvas')].map((canvas) => canvas.ariaLabel)]"""
    conclusion, layers, charts = browser.ask(tuning["report"], script)
    assert "int8-dynamic" in conclusion
    assert layers == len(tuning["layers"]) >= 6
    assert {"Speed against accuracy", "Speed against size"} <= set(charts)


def test_the_operator_that_loses_the_accuracy_is_kept_in_float():
    model = stack(layers=8, fragile=3)
    inputs = samples(24)
    document = tune(model, *DYNAMIC)
    assert variant_of(document, winner(document))["kept_in_float"] == ["product3"]
    (uniform,) = [
        result
        for result in document["results"]
        if variant_of(document, result)["name"] == "int8-dynamic"
    ]
    assert uniform["check"]["status"] == "differs"
    assert max(document["tuning"]["layers"], key=lambda op: op.get("loss", 0))["name"] == "product3"
    assert mean_cosine("tuned/model.onnx", model, inputs) > 0.99

    Path("result.json").write_text(json.dumps(document))
    assert "tuned" in nnlap("diff", "result.json", "result.json").stdout


def test_a_budget_that_no_variant_meets_keeps_the_float_model():
    model = stack(layers=2)
    inputs = samples(12)
    outcome = nnlap("tune", model, "-o", "tuned", *DYNAMIC, "--tolerance", "0.01%")
    assert "over budget" in outcome.stdout
    assert mean_cosine("tuned/model.onnx", model, inputs) == pytest.approx(1, abs=1e-6)


def test_a_handful_of_labels_does_not_vouch_for_a_faster_variant():
    model = stack(layers=2)
    samples(8)
    Path("labels.txt").write_text("0\n" * 8)
    document = tune(model, *DYNAMIC, "--labels", "labels.txt")
    assert winner(document)["backend"]["precision"] == "f32"
    assert "unsettled_budget" in warning_codes(winner(document))


@pytest.mark.parametrize("count", [0, 1])
def test_without_samples_to_judge_by_there_are_speeds_but_no_winner(examples, count):
    inputs = ["-i", f"@{examples}/small_input.npy"] * count
    document = tune(examples / "small.tflite", "-b", "litert", "--recipe", "int8", *inputs)
    assert "winner" not in document
    assert "--input" in document["tuning"]["why_no_winner"]
    timed = {variant_of(document, r)["name"] for r in document["results"] if "latency_ms" in r}
    assert {"original", "int8"} <= timed
    assert not Path("tuned").exists()


def small_samples(budget=("--budget", 10)):
    Path("samples").mkdir()
    for i in range(12):
        np.save(f"samples/{i}.npy", small.sample_input(i))
    return ["-i", "@samples", *budget]


def test_a_backend_with_wrong_outputs_is_never_chosen(examples):
    arguments = [examples / "small.tflite", *small_samples(), "--recipe", "lossless"]
    document = tune(*arguments, "-b", FAULTY_LITERT, status=1, env={"FAULT": "zeros"})
    assert "winner" not in document
    assert not Path("tuned").exists()


def test_variants_are_measured_on_the_device(examples, plugged_in):
    arguments = ["-d", "adb", "-b", "litert,precision=f32", "--recipe", "int8"]
    document = tune(examples / "small.tflite", *small_samples(AMPLY), *arguments)
    assessed = [result for result in document["results"] if "accuracy" in result]
    assert "int8" in {variant_of(document, result)["name"] for result in assessed}
    assert all(result["device"]["name"].startswith("adb") for result in assessed)


def test_an_interrupted_tuning_goes_on_where_it_stopped():
    model = stack(layers=2)
    samples(12)
    command = [NNLAP, "tune", model, "-o", "tuned", *DYNAMIC]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and len(list(Path("cache/tuning").glob("*.json"))) < 2:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not Path("tuned").exists()
    document = tune(model, *DYNAMIC)
    assert document["tuning"]["resumed"] == 2
    assert all(variant["cached"] for variant in document["tuning"]["variants"][1:])
    assert winner(document)["check"]["status"] == "pass"


def test_only_an_earlier_tunings_own_files_are_replaced(examples):
    arguments = [*small_samples(), "-b", "litert", "--recipe", "lossless"]
    model = shutil.copy(examples / "small.tflite", "model.tflite")

    def refusal(model, folder):
        return nnlap("tune", model, "-o", folder, *arguments, status=2).stderr

    assert "model.tflite" in refusal(model, ".")
    tune(model, *arguments)
    Path("tuned/notes.txt").write_text("mine")
    tune(model, *arguments)
    assert Path("tuned/notes.txt").read_text() == "mine"
    assert "is the model" in refusal("tuned/model.tflite", "tuned")
    Path("tuned/report.html").write_text("edited")
    assert "report.html" in refusal(model, "tuned")
    assert Path("tuned/report.html").read_text() == "edited"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--recipe", "int3"], "lossless"),
        (["--dim", "batch=1/2"], "one shape"),
        (["--labels", "folders"], "--input"),
        (["--expect", "1"], "--expect"),
    ],
)
def test_mistakes_are_refused_by_name(arguments, cause):
    outcome = nnlap("tune", stack(8, 1), "-o", "tuned", *arguments, status=2)
    assert cause in outcome.stderr


def test_other_formats_are_refused():
    assert ".tflite" in nnlap("tune", models.package(), "-o", "tuned", status=2).stderr


def test_a_damaged_sample_is_not_blamed_on_the_variants():
    model = stack(layers=2)
    samples(300)
    Path("samples/296.npy").write_text("junk")  # Neither timed nor among the first judged.
    outcome = nnlap("tune", model, "-o", "tuned", *DYNAMIC, "--check-time", "0.002", status=2)
    assert "296.npy" in outcome.stderr
    assert not Path("tuned").exists()


def test_labels_that_the_original_only_guesses_vouch_for_nothing():
    model = stack(layers=2)
    samples(160)
    np.savetxt("labels.txt", np.arange(160), fmt="%d")
    document = tune(model, *DYNAMIC, "--labels", "labels.txt")
    assert winner(document)["backend"]["precision"] == "f32"


def test_the_plan_runs_samples_of_many_shapes_and_its_own_vectors():
    model = stack(width=32, layers=1)
    Path("samples").mkdir()
    for i in range(12):
        rows = np.random.default_rng(i).normal(size=(i + 1, 32))
        np.save(f"samples/{i}.npy", rows.astype(np.float32))
    tuning = tune(model, *ON_ORT, "-i", "@samples", "--recipe", "lossless", "--budget", 4)["tuning"]
    for inputs in ("@samples", "@tuned/vectors/inputs"):
        assert run(tuning["model"], "--plan", tuning["plan"], "-i", inputs)["status"] == "ok"
