import json
import random
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from examples import lopsided
from examples.layers import OnnxLayers, TfliteLayers
from tests.support import models
from tests.support.product import BRIEFLY, SHARED_MODELS, nnlap

ENGINES = [
    ("tflite", "litert"),
    ("tflite", "litert:builtin"),
    ("tflite", "openvino"),
    ("tflite", "onert"),
    ("onnx", "ort"),
    ("onnx", "openvino"),
    ("onnx", "iree"),
]


def profile(*arguments, **options):
    return nnlap("profile", *arguments, *BRIEFLY, "--json", "-", **options).result


@pytest.mark.parametrize(("extension", "backend"), ENGINES)
def test_the_large_operator_is_blamed(extension, backend):
    model = Path(f"model.{extension}")
    model.write_bytes(lopsided.build(TfliteLayers() if extension == "tflite" else OnnxLayers()))
    result = profile(model, "-b", backend)
    operators, run = result["operators"], result["profile"]
    slowest = max(operators, key=lambda row: row["time_ms"])
    assert slowest["index"] == lopsided.large_index(extension)
    assert slowest["macs"] == lopsided.LARGE_MACS
    assert slowest["gflops"] == pytest.approx(2 * slowest["macs"] / slowest["time_ms"] / 1e6)
    assert sum(row["type"] in ("Conv", "CONV_2D") for row in operators) == lopsided.CONVOLUTIONS
    total = sum(row["time_ms"] for row in operators)
    assert total + run["unaccounted_ms"] == pytest.approx(run["run_ms"])
    assert sum(row["time_ms"] for row in result["operator_types"]) == pytest.approx(total)
    assert run["runs"] == 12
    assert result["latency_ms"]["n"] == 12


def test_the_profilers_overhead_is_measured():
    """ONNX Runtime takes far longer to record an operator than to run it on one element."""
    steps = " ".join(f"v{i + 1} = Sin(v{i})" for i in range(100))
    model = models.onnx_model(f"(float[1] v0) => (float[1] v100) {{ {steps} }}")
    result = nnlap("profile", model, "--runs", 60, "--json", "-").result
    assert result["profile"]["overhead"]["ratio"] > 2


def test_xnnpack_rows_are_its_own_kernels_and_say_that_they_are_guesses(examples):
    rows = profile(examples / "branchy.tflite")["operators"]
    assert {row["mapping"] for row in rows if "index" in row} == {"guess"}
    for row in rows:
        assert row["kernels"][0].startswith("XNNPACK")
        assert ("DWConv" in row["kernels"][0]) == (row["type"] == "DEPTHWISE_CONV_2D")
    counted = nnlap("inspect", examples / "branchy.tflite", "--json", "-").document
    assert sum(row.get("macs", 0) for row in rows) == counted["model"]["signatures"][0]["macs"]


def test_more_than_8000_xnnpack_kernels_are_mapped():
    """Only the first half has fused operators, so kernels and operators drift far apart."""
    writer, draw = models.TfliteWriter(), random.Random(0)
    weights = writer.constant(np.eye(4, dtype=np.float32))
    y = x = writer.tensor([1, 4])
    with_kernel = []
    for step in range(9000):
        with_kernel.append(len(writer.operators))
        if draw.random() < 0.3:
            y = writer.operator("LOGISTIC", [y], writer.tensor([1, 4]))
            continue
        y = writer.operator(
            "FULLY_CONNECTED", [y, weights], writer.tensor([1, 4]), "FullyConnectedOptions"
        )
        if step < 4500:
            y = writer.operator("RELU", [y], writer.tensor([1, 4]))
    writer.end_graph([x], [y])
    briefly = ["--runs=1", "--warmup=0", "--no-check", "--json=-"]
    # Validating so many rows against the schema would take longer than the profile.
    (result,) = json.loads(nnlap("profile", models.save(writer), *briefly).stdout)["results"]
    rows = [row for row in result["operators"] if row["mapping"] != "inserted"]
    assert [row.get("index") for row in rows] == with_kernel


def test_a_fallback_parts_the_delegates_work_in_its_own_order():
    """The last product needs no fallback, so XNNPACK runs it before the one in the middle."""
    writer = models.TfliteWriter()

    def dense(x, name, width):
        weights = writer.constant(np.ones((width, 512), np.float32))
        return writer.operator(
            "FULLY_CONNECTED",
            [x, weights],
            writer.tensor([64, width], name=name),
            "FullyConnectedOptions",
        )

    x = writer.tensor([64, 512], name="x")
    rounded = writer.operator(
        "SIGN", [dense(x, "first", 512)], writer.tensor([64, 512], name="sign")
    )
    writer.end_graph([x], [dense(rounded, "middle", 16), dense(x, "last", 4096)])
    rows = [row for row in profile(models.save(writer))["operators"] if "index" in row]
    assert [row["name"] for row in rows] == ["first", "last", "sign", "middle"]
    assert [(row["fallback"], row["mapping"]) for row in rows if row["name"] == "sign"] == [
        (True, "exact")
    ]
    assert max(rows, key=lambda row: row["time_ms"])["name"] == "last"


@pytest.mark.parametrize("backend", ["ort", "openvino"])
def test_fused_operators_and_inserted_conversions_are_shown(backend):
    model = models.onnx_model(
        "(float[1,32,64,64] x) => (float[1,32,62,62] y) { c = Conv(x, w)  y = Relu(c) }",
        w=np.ones((32, 32, 3, 3), np.float32),
    )
    rows = profile(model, "-b", backend)["operators"]
    assert [(row["type"], row["fused"]) for row in rows if "index" in row] == [("Conv", ["Relu"])]
    assert any(row["mapping"] == "inserted" and "Reorder" in row["type"] for row in rows)


def test_a_loops_body_is_not_counted_twice():
    model = models.onnx_model(
        """(float[256,256] x) => (float[256,256] y) {
            y = Loop(turns, on, x) <body = turn
                (int64 i, bool go, float[256,256] a) => (bool more, float[256,256] b) {
                more = Identity(go)  b = MatMul(a, w) }> }""",
        turns=np.array(5, np.int64),
        on=np.array(True),
        w=np.eye(256, dtype=np.float32),
    )
    result = profile(model)
    rows = {row["type"]: row for row in result["operators"]}
    assert rows["MatMul"]["calls"] == 5
    assert rows["Loop"]["time_ms"] < rows["MatMul"]["time_ms"]
    assert result["profile"]["unaccounted_ms"] > -0.02


def test_the_screen(examples):
    screen = nnlap("profile", examples / "branchy.tflite", *BRIEFLY, "--top", 5).stdout
    for words in ("GFLOP/s", "more; see --top", "(outside any operator)", "overhead", "marked ~"):
        assert words in screen


def test_two_backends_stand_side_by_side(examples):
    arguments = [examples / "small.tflite", "-b", "litert:builtin", "-b", "onert", *BRIEFLY]
    # Whether advice follows depends on the times.
    lines = nnlap("profile", *arguments).stdout.partition("At stake")[0].splitlines()
    assert [line[:3] for line in lines[:2]] == ["[1]", "[2]"]
    assert [len(re.findall(r"\d [nµm]s\b", line)) for line in lines if "CONV_2D" in line] == [2] * 3


def test_two_models_stand_side_by_side(examples):
    screen = nnlap("profile", examples / "small.tflite", examples / "small.onnx", *BRIEFLY).stdout
    assert all(words in screen for words in ("CONV_2D", "Conv", "(whole run)"))


@pytest.mark.published
@pytest.mark.skipif(not SHARED_MODELS.is_dir(), reason="there is no ../shared/models")
@pytest.mark.parametrize(
    ("model", "backend"),
    [
        ("tflite/face_detection_short_range_fp16.tflite", "litert"),
        ("tflite/mobilenet_v2_int8.tflite", "litert"),
        ("tflite/ssd_mobilenet_v1_uint8.tflite", "litert"),
        ("tflite/mobilenet_v1_025_float.tflite", "openvino"),
        ("onnx/ultraface_rfb_320.onnx", "ort"),
        ("onnx/fastestdet.onnx", "openvino"),
        ("onnx/light_resnet50.onnx", "ort"),
        ("onnx/shufflenet_v2_int8.onnx", "ort"),
    ],
)
def test_every_product_of_a_published_model_gets_its_row(model, backend):
    rows = profile(SHARED_MODELS / model, "-b", backend, "--no-check")["operators"]
    counted = nnlap("inspect", SHARED_MODELS / model, "--json", "-").document
    assert sum(row.get("macs", 0) for row in rows) == pytest.approx(
        counted["model"]["signatures"][0]["macs"], rel=0.001
    )


@pytest.mark.parametrize(
    ("name", "shown", "columns"),
    [
        ("畳み込み", "畳み込み", 8),
        ("cafe\u0301", "cafe\u0301", 4),
        ("層" * 30, "…" + "層" * 15, 31),
    ],
    ids=["wide", "combining", "long"],
)
def test_a_name_takes_its_width_on_the_screen(name, shown, columns):
    graph = "(float[8,8] x) => (float[8,8] y) { a = MatMul(x, x) y = MatMul(a, x) }"
    model = onnx.load(models.onnx_model(graph))
    model.graph.node[0].name, model.graph.node[1].name = name, "n" * 32
    onnx.save(model, "model.onnx")
    screen = nnlap("profile", "model.onnx", *BRIEFLY).stdout
    assert f"1  {'n' * 32}  MatMul" in screen
    assert f"0  {shown}{' ' * (32 - columns)}  MatMul" in screen
