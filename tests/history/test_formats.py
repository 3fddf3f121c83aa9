"""What nnlap stores. The files in format_1/ were written once, and must never change."""

import csv
import json
import shutil
from pathlib import Path

import jsonschema_rs
import pytest

from tests.support.product import AMPLY, ROOT, nnlap, operators_by_segment, run
from tests.support.schemas import validated

FORMAT_1 = ROOT / "tests/format_1"
MODEL = FORMAT_1 / "face.onnx"


def stored(name):
    return validated(name, (FORMAT_1 / f"{name}.json").read_text())


def test_a_result_of_format_1_opens_whole():
    nnlap("report", FORMAT_1 / "result.json", "--csv", "table.csv", "--html", "page.html")
    results = stored("result")["results"]
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    for row, result in zip(rows, results, strict=True):
        assert row["backend"] == result["backend"]["spec"]
        assert float(row["median_ms"]) == pytest.approx(result["latency_ms"]["median"])
        assert int(row["peak_rss_kb"]) == result["memory_kb"]["peak_rss"]
        assert all(op["name"] in Path("page.html").read_text() for op in result["operators"])

    nnlap("run", MODEL, "--runs", 12, "--json", "new.json")
    diff = nnlap("diff", FORMAT_1 / "result.json", "new.json", "--json", "-", status=1).document
    (matched,) = [cell for cell in diff["diff"]["cells"] if "ratio" in cell]
    assert matched["old"]["median_ms"] == pytest.approx(results[0]["latency_ms"]["median"])


def test_a_plan_of_format_1_runs_as_it_says():
    plan = stored("plan")
    result = run(MODEL, "--plan", FORMAT_1 / "plan.json", "--save-plan", "again.json")
    assert result["check"]["status"] == "pass"
    assert operators_by_segment(result) == [segment["operators"] for segment in plan["segments"]]
    again = validated("plan", Path("again.json").read_text())
    assert all(again[key] == plan[key] for key in ("model", "executor", "segments", "tensors"))


def test_costs_of_format_1_are_all_kept():
    command = ["plan", MODEL, "-b", "ort", "-b", "openvino", *AMPLY, "--costs", "costs"]
    nnlap(*command, "-o", "plan.json")
    validated("plan", Path("plan.json").read_text())
    (cache,) = Path("costs").iterdir()
    validated("costs", cache.read_text())
    # The file's name stands for this machine. Other threads need new trials, so it is saved again.
    shutil.copy(FORMAT_1 / "costs.json", cache)
    copied = cache.stat().st_mtime_ns
    assert "measured again" not in nnlap(*command, "-b", "ort,threads=2").stderr
    old, new = stored("costs")["trials"], json.loads(cache.read_text())["trials"]
    assert cache.stat().st_mtime_ns > copied  # On a busy machine, with no trial added.
    assert new[: len(old)] == old


def test_a_suite_keeps_to_the_schemas():
    nnlap("suite", FORMAT_1, "-o", "out", "--", "--runs=8")
    (cell,) = validated("suite", Path("out/suite.json").read_text())["cells"]
    assert validated("result", Path("out", cell, "result.json").read_text())["results"]


def test_a_key_that_no_schema_names_is_caught():
    document = stored("result")
    document["results"][0]["latency_ms"]["mode"] = 1
    with pytest.raises(jsonschema_rs.ValidationError):
        validated("result", json.dumps(document))
