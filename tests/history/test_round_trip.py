"""A document that is read back, and written again, says what it said."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, ROOT, fake_sensors, nnlap

REWRITE = ROOT / "build/bin/nnlap-rewrite-result"
FORMAT_1 = ROOT / "tests/format_1"


def rewritten(document):
    Path("document.json").write_text(json.dumps(document))
    return json.loads(nnlap("document.json", program=REWRITE).stdout)


def leaves(value, path=""):
    """Every number, text and empty container, by its path."""
    if not value or not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, f"{path}/{key}").items()}


def differences(old, new):
    """A time goes from milliseconds to nanoseconds and back, which may move its last bit."""
    return {
        path: (value, new.get(path))
        for path, value in old.items()
        if path not in new
        or new[path] != (pytest.approx(value, rel=1e-9) if isinstance(value, float) else value)
    }


def assert_survives(document):
    old, new = leaves(document), leaves(rewritten(document))
    assert differences(old, new) == {}
    assert list(old) == list(new)


def measured(*arguments, **options):
    return nnlap(*arguments, "--json", "-", status=None, **options).document


def has_key(document, key):
    return any(key in path.split("/") for path in leaves(document))


PLACED = ["-b", "litert", "--place", "1=litert:builtin", "--executor", "parallel"]


@pytest.mark.parametrize(
    ("command", "key"),
    [
        (["run", *BRIEFLY, "--name", "named", "--seed", 2**63 - 1], "fingerprints"),
        (["run", *BRIEFLY, "--rate", 500], "deadlines"),
        (["run", *BRIEFLY, "--delay", "1.5ms"], "delay_ms"),
        (["run", "--runs", 200, "--streams", 2], "streams"),
        (["run", "--runs", 2, "--cold-start"], "cold_start"),
        (["run", "--sustained", 0.5], "windows"),
        (["compare", *BRIEFLY, *PLACED, "--fail-if-slower", 5], "transfers"),
        (["profile", *BRIEFLY, "-b", "litert", "-b", "litert:builtin"], "operator_types"),
        (["plan", "-b", "litert", "-b", "litert:builtin", "--budget", 2], "planning"),
    ],
)
def test_what_a_command_writes(examples, command, key):
    document = measured(command[0], examples / "small.tflite", *command[1:], env=fake_sensors())
    assert has_key(document, key)
    assert_survives(document)


def test_wrong_outputs_and_a_failure(examples):
    np.save("expected.npy", np.full((1, 5), 7, np.float32))
    missed = measured("run", FORMAT_1 / "face.onnx", *BRIEFLY, "--expect", "@expected.npy")
    assert has_key(missed, "worst")
    assert_survives(missed)

    racing = ["-b", "litert:builtin", "-b", FAULTY_LITERT, "--locate", *BRIEFLY]
    wrong = measured("compare", examples / "branchy.tflite", *racing, env={"FAULT": "idle"})
    assert has_key(wrong, "divergence")
    assert_survives(wrong)

    failed = measured("run", models.one_operator("CUMSUM"))
    assert has_key(failed, "error")
    assert_survives(failed)


@pytest.fixture
def format_1():
    return json.loads((FORMAT_1 / "result.json").read_text())


def test_format_1_loses_nothing(format_1):
    again = rewritten(format_1)
    assert differences(leaves(format_1), leaves(again)) == {}
    assert_survives(again)


def test_what_only_some_devices_report(format_1):
    document = rewritten(format_1)
    result = document["results"][0]
    result["device"] |= {"soc": "G4", "android": "15", "build": "b", "fixed_performance": True}
    result["device"] |= {"celsius": -3.5, "battery": {"percent": 80.0, "powered": True}}
    result["backend"] |= {
        "compiler": {"version": "3", "cached": True},
        "adapter": {"name": "Mali", "software": True},
        "legs_ms": {"upload": 0.5, "compute": 2.0, "download": 0.25},
        "delegation": {"operators": 6, "delegated": 4, "partitions": 2, "causes": ["Pad"]},
    }
    result["memory_kb"]["gpu"] = 4096
    result["throttled_samples"] = [[2, 5]]
    result["sequence"] = {"steps": 1, "grows": True, "step_median_ms": [0.5]}
    result["set_aside"] = {"median_ms": 2.0, "median_of_all_ms": 0.02, "samples_ns": [2_000_000]}
    assert differences(leaves(document), leaves(rewritten(document))) == {}


def test_the_median_of_all_runs_is_worked_out_for_a_file_without_it(format_1):
    result = format_1["results"][0]
    result["set_aside"] = {"median_ms": 9.0, "samples_ns": [9_000_000] * 7}
    median = np.median(result["samples_ns"] + result["set_aside"]["samples_ns"])
    again = rewritten(format_1)["results"][0]
    assert again["set_aside"]["median_of_all_ms"] == pytest.approx(median / 1e6)


def test_what_a_later_nnlap_adds_still_counts_in_a_diff(format_1):
    del format_1["comparisons"], format_1["winner"], format_1["results"][1]
    Path("old.json").write_text(json.dumps(format_1))
    (result,) = format_1["results"]
    codes = ["later", "noisy", "latest"]
    result["warnings"] = [{"code": code, "message": "", "remedy": ""} for code in codes]
    result["backend"]["spec"] += ",option=1"
    result["check"]["status"] = "waived"
    result |= {"accuracy": {"value": 1}, "phases_ms": "elsewhere", "seed": None}
    Path("new.json").write_text(json.dumps(format_1))
    (cell,) = measured("diff", "old.json", "new.json")["diff"]["cells"]
    assert cell["new"]["warnings"] == codes
    assert {change["what"]: change["new"] for change in cell["changes"]} == {
        "backend": result["backend"]["spec"],
        "check": "waived",
        "seed": "",
    }

    result["way"] = {"burst": 3.0}
    Path("new.json").write_text(json.dumps(format_1))
    cells = measured("diff", "old.json", "new.json")["diff"]["cells"]
    assert [(cell["way"], cell["regressions"]) for cell in cells] == [
        ("", ["missing"]),
        ("burst=3", []),
    ]
