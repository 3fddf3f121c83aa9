"""Any legal cut computes what the whole model does, and what must stay whole does."""

import inspect
import json
import random
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema

from examples.language.as_tflite import SharingWriter
from examples.tflite_writer import TfliteWriter, table
from tests.support.models import add_scaling_graph, onnx_model, save
from tests.support.product import ROOT, operators_by_segment, refusal, run
from tests.support.random_graphs import RandomGraph

BACKENDS = {
    "onnx": ["ort", "ort,threads=2", "openvino", "openvino,threads=2"],
    "tflite": ["litert", "litert:builtin", "litert,threads=2", "openvino", "onert"],
    "circle": ["onert", "litert", "openvino"],
}


@pytest.mark.parametrize("seed", range(18))
@pytest.mark.parametrize("extension", BACKENDS)
def test_any_placement_of_a_random_graph_gives_its_outputs(extension, seed):
    graph, draw = RandomGraph(seed), random.Random(seed)
    backends = draw.sample(BACKENDS[extension], 3)
    rules = [f"--place={i}={draw.choice(backends)}" for i in range(len(graph.operators))]
    executor = ["linear", "dataflow", "parallel"][seed % 3]
    result = run(graph.write(extension), *rules, "--executor", executor, *graph.arguments())
    assert (result["expect"]["status"], result["plan"]["executor"]) == ("pass", executor)
    assert not any(transfer["copied"] for transfer in result["plan"]["transfers"])


@pytest.mark.parametrize("backend", ["litert:builtin", "onert", "ort"])
def test_each_of_many_segments_gets_its_own_weights(backend):
    count = 60
    weights = {f"w{i}": np.float32([i]) for i in range(count)}
    if backend == "ort":
        steps = " ".join(f"v{i + 1} = Add(v{i}, w{i})" for i in range(count))
        model = onnx_model(f"(float[1] v0) => (float[1] v{count}) {{ {steps} }}", **weights)
    else:
        writer = TfliteWriter()
        y = x = writer.tensor([1])
        for weight in weights.values():
            y = writer.operator(
                "ADD", [y, writer.constant(weight)], writer.tensor([1]), "AddOptions"
            )
        writer.end_graph([x], [y])
        model = save(writer)
    odd = ",".join(map(str, range(1, count, 2)))
    values = ["-i", "1xf32=0", "--expect", f"1xf32={sum(range(count))}"]
    result = run(model, "-b", f"{backend},threads=1", f"--place={odd}={backend},threads=2", *values)
    assert result["plan"]["segments"] == count


def test_half_weights_go_with_each_of_their_users():
    writer = TfliteWriter()
    x = writer.tensor([1, 2], name="x")
    half = writer.constant(np.array([[3, 5]], np.float16))
    weights = writer.operator("DEQUANTIZE", [half], writer.tensor([1, 2], name="weights"))
    scaled = writer.operator("MUL", [x, weights], writer.tensor([1, 2], name="s"), "MulOptions")
    y = writer.operator("ADD", [scaled, weights], writer.tensor([1, 2]), "AddOptions")
    writer.end_graph([x], [y])
    model = save(writer)
    result = run(model, "--place", "ADD=openvino", "-i", "1x2xf32=1 2", "--expect", "1x2xf32=6 15")
    assert [transfer["tensor"] for transfer in result["plan"]["transfers"]] == ["s"]

    result = run(model, "--place", "DEQUANTIZE=openvino")
    assert result["plan"]["segments"] == 1
    assert any("goes with the operators that use" in note for note in result["notes"])


def test_a_quantised_tensor_crosses_with_its_scale():
    writer = TfliteWriter()
    x = writer.tensor([1, 4], name="x")
    steps = writer.operator("QUANTIZE", [x], writer.tensor([1, 4], np.int8, "q", (0.5, 3)))
    writer.end_graph([x], [writer.operator("DEQUANTIZE", [steps], writer.tensor([1, 4]))])
    values = ["-i", "1x4xf32=0.6 -7 1.2 900", "--expect", "1x4xf32=0.5 -7 1 62"]
    result = run(save(writer), "--place", "1=litert:builtin", *values)
    assert [transfer["bytes"] for transfer in result["plan"]["transfers"]] == [4]


@pytest.mark.parametrize("spare_tensors", [0, 5])
def test_blockwise_weights_keep_their_scales(spare_tensors):
    """The scales are a tensor that only its number names, and a cut numbers its tensors anew."""
    writer = SharingWriter()
    y = x = writer.tensor([1, 64], name="x")
    for _ in range(spare_tensors):
        writer.tensor([1])
    for factor in (1, 2):
        weights = writer.int4(np.full([64, 64], 7 * factor / 64, np.float32))
        y = writer.operator(
            "FULLY_CONNECTED", [y, weights, -1], writer.tensor([1, 64]), "FullyConnectedOptions"
        )
    writer.end_graph([x], [y])
    values = ["-i", "1x64xf32=1", "--expect", "1x64xf32=98"]
    assert run(save(writer), "--place", "1=litert,threads=2", *values)["plan"]["segments"] == 2


def test_onnx_quantisation_stays_around_its_operator():
    model = onnx_model(
        """(float[1,4] x) => (float[1,4] y) {
        q = QuantizeLinear(x, scale) a = DequantizeLinear(q, scale) b = Sigmoid(a)
        r = QuantizeLinear(b, scale) c = DequantizeLinear(r, scale) y = Neg(c) }""",
        scale=np.float32(0.01),
    )
    result = run(model, "--place", "Sigmoid=ort,threads=2")
    assert [(t["tensor"], t["bytes"]) for t in result["plan"]["transfers"]] == [("q", 4), ("r", 4)]
    assert result["check"]["status"] == "pass"


def test_a_region_of_data_dependent_shapes_stays_whole():
    model = onnx_model(
        """(float[4] x) => (float[] y) {
        a = Relu(x) b = NonZero(a) c = Cast<to=1>(b) y = Neg(c) }"""
    )
    values = ["-i", "4xf32=1 -1 2 0", "--expect", "1x2xf32=0 -2"]
    result = run(model, "--place", "Cast=openvino", *values)
    assert operators_by_segment(result) == ["0", "1-3"]
    assert any("2 more operators" in note for note in result["notes"])

    message = refusal(model, "--place", "Cast=openvino", "--place", "Neg=ort")
    assert "operator 2 (Cast 'c') and operator 3 (Neg 'y')" in message


def test_a_branch_takes_along_what_it_uses_from_outside():
    model = onnx_model(
        """(float[2] x, bool c) => (float[2] y) {
        outer = Neg(x)
        y = If(c) <then_branch = t () => (float[2] a) { a = Mul(outer, w) },
                   else_branch = e () => (float[2] b) { b = Abs(x) }> }""",
        w=np.array([2, 3], np.float32),
    )
    values = ["-i", "x=2xf32=1 2", "-i", "c=bool=1", "--expect", "2xf32=-2 -6"]
    assert operators_by_segment(run(model, "--place", "Neg=openvino", *values)) == ["0", "1"]


def test_a_called_graph_keeps_its_number():
    writer = TfliteWriter()
    x, condition = writer.tensor([1, 2], name="x"), writer.tensor([1], np.bool_, "c")
    negated = writer.operator("NEG", [x], writer.tensor([1, 2]))
    branches = {"thenSubgraphIndex": 3, "elseSubgraphIndex": 2}
    y = writer.operator("IF", [condition, negated], writer.tensor([1, 2]), "IfOptions", **branches)
    writer.end_graph([x, condition], [writer.operator("ABS", [y], writer.tensor([1, 2]))])
    for factor in (7, 5, 3):
        add_scaling_graph(writer, factor)
    values = ["-i", "x=1x2xf32=1 2", "-i", "c=1xbool=1", "--expect", "1x2xf32=3 6"]
    result = run(save(writer), "--place", "NEG=openvino", *values)
    assert operators_by_segment(result) == ["0", "1-2"]


def test_state_stays_in_one_segment():
    writer = TfliteWriter()
    x, handle = writer.tensor([1, 2], name="x"), writer.tensor([])
    writer.tensors[handle].type = schema.TensorType.RESOURCE
    writer.operator("VAR_HANDLE", [], handle, "VarHandleOptions", sharedName="kept", container="")
    negated = writer.operator("NEG", [x], writer.tensor([1, 2]))
    writer.operator("ASSIGN_VARIABLE", [handle, negated], 0)
    writer.operators[-1].outputs = []
    read = writer.operator("READ_VARIABLE", [handle], writer.tensor([1, 2]))
    writer.end_graph([x], [writer.operator("SQUARE", [read], writer.tensor([1, 2]))])
    values = ["-i", "1x2xf32=2 3", "--expect", "1x2xf32=4 9"]
    result = run(save(writer), "--place", "READ_VARIABLE=litert:builtin", *values)
    assert operators_by_segment(result) == ["1", "0,2-3", "4"]


def test_random_numbers_are_drawn_once():
    model = onnx_model(
        """(float[4] x) => (float[4] y) {
        r = RandomUniform<shape=[4]>() a = Add(x, r) b = Sub(a, r) y = Sub(b, x) }"""
    )
    run(model, "--place", "2-3=ort,threads=2", "--expect", "4xf32=0")


def test_shapes_that_no_rule_tells_are_learned_and_kept_in_the_plan():
    model = onnx_model("(float[n,3,3] x) => (float[n] y) { d = Det(x) y = Neg(d) }")
    result = run(model, "--dim", "n=5", "--place", "Neg=openvino", "--save-plan", "plan.json")
    assert result["check"]["status"] == "pass"
    (tensor,) = json.loads(Path("plan.json").read_text())["tensors"]
    assert tensor == {"operator": 0, "output": 0, "type": "f32", "shape": [5]}


@pytest.mark.parametrize("backend", BACKENDS["tflite"][1:])
def test_a_tflite_model_is_cut_at_the_shape_that_was_asked_for(backend):
    writer = TfliteWriter()
    y = x = writer.tensor([-1, 2], name="x")
    for name in ("NEG", "ABS", "NEG", "NEG"):
        y = writer.operator(name, [y], writer.tensor([-1, 2]))
    writer.end_graph([x], [y])
    values = ["-i", "3x2xf32=1 -2 3 -4 5 -6", "--expect", "3x2xf32=1 2 3 4 5 6"]
    assert run(save(writer), "--place", f"1-2={backend}", *values)["plan"]["segments"] == 3


def test_a_scalar_crosses():
    model = onnx_model("(float s) => (float y) { t = Neg(s) u = Abs(t) y = Sqrt(u) }")
    run(model, "--place", "Abs=openvino", "-i", "f32=9", "--expect", "f32=3")


def test_a_later_signature_is_cut():
    writer = TfliteWriter()
    add_scaling_graph(writer, 2, signature="first")
    x = writer.tensor([1, 2], name="x")
    negated = writer.operator("NEG", [x], writer.tensor([1, 2]))
    writer.end_graph([x], [writer.operator("EXP", [negated], writer.tensor([1, 2]))], "second")
    values = ["--signature", "second", "-i", "1x2xf32=0 0", "--expect", "1x2xf32=1 1"]
    assert run(save(writer), "--place", "EXP=onert", *values)["plan"]["segments"] == 2


@pytest.mark.parametrize("backend", ["ort,threads=2", "openvino"])
def test_external_weights_are_found(backend):
    weights = np.arange(2048, dtype=np.float32)
    model = onnx.load(
        onnx_model("(float[2048] x) => (float[2048] y) { a = Neg(x) y = Add(a, w) }", w=weights)
    )
    Path("far away").mkdir()
    onnx.save(model, "far away/m.onnx", save_as_external_data=True, location="weights.bin")
    np.save("y.npy", weights - 1)
    run("far away/m.onnx", "--place", f"Add={backend}", "-i", "2048xf32=1", "--expect", "@y.npy")


def test_litert_reads_the_weights_where_they_are():
    writer = TfliteWriter()
    table_of_64_mb = writer.constant(np.ones([1 << 16, 256], np.float32))
    index = writer.tensor([1], np.int32, "index")
    row = writer.operator(
        "GATHER", [table_of_64_mb, index], writer.tensor([1, 256]), "GatherOptions"
    )
    writer.end_graph([index], [writer.operator("NEG", [row], writer.tensor([1, 256]))])
    result = run(save(writer), "--place", "GATHER=litert:builtin", "--expect", "1x256xf32=-1")
    assert result["memory_kb"]["peak_rss"] < 40 * 1024


def test_options_with_vectors_survive():
    writer = TfliteWriter()
    x = writer.tensor([1, 4], name="x")
    square = writer.operator(
        "RESHAPE", [x], writer.tensor([2, 1, 2]), "ReshapeOptions", newShape=[2, 1, 2]
    )
    flat = writer.operator(
        "SQUEEZE", [square], writer.tensor([2, 2]), "SqueezeOptions", squeezeDims=[1]
    )
    y = writer.tensor([2, 2], np.int32)
    writer.operator("BUCKETIZE", [flat], y, "BucketizeOptions", boundaries=[1.5, 2.5, 9])
    writer.end_graph([x], [y])
    values = ["-i", "1x4xf32=1 2 3 10", "--expect", "2x2xi32=0 1 2 3"]
    assert run(save(writer), "--place", "1=litert:builtin", *values)["plan"]["segments"] == 3


def test_sparse_weights_survive():
    writer = TfliteWriter()
    x = writer.tensor([2, 2], name="x")
    packed = writer.constant(np.array([7, 9], np.float32))
    rows = table("DimensionMetadata", denseSize=2)
    columns = table(
        "DimensionMetadata",
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Uint16Vector,
        arraySegments=table("Uint16Vector", values=[0, 1, 2]),
        arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
        arrayIndices=table("Uint8Vector", values=[1, 0]),
    )
    writer.tensors[packed].shape = [2, 2]
    writer.tensors[packed].sparsity = table(
        "SparsityParameters", traversalOrder=[0, 1], dimMetadata=[rows, columns]
    )
    dense = writer.operator("DENSIFY", [packed], writer.tensor([2, 2]))
    negated = writer.operator("NEG", [x], writer.tensor([2, 2]))
    y = writer.operator("ADD", [negated, dense], writer.tensor([2, 2]), "AddOptions")
    writer.end_graph([x], [y])
    run(
        save(writer),
        "--place",
        "ADD=litert:builtin",
        "-i",
        "2x2xf32=1",
        "--expect",
        "2x2xf32=-1 6 8 -1",
    )


@pytest.mark.parametrize(
    ("union", "constant"),
    [
        ("BuiltinOptions", "kOptionLayouts"),
        ("BuiltinOptions2", "kMoreOptionLayouts"),
        ("QuantizationDetails", "kDetailLayouts"),
    ],
)
def test_the_copier_knows_every_vector_of_the_engines_schema(union, constant):
    source = inspect.getsource(schema)
    expected = {}
    for name, code in vars(getattr(schema, union)).items():
        offsets = rf"def {name}Add(\w+)\(.*\s+builder.PrependUOffsetTRelativeSlot\((\d+)"
        for field, slot in re.findall(offsets, source):
            size = re.search(rf"def {name}Start{field}Vector\(.*\s+.*StartVector\((\d)", source)
            expected[code] = expected.get(code, "").ljust(int(slot), ".") + (
                size[1] if size else "1"
            )
    ours = re.search(
        rf"{constant} =(.*?);", (ROOT / "src/core/model/tflite/table_copier.cc").read_text(), re.S
    )
    assert {int(code): text for code, text in re.findall(r'(\d+),\s*"(.*?)"', ours[1])} == expected
