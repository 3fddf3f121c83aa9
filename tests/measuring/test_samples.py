"""Many samples: how timed runs draw them, what they cost, and the gates' view of them."""

import json
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from examples.tflite_writer import TfliteWriter
from tests.support import models
from tests.support.product import nnlap, run


def looping(name, turns):
    """It gives x back, after one turn of a loop, or after `turns` if x is negative."""
    return models.onnx_model(
        """(float[1] x) => (float[1] y) {
             negative = Less(x, zero)
             count = Where(negative, many, once)
             last = Loop(count, , start) <body = turn (int64 i, bool go, float[96,96] m)
                 => (bool on, float[96,96] next) { on = Identity(go)  next = MatMul(m, m) }>
             nothing = ReduceMax<keepdims = 0>(last)
             y = Add(x, nothing) }""",
        name,
        zero=np.float32(0),
        once=np.int64([1]),
        many=np.int64([turns]),
        start=np.zeros((96, 96), np.float32),
    )


def folder_of(samples, name="samples"):
    Path(name).mkdir()
    for index, sample in enumerate(samples):
        np.save(f"{name}/{index}.npy", sample)
    return f"@{name}"


def negative_last(negative, count=100):
    return folder_of(np.float32([-1 - i if i >= count - negative else 1 + i]) for i in range(count))


def reached(result):
    return [cost["sample"] for cost in result["by_sample"]]


@pytest.mark.parametrize("way", [[], ["--streams", 2], ["--cold-start"]])
def test_a_short_measurement_draws_from_all_samples_by_its_seed(way):
    arguments = [models.identity(shape="1"), "-i", negative_last(0), *way]
    first, again, other = (
        nnlap("run", *arguments, "--runs", 12, "--seed", seed, "--json=-").result
        for seed in (1, 1, 2)
    )
    assert reached(first) == reached(again) != reached(other)
    assert min(reached(first)) < 50 < max(reached(first))
    assert first["input_samples_reached"] == len(reached(first)) == (6 if 2 in way else 12)


def test_a_model_that_keeps_state_takes_its_samples_in_order():
    writer = TfliteWriter()
    x, handle = writer.tensor([1]), writer.tensor([])
    writer.tensors[handle].type = schema.TensorType.RESOURCE
    writer.operator("VAR_HANDLE", [], handle, "VarHandleOptions", sharedName="kept", container="")
    writer.operator("ASSIGN_VARIABLE", [handle, x], 0)
    writer.operators[-1].outputs = []
    writer.end_graph([x], [writer.operator("READ_VARIABLE", [handle], writer.tensor([1]))])
    assert reached(run(models.save(writer), "-i", negative_last(0))) == list(range(12))


def test_the_report_says_how_many_samples_were_reached():
    arguments = ["run", models.identity(shape="1"), "-i", negative_last(0)]
    assert (
        "100 samples, shuffled; the timed runs reached 30" in nnlap(*arguments, "--runs", 30).stdout
    )
    assert "the timed runs reached all" in nnlap(*arguments, "--runs", 100).stdout


def test_each_time_is_put_down_to_its_own_sample():
    arguments = [looping("m.onnx", 100), "-i", negative_last(8, 20), "--runs", 200, "--json=-"]
    costs = nnlap("run", *arguments).result["by_sample"]
    assert {cost["n"] for cost in costs} == {10}
    slowest = sorted(costs, key=lambda cost: cost["quick_ms"])[-8:]
    assert {cost["sample"] for cost in slowest} == set(range(12, 20))


@pytest.mark.parametrize("size", [1, 20_000, 100_000])
def test_outputs_keep_the_order_given(size):
    """All fit in the worker's window, a few do, or one does."""
    samples = [np.full(size + i % 3, i, np.float32) for i in range(10)]
    run(models.identity(shape="n"), "-i", folder_of(samples), "--dump", "out/")
    for index, sample in enumerate(samples):
        assert np.array_equal(np.load(f"out/sample_{index}.npz")["y"], sample)


@pytest.mark.parametrize(("size", "count"), [(150_000, 100), (1000, 1000)])
def test_samples_are_not_the_models_memory(size, count):
    model = models.onnx_model(f"(float[{size}] x) => (float[1] y) {{ y = ReduceMax(x) }}")

    def peak(samples):
        folder = folder_of([np.ones(size, np.float32)] * samples, f"of-{samples}")
        arguments = [model, "-i", folder, "--runs", count, "--no-check", "--json=-"]
        return nnlap("run", *arguments).result["memory_kb"]["peak_rss"]

    assert peak(count) - peak(2) < 2048


@pytest.mark.parametrize("negative", [30, 60])
def test_both_gates_fail_when_some_samples_slow_down(negative):
    old, new = looping("old.onnx", 1), looping("new.onnx", 100)
    common = ["-i", negative_last(negative), "--runs", 300]
    outcome = nnlap("compare", old, new, *common, "--fail-if-slower=25", "--json=c.json", status=1)
    document = json.loads(Path("c.json").read_text())
    assert document["gate"]["too_slow"] == [1]
    assert "each reached all 100" in outcome.stdout
    if negative < 50:
        (comparison,) = document["comparisons"]
        assert comparison["by_median"]["ratio"] < comparison["ratio"]
        assert "by the mean" in outcome.stdout
    for model in (old, new):
        nnlap("run", model, *common, "--json", f"{model}.json")
    assert "REGRESSED: latency" in nnlap("diff", f"{old}.json", f"{new}.json", status=1).stdout


def test_samples_that_are_slow_on_both_sides_pass_the_gate():
    twins = [looping(name, 100) for name in ("old.onnx", "new.onnx")]
    arguments = ["-i", negative_last(50), "--runs", 300, "--fail-if-slower=100", "--json=-"]
    assert nnlap("compare", *twins, *arguments).document["gate"]["too_slow"] == []
