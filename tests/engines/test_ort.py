"""ONNX Runtime's libraries of operators, and the precision that it computes in."""

import importlib.util
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, ROOT, nnlap, refusal, run

(EXTENSIONS,) = Path(importlib.util.find_spec("onnxruntime_extensions").origin).parent.glob("*.so")
WITH_OPS = f"ort,ops={EXTENSIONS}"
KNOWN = ["-i", "1,-2,3,-4", "--expect", "2,4,6,8"]


@pytest.fixture
def custom():
    """Twice the absolute value, through NegPos of onnxruntime-extensions."""
    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 19, "ai.onnx.contrib" : 1]>
        main (float[4] x) => (float[4] y) {
            twice = Add(x, x)
            below, above = ai.onnx.contrib.NegPos(twice)
            y = Sub(above, below)
        }"""
    )
    onnx.save(model, "custom.onnx")
    return "custom.onnx"


def test_an_unknown_operator_is_met_with_the_key_that_names_its_library(custom):
    assert "ops=PATH" in refusal(custom, status=3)


def test_the_library_serves_the_run_and_its_reference(custom):
    shutil.copy(EXTENSIONS, "operators.so")
    result = run(custom, "-b", "ort,ops=operators.so", *KNOWN)
    assert (result["expect"]["status"], result["check"]["status"]) == ("pass", "pass")
    assert (
        "is a library of operators"
        in nnlap(
            "run", custom, "-b", "ort,ops=operators.so", "--json", "operators.so", status=2
        ).stderr
    )


def test_the_library_serves_a_race_whichever_backend_names_it(custom):
    backends = ["-b", "openvino", "-b", f"ort,threads=1/2,ops={EXTENSIONS}"]
    results = nnlap("compare", custom, *backends, *BRIEFLY, "--json", "-", status=None).document
    on_ort = [each for each in results["results"] if each["label"].startswith("ort")]
    assert [each["check"]["status"] for each in on_ort] == ["pass", "pass"]


def test_the_library_serves_cuts_and_devices(custom):
    placed = run(custom, "-b", "openvino", "--place", f"1={WITH_OPS}", *KNOWN)
    assert len(placed["plan"]["placement"]) == 3
    assert (placed["expect"]["status"], placed["check"]["status"]) == ("pass", "pass")
    on_device = ["-d", "cmd:sh", "--device-folder", Path("staged").absolute()]
    assert run(custom, "-b", WITH_OPS, *on_device, *KNOWN)["expect"]["status"] == "pass"
    assert list(Path("staged").rglob(EXTENSIONS.name))


def test_a_plan_that_names_a_library_must_be_trusted(custom):
    nnlap("plan", custom, "-b", WITH_OPS, "--budget", 1, "-o", "plan.json")
    assert str(EXTENSIONS) in json.dumps(json.loads(Path("plan.json").read_text())["segments"])
    assert "--trust-plan" in refusal(custom, "--plan", "plan.json")
    assert run(custom, "--plan", "plan.json", "--trust-plan")["check"]["status"] == "pass"


@pytest.mark.parametrize(
    ("backend", "cause"),
    [
        (f"{WITH_OPS},ops=absent.so", "absent.so: cannot open"),
        (f"ort,ops={ROOT}/build/tests/libpretending-ort.so", "RegisterCustomOps"),
        (f"openvino,ops={EXTENSIONS}", "only ort"),
    ],
)
def test_what_is_no_library_of_operators_is_refused(custom, backend, cause):
    assert cause in refusal(custom, "-b", backend)


def has_casts_in_python(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = "prepared.onnx"
    onnxruntime.InferenceSession(model, options)
    return b"InsertedPrecisionFreeCast" in Path("prepared.onnx").read_bytes()


@pytest.mark.parametrize(
    "body",
    [
        "y = MatMul(x, w)",
        "t = Transpose(x) y = Erf(t)",
        """yes = Constant<value = bool {1}>()
        y = If(yes) <then_branch = a () => (float16[8,8] p) { p = Gemm(x, w) },
                     else_branch = b () => (float16[8,8] q) { q = Gemm(w, x) }>""",
    ],
    ids=["matrix", "no matrix", "in a branch"],
)
def test_an_f16_model_is_labelled_as_it_is_computed(body):
    weights = np.random.default_rng(0).normal(size=(8, 8)).astype(np.float16)
    model = models.onnx_model(f"(float16[8,8] x) => (float16[8,8] y) {{ {body} }}", w=weights)
    real, other = ("f32", "f16") if has_casts_in_python(model) else ("f16", "f32")
    result = run(model, "-b", f"ort,precision={real}")
    assert (result["backend"]["precision"], result["check"]["status"]) == (real, "pass")
    assert f"computes in {real}" in refusal(model, "-b", f"ort,precision={other}", status=3)
