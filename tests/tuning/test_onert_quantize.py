"""onert_run --quantize and --qpath."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from examples import small
from tests.support.product import nnlap, run


def onert_run(*arguments, **options):
    return nnlap("compat", "onert_run", *arguments, **options)


@pytest.mark.parametrize("source", ["small.tflite", "small.circle"])
def test_the_quantised_model_is_written_and_measured(examples, source):
    model = shutil.copy(examples / "small.tflite", source)
    if source.endswith(".circle"):  # For these operators the formats differ only in their mark.
        Path(model).write_bytes(Path(model).read_bytes().replace(b"TFL3", b"CIR0", 1))
    small.sample_input().tofile("input.0")
    arguments = ["-q", "uint8", "--load:raw", "input", "--dump:raw", "output", model]
    assert "EXECUTE" in onert_run(*arguments).stdout
    error = np.fromfile("output.0", np.float32) - small.compute(small.sample_input())
    assert 1e-5 < np.abs(error).max() < 0.02
    assert run("small_quantized_q8.tflite")["backend"]["precision"] == "int8"
    onert_run(*arguments)


def test_weights_alone_need_no_calibration(examples):
    onert_run("-q", "int8_wo", "--qpath", "light.tflite", examples / "branchy.tflite")
    assert Path("light.tflite").stat().st_size < (examples / "branchy.tflite").stat().st_size / 3


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["-q", "int16"], 1, "int16"),
        (["--qpath", "q.tflite"], 1, "need --quantize"),
        (["-q", "uint8", "--minmax_runs", 2, "--qpath", "q.circle"], 1, ".tflite"),
        (["-q", "uint8", "--minmax_runs", 2, "--qpath", "small.tflite"], 255, "is the model"),
    ],
)
def test_what_cannot_be_honoured_is_refused(examples, arguments, status, cause):
    model = Path(shutil.copy(examples / "small.tflite", "small.tflite"))
    assert cause in onert_run(*arguments, model, status=status).stderr
    assert model.read_bytes() == (examples / "small.tflite").read_bytes()
