"""What a profile makes of its rows: modules, order, the roofline and advice."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, ROOT, nnlap
from tests.support.schemas import validated

SQUARE = "float[256,256]"
WEIGHTS = np.eye(256, dtype=np.float32)


def profile(*arguments, effort=BRIEFLY, **options):
    """The results, and the screen."""
    screen = nnlap("profile", *arguments, *effort, "--json", "out.json", **options).stdout
    return *validated("result", Path("out.json").read_text())["results"], screen


def named(graph, *names, **weights):
    model = onnx.load(models.onnx_model(graph, **weights))
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    onnx.save(model, "model.onnx")
    return "model.onnx"


def diamond():
    return named(
        f"""({SQUARE} x) => ({SQUARE} y) {{
            a = MatMul(x, w)  same = Identity(a)  b = MatMul(same, w)  c = MatMul(a, x)
            y = MatMul(b, c) }}""",
        "/net/stem/proj/MatMul",
        "/net/body/Identity",
        "/net/body/left/MatMul",
        "/net/body/right/MatMul",
        "/net/body/MatMul",
        w=WEIGHTS,
    )


def feeders(result):
    rows = result["operators"]
    return {
        row["index"]: sorted(rows[i]["index"] for i in row["after"])
        for row in rows
        if "after" in row
    }


def advice_of(result, kind):
    return [advice for advice in result.get("advice", []) if advice["kind"] == kind]


def types_in(result, advice):
    return {result["operators"][i]["type"] for i in advice["operators"]}


def test_time_is_added_up_by_module():
    result, screen = profile(diamond(), "-b", "ort")
    modules = {module["name"]: module for module in result["modules"]}
    assert {name: (module["depth"], module["count"]) for name, module in modules.items()} == {
        "stem/proj": (0, 1),
        "body": (0, 3),
        "body/left": (1, 1),
        "body/right": (1, 1),
    }
    rows = result["operators"]
    assert {row["index"]: row["module"] for row in rows} == {
        0: "stem/proj",
        2: "body/left",
        3: "body/right",
        4: "body",
    }
    body = sum(row["time_ms"] for row in rows if row["index"] > 0)
    assert modules["body"]["time_ms"] == pytest.approx(body)
    assert modules["body"]["share"] == pytest.approx(body / result["profile"]["run_ms"])
    assert re.search(r"^  body +3 ", screen, re.MULTILINE)


def test_a_stored_profile_without_modules_gets_them():
    document = json.loads((ROOT / "tests/format_1/result.json").read_text())
    rows = document["results"][0]["operators"]
    for i, row in enumerate(rows):
        row["name"] = f"/net/{'head' if i else 'stem'}/{row['name']}"
    Path("old.json").write_text(json.dumps(document))
    again = nnlap("old.json", program=ROOT / "build/bin/nnlap-rewrite-result").document
    counts = {module["name"]: module["count"] for module in again["results"][0]["modules"]}
    assert counts == {"stem": 1, "head": len(rows) - 1}


@pytest.mark.parametrize(
    "placing", [[], ["--place", "1-2=openvino"]], ids=["whole", "across segments"]
)
def test_rows_know_their_feeders(placing):
    result, _ = profile(diamond(), "-b", "ort", *placing)
    assert feeders(result) == {0: [], 2: [0], 3: [0], 4: [2, 3]}
    backends = {row["index"]: row.get("backend") for row in result["operators"] if "index" in row}
    if placing:
        assert [backends[i].split(":")[0] for i in (0, 2, 4)] == ["ort", "openvino", "ort"]
    else:
        assert set(backends.values()) == {None}


def test_a_fused_operators_feeders_are_its_rows():
    model = models.onnx_model(
        """(float[1,32,64,64] x) => (float[1,32,64,64] y) {
            a = Conv(x, w)  b = Conv(a, w)  c = Conv(b, w)  s = Add(c, a)  y = Conv(s, w) }""",
        w=np.ones((32, 32, 1, 1), np.float32),
    )
    result, _ = profile(model, "-b", "ort")
    assert feeders(result) == {0: [], 1: [0], 2: [0, 1], 4: [2]}


def test_only_an_engine_that_tells_start_times_has_them():
    ort, openvino, _ = profile(diamond(), "-b", "ort", "-b", "openvino")
    end = 0
    for row in ort["operators"]:
        assert row["start_ms"] >= end - ort["profile"]["resolution_ms"]
        end = row["start_ms"] + row["time_ms"]
    assert end <= ort["profile"]["run_ms"] + 0.002
    assert not any("start_ms" in row for row in openvino["operators"])


@pytest.mark.parametrize("backend", ["litert", "openvino"])
def test_no_time_on_the_screen_is_finer_than_the_clock(examples, backend):
    result, screen = profile(examples / "branchy.tflite", "-b", backend)
    assert result["profile"]["resolution_ms"] == 0.001
    tables = screen[screen.index("Operator") : screen.index("Timed")]
    assert re.search(r"\d µs", tables)
    assert not re.search(r"\.\d+ µs|\d ns", tables)


def test_rows_are_placed_under_the_measured_roof():
    model = models.onnx_model(
        f"({SQUARE} x) => ({SQUARE} y) {{ a = MatMul(x, w)  b = Softmax(a)  y = Transpose(b) }}",
        w=WEIGHTS,
    )
    result, screen = profile(model, "-b", "ort")
    roof = result["profile"]["roofline"]
    product, softmax, transpose = result["operators"]
    ceiling = min(roof["gflops"], roof["gb_per_second"] * 2 * product["macs"] / product["bytes"])
    assert product["roofline_share"] == pytest.approx(product["gflops"] / ceiling)
    assert transpose["roofline_share"] == pytest.approx(
        transpose["gb_per_second"] / roof["gb_per_second"]
    )
    assert "roofline_share" not in softmax
    assert roof["threads"] == 1
    assert "Of roof" in screen


def test_an_integer_product_has_no_share_of_the_float_roof():
    model = models.onnx_model(
        "(uint8[256,256] x) => (int32[256,256] y) { y = MatMulInteger(x, w) }",
        w=WEIGHTS.astype(np.int8),
    )
    result, _ = profile(model, "-b", "ort")
    (row,) = result["operators"]
    assert "roofline" in result["profile"]
    assert "gflops" in row
    assert "roofline_share" not in row


def test_the_roofline_keeps_to_the_memory_limit():
    result, _ = profile(diamond(), "--memory-limit", "400M")
    assert "roofline" not in result["profile"]
    assert "the roofline was not measured: that takes 512 MB" in result["notes"]


def advised(kind, *arguments):
    """As `profile`. Advice that a disturbance could explain is withheld, so it gets more tries."""
    for runs in (30, 30, 60, 60, 120, 240):
        outcome = profile(*arguments, effort=["--runs", str(runs), "--warmup", "5"])
        if advice_of(outcome[0], kind):
            return outcome
    pytest.fail(f"no {kind} advice in:\n{outcome[-1]}")


def slow_fallback():
    """XNNPACK has no SIGN, and the product beside it is next to no work."""
    writer = models.TfliteWriter()
    x, small = writer.tensor([1024, 1024]), writer.tensor([1, 4])
    product = writer.operator(
        "FULLY_CONNECTED",
        [small, writer.constant(np.eye(4, dtype=np.float32))],
        writer.tensor([1, 4]),
        "FullyConnectedOptions",
    )
    writer.end_graph(
        [x, small], [product, writer.operator("SIGN", [x], writer.tensor([1024, 1024]))]
    )
    return models.save(writer)


def test_advice_names_what_fell_back_and_ends_the_screen():
    result, screen = advised("fallback", slow_fallback(), "-b", "litert")
    (advice,) = result["advice"]
    assert (advice["kind"], types_in(result, advice)) == ("fallback", {"SIGN"})
    assert advice["message"].startswith("SIGN #1 fell back")
    assert 0 < advice["time_ms"] <= result["operators"][advice["operators"][0]]["time_ms"]
    assert " ".join(screen.split()).endswith(advice["message"])


def test_advice_names_inserted_changes_of_layout():
    """The convolution does far less than the reordering of its input."""
    model = models.onnx_model(
        "(float[1,32,256,256] x) => (float[1,32,32,32] y) { y = Conv<strides=[8,8]>(x, w) }",
        w=np.ones((32, 32, 1, 1), np.float32),
    )
    result, _ = advised("layout", model, "-b", "ort")
    (advice,) = advice_of(result, "layout")
    assert types_in(result, advice) == {"ReorderInput", "ReorderOutput"}
    assert "before Conv" in advice["message"]


def wide_grouped_convolution():
    """Without XNNPACK, LiteRT runs this with its reference kernel."""
    writer = models.TfliteWriter()
    x = writer.tensor([1, 32, 32, 64])
    weights = writer.constant(np.full((64, 3, 3, 32), 0.01, np.float32))
    y = writer.operator(
        "CONV_2D",
        [x, weights, writer.constant(np.zeros(64, np.float32))],
        writer.tensor([1, 32, 32, 64]),
        "Conv2DOptions",
        strideW=1,
        strideH=1,
    )
    writer.end_graph([x], [y])
    return models.save(writer)


def test_advice_names_an_operator_far_under_the_roof():
    result, _ = advised("under_roofline", wide_grouped_convolution(), "-b", "litert:builtin")
    (advice,) = result["advice"]
    assert (advice["kind"], types_in(result, advice)) == ("under_roofline", {"CONV_2D"})


def test_advice_names_a_faster_backend():
    backends = ["-b", "litert:builtin", "-b", "litert"]
    slow, fast, screen = advised("faster_elsewhere", wide_grouped_convolution(), *backends)
    (advice,) = slow["advice"]
    assert advice["kind"] == "faster_elsewhere"
    assert re.match(r"litert:xnnpack\S* is [\d.]+ times as fast at CONV_2D #0", advice["message"])
    assert not advice_of(fast, "faster_elsewhere")
    assert "Advice for [1]" in screen


def test_a_backend_with_wrong_outputs_is_never_advised():
    backends = ["-b", "litert:builtin", "-b", FAULTY_LITERT]
    slow, wrong, _ = profile(
        wide_grouped_convolution(), *backends, env={"FAULT": "zeros"}, status=None
    )
    assert wrong["check"]["status"] == "differs"
    assert wrong["operators"]
    assert not advice_of(slow, "faster_elsewhere")
