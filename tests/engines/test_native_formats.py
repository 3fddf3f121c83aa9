"""ONNX Runtime's .ort, and OpenVINO's .xml with its .bin."""

import json
from pathlib import Path

import numpy as np
import openvino
import pytest
from openvino import opset13 as ops

from examples import lopsided
from examples.layers import OnnxLayers
from tests.support.model_files import CONVERTERS, answer_of_two_layers, as_ir, as_ort, two_layers
from tests.support.models import onnx_model
from tests.support.product import BRIEFLY, known_answer, nnlap, refusal, run


@pytest.fixture(params=CONVERTERS)
def convert(request):
    return CONVERTERS[request.param]


def inspect(*arguments):
    return nnlap("inspect", *arguments, "--json", "-").document["model"]["signatures"][0]


def test_each_runs_on_its_own_engine(convert, examples):
    model = convert(examples / "small.onnx")
    result = run(model, *known_answer(examples))
    assert result["backend"]["engine"] == {as_ort: "ort", as_ir: "openvino"}[convert]
    assert inspect(model)["macs"] == inspect(examples / "small.onnx")["macs"]


def test_only_other_kernels_earn_a_pass(examples):
    check = run(as_ort(examples / "small.onnx"))["check"]
    assert check["status"] == "pass"
    assert check["against"].startswith("openvino")
    model = as_ir(examples / "small.onnx")
    for backend in ("openvino", "openvino,set.NUM_STREAMS=1"):
        assert run(model, "-b", backend)["check"]["status"] == "unchecked"


def test_each_is_checked_against_the_model_that_it_came_from(convert):
    graph = "(float[1,8] x) => (float[1,8] y) { y = MatMul(x, w) }"
    weights = np.random.default_rng(0).normal(size=(8, 8)).astype(np.float32)
    models = [onnx_model(graph, w=weights), convert("model.onnx")]
    models.append(convert(onnx_model(graph, "other.onnx", w=weights.T)))
    outcome = nnlap("compare", *models, "-b", "openvino", *BRIEFLY, "--json", "-", status=None)
    statuses = {(r["model"]["path"], r["check"]["status"]) for r in outcome.document["results"]}
    assert statuses == set(zip(models, ["pass", "pass", "differs"], strict=True))


def test_the_large_operator_is_blamed(convert):
    Path("model.onnx").write_bytes(lopsided.build(OnnxLayers()))
    rows = nnlap("profile", convert("model.onnx"), *BRIEFLY, "--json", "-").result["operators"]
    assert max(rows, key=lambda row: row["time_ms"])["macs"] == lopsided.LARGE_MACS


def test_indices_are_followed_to_their_table(convert):
    model = onnx_model(
        """(int32[1,n] a) => (float[3,1,n] y) {
            b = Cast<to = 7>(a) c = Gather<axis = 1>(table, b) y = Tanh(c) }""",
        table=np.ones((3, 40), np.float32),
    )
    run(convert(model), "--shape", "1x500", "--dump-inputs", "a.npy")
    assert (np.load("a.npy").min(), np.load("a.npy").max()) == (0, 39)


def test_indices_are_followed_into_a_loop(convert):
    model = onnx_model(
        """(int64[300] a, float[300] x) => (float[300] y) {
            y = Loop(twice, always, x) <body = b (int64 i, bool c, float[300] s)
                => (bool d, float[300] t) {
                    d = Identity(c) g = Gather(table, a) t = Add(s, g) }> }""",
        table=np.ones(20, np.float32),
        twice=np.array(2),
        always=np.array(True),
    )
    run(convert(model), "--no-check", "--dump-inputs", "inputs.npz")
    assert np.load("inputs.npz")["a"].max() == 19


def test_work_follows_the_shapes(convert):
    model = onnx_model(
        """(float[n,4,h,w] x) => (float[n,5] y) {
            a = Conv<group = 2, pads = [1, 1, 1, 1], strides = [2, 2]>(x, k) b = Relu(a)
            c = ReduceMean<keepdims = 0>(b, axes) y = Gemm<transB = 1>(c, d) }""",
        k=np.ones((6, 2, 3, 3), np.float32),
        axes=np.array([2, 3]),
        d=np.ones((5, 6), np.float32),
    )
    assert inspect(convert(model), "--shape", "2x4x8x8")["macs"] == 2 * (6 * 16 * 18 + 30)


def test_branches_and_random_numbers_are_seen(convert):
    model = onnx_model("""(float[4] x, bool c) => (float[4] y, float[4] z) {
        a = Tanh(x)
        y = If(c) <then_branch = t () => (float[4] p) { p = Neg(a) },
                   else_branch = e () => (float[4] q) { q = Abs(a) }>
        noise = RandomUniformLike(x) z = Add(x, noise) }""")
    assert {"If", "Abs"} <= {row["type"] for row in inspect(convert(model))["operators"]}
    outcome = nnlap("compare", convert(model), model, "-b", "openvino", *BRIEFLY, "--json", "-")
    y, z = outcome.document["results"][-1]["check"]["outputs"]
    assert (y["status"], z["status"]) == ("pass", "unchecked")


def test_neither_is_cut_but_both_are_planned(convert, examples):
    model = convert(examples / "small.onnx")
    assert "cannot cut" in refusal(model, "--place", "1=openvino")
    nnlap("plan", model, "--budget", 1, "-o", "plan.json", "--export", "shipped")
    run(model, "--plan", "plan.json", *known_answer(examples))
    (segment,) = json.loads(Path("shipped/settings.json").read_text())["segments"]
    run(f"shipped/{segment['file']}", *known_answer(examples))


def test_a_default_in_an_ort_file_is_overridden_on_each_engine():
    graph = "(float[2] x, float[1] k) => (float[2] y) { y = Mul(x, k) }"
    model = as_ort(onnx_model(graph, k=np.ones(1, np.float32)))
    known = ["-i", "x=2xf32=1 2", "-i", "k=1xf32=3", "--expect", "2xf32=3 6"]
    for backend in ("ort", "openvino"):
        assert run(model, "-b", backend, *known)["check"]["status"] == "pass"


def test_both_reach_a_device(convert, examples, plugged_in):
    result = run(convert(examples / "small.onnx"), "-d", "adb", *known_answer(examples))
    assert "nnlap-files" in result["backend"]["library"]


def test_a_suite_tells_an_ir_from_other_xml(examples):
    as_ir(examples / "small.onnx")
    as_ort(examples / "small.onnx")
    Path("junit.xml").write_text('<?xml version="1.0"?><testsuite/>')
    Path("suite.toml").write_text('models = ["."]\nruns = 8\nwarmup = 0\n')
    nnlap("suite", "suite.toml")
    results = [json.loads(p.read_text()) for p in Path("suite-results").glob("*/result.json")]
    assert sorted(r["results"][0]["model"]["format"] for r in results) == ["openvino-ir", "ort"]


def test_an_irs_ports_keep_their_order_and_all_their_names():
    z, a = (ops.parameter([2], np.float32, name=name) for name in "za")
    z.output(0).set_names({"z", "first, too"})
    outputs = {"minus": ops.subtract(z, a), "both": ops.add(z, a)}
    for name, node in outputs.items():
        node.output(0).set_names({name})
    model = as_ir(openvino.Model(list(outputs.values()), [z, a]))
    run(model, "-i", "first, too=5 7", "-i", "a=1 2", "--dump", "out.npz")
    assert {k: v.tolist() for k, v in np.load("out.npz").items()} == {
        "minus": [4, 5],
        "both": [6, 9],
    }


def test_an_irs_state_is_seen():
    x = ops.parameter([2], np.float32, name="x")
    total = ops.add(x, ops.read_value(np.zeros(2, np.float32), "total"))
    model = as_ir(openvino.Model([ops.result(total)], [ops.assign(total, "total")], [x]))
    run(model, "-i", "1 2", "--expect", "1 2")  # Only a first run gives that.


@pytest.mark.parametrize(("activations", "label"), [(True, "int8"), (False, "f32+int8")])
def test_a_quantised_ir_is_labelled_so(activations, label):
    x = ops.parameter([1, 8], np.float32, name="x")
    low, high = np.float32(-1), np.float32(1)
    data = ops.fake_quantize(x, low, high, low, high, 256) if activations else x
    weights = ops.convert(ops.constant(np.ones((8, 8), np.int8)), np.float32)
    y = ops.matmul(data, ops.multiply(weights, np.float32(0.1)), False, False)
    assert inspect(as_ir(openvino.Model([y], [x])))["precision"] == label


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.partition("\n")[2],
        lambda text: text.replace("<net ", f"<!-- <a> {'x' * 900} -->\n<net\n").replace('"', "'"),
        lambda text: text.replace("<dim>", "<!-- <dim>3</dim> --><dim> "),
    ],
    ids=["Windows", "no declaration", "licence", "comments"],
)
def test_an_ir_as_users_save_it(saved):
    model, _ = two_layers("xml")
    clean = inspect(model)
    Path(model).write_bytes(saved(Path(model).read_text()).encode())
    assert inspect(model) == clean
    run(model, *answer_of_two_layers())


@pytest.mark.parametrize(
    ("damaged", "message"),
    [
        (lambda text: text[:900].encode(), "truncated or damaged, in line"),
        (lambda text: text.encode("utf-16"), "save it as UTF-8"),
        (lambda text: text.replace('version="11"', 'version="7"').encode(), "IR version is 7"),
        (lambda text: text.replace("<edge ", "<hedge ", 1).encode(), "nothing feeds"),
        (lambda _: b'<net version="11">' + b"<a>" * 10**6, "levels of nesting"),
        (lambda _: b'<?xml version="1.0"?><network/>', "not OpenVINO's <net>"),
    ],
)
def test_a_damaged_ir_is_refused(damaged, message):
    model, _ = two_layers("xml")
    Path(model).write_bytes(damaged(Path(model).read_text()))
    assert message in refusal(model)


def test_a_truncated_ort_file_is_refused(examples):
    model = Path(as_ort(examples / "small.onnx"))
    model.write_bytes(model.read_bytes()[:-200])
    assert "truncated" in refusal(model)
