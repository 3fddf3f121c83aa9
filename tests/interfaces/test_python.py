import json
from pathlib import Path

import nnlap
import numpy as np
import pandas as pd
import pytest

from tests.support import models, product

BRIEFLY = {"runs": 12, "warmup": 0}

pytestmark = pytest.mark.filterwarnings("ignore::nnlap.MeasurementWarning")


@pytest.fixture(autouse=True)
def built_program(monkeypatch):
    monkeypatch.setenv("NNLAP_PROGRAM", str(product.NNLAP))


def test_arrays_go_in_and_come_out():
    a, b = np.float32([5, 7]), np.float32([1, 0, 2, 0])[::2]
    for inputs in ([a, b], {"b": b, "a": a}):
        results = nnlap.run(models.difference(), inputs=inputs, outputs=True, **BRIEFLY)
        assert {k: v.tolist() for k, v in results.outputs.items()} == {"d": [4, 5], "s": [6, 9]}


def test_pandas_takes_the_records():
    model = Path(models.identity(shape="batch,3"))
    results = nnlap.run(model, "ort,threads=2", dim={"batch": "1/4"}, check=False, **BRIEFLY)
    table = pd.DataFrame(results)
    assert table[["shapes", "runs", "check"]].to_numpy().tolist() == [
        ["1x3", 12, "unchecked"],
        ["4x3", 12, "unchecked"],
    ]
    assert list(table.median_ms) == [r["latency_ms"]["median"] for r in results.document["results"]]
    assert nnlap.run(model, shape=(2, 3), **BRIEFLY)[0].shapes == "2x3"


def test_compare_profile_and_plan(examples):
    model = examples / "small.tflite"
    race = nnlap.compare(model, ["litert", "litert:reference"], **BRIEFLY)
    assert race.winner in race
    assert len(race.comparisons) == 1
    operators = pd.DataFrame(nnlap.profile(model, "litert:builtin", **BRIEFLY).operators)
    assert list(operators["index"]) == [0, 1, 2, 3, 4, 5]
    chosen = nnlap.plan(model, "litert", output="plan.json", budget=0.5)
    assert chosen.winner.check == "pass"
    assert json.loads(Path("plan.json").read_text())


def test_errors_have_the_programs_words():
    with pytest.raises(nnlap.UsageError, match=r"absent\.onnx"):
        nnlap.run("absent.onnx")
    with pytest.raises(nnlap.UsageError, match="chekc"):
        nnlap.run(models.identity(), chekc=False)
    with pytest.raises(nnlap.EngineError, match="computes in f32"):
        nnlap.run(models.identity(), "ort,precision=f16")
    with pytest.raises(nnlap.CheckError, match="mismatch: output 'y'") as raised:
        nnlap.run(models.identity(), expect=np.full((2, 3), 9, np.float32), **BRIEFLY)
    assert raised.value.results[0].runs == 12


def test_warnings_are_pythons_and_a_notebook_gets_the_page():
    with pytest.warns(nnlap.MeasurementWarning, match="only 2 runs"):
        results = nnlap.run(models.identity(), runs=2)
    assert results._repr_html_().startswith("<iframe sandbox")
    assert "model.onnx takes " in results._repr_html_()
