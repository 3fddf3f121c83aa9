"""One network in several formats gets the same inputs, and the formats check each other."""

import shutil

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from examples.tflite_writer import TfliteWriter
from tests.support import models, pte
from tests.support.product import BRIEFLY, nnlap, run

KERNEL = np.random.default_rng(0).standard_normal((4, 3, 3, 3)).astype(np.float32)
TABLE = np.random.default_rng(1).standard_normal((50, 4)).astype(np.float32)
RELU = schema.ActivationFunctionType.RELU


def statuses(*arguments):
    results = nnlap("compare", *arguments, *BRIEFLY, "--json", "-").document["results"]
    return [result["check"]["status"] for result in results]


def channels_first(height, width):
    graph = f"""(float[1,3,{height},{width}] x) => (float[1,4,?,?] map, float[1,4] mean) {{
        map = Conv(x, kernel)  pooled = GlobalAveragePool(map)  mean = Flatten(pooled) }}"""
    return models.onnx_model(graph, kernel=KERNEL)


def channels_last(height, width, kernel=KERNEL):
    """Its ports have other names, and its outputs are in the other order."""
    writer = TfliteWriter()
    x = writer.tensor([1, height, width, 3])
    operands = [x, writer.constant(kernel.transpose(0, 2, 3, 1)), writer.constant(np.zeros(4, "f"))]
    features = writer.tensor([1, height - 2, width - 2, 4])
    options = {"padding": schema.Padding.VALID, "strideW": 1, "strideH": 1}
    writer.operator("CONV_2D", operands, features, "Conv2DOptions", **options)
    axes = writer.constant(np.array([1, 2], np.int32))
    mean = writer.operator("MEAN", [features, axes], writer.tensor([1, 4]), "ReducerOptions")
    writer.end_graph([x], [mean, features])
    return models.save(writer)


# At 6 by 6 the feature map is 1x4x4x4, whose shape does not tell where the channels are.
@pytest.mark.parametrize("size", [(8, 10), (6, 6)])
@pytest.mark.parametrize("order", [1, -1])
def test_channels_are_moved_for_the_inputs_and_the_check(size, order):
    right = [channels_first(*size), channels_last(*size)]
    assert statuses(*right[::order]) == ["pass", "pass"]
    wrong = [channels_first(*size), channels_last(*size, KERNEL.transpose(0, 1, 3, 2))]
    assert statuses(*wrong[::order]) == ["pass", "differs"]


def test_given_samples_are_moved_too():
    np.save("x.npy", np.random.default_rng(2).random((1, 3, 8, 10), np.float32))
    arguments = [channels_first(8, 10), channels_last(8, 10), "-i", "@x.npy", *BRIEFLY]
    _, moved = nnlap("compare", *arguments, "--json", "-").document["results"]
    assert moved["inputs"][0]["shape"] == [1, 8, 10, 3]
    assert moved["check"]["against"].startswith("model.onnx")


def test_what_is_expected_of_the_first_holds_for_the_others():
    files = [channels_first(8, 10), channels_last(8, 10)]
    run(files[0], "--dump-inputs", "x.npz", "--dump", "y.npz")
    known = ["-i", "@x.npz", "--expect", "@y.npz", *BRIEFLY, "--json", "-"]
    results = nnlap("compare", *files, *known).document["results"]
    assert [result["expect"]["status"] for result in results] == ["pass", "pass"]
    channels_last(8, 10, -KERNEL)
    assert nnlap("compare", *files, *known, status=1).document["winner"] == 0


@pytest.mark.parametrize("sizes", [[], ["--dim", "h=8", "--dim", "w=10"], ["--shape=x=1x3x8x10"]])
@pytest.mark.parametrize("order", [1, -1])
def test_free_dimensions_are_settled_by_either_model(sizes, order):
    files = [channels_first("h", "w"), channels_last(8, 10)][::order]
    results = nnlap("compare", *files, *sizes, *BRIEFLY, "--json", "-").document["results"]
    assert [r["inputs"][0]["shape"] for r in results[::order]] == [[1, 3, 8, 10], [1, 8, 10, 3]]


def test_a_size_that_one_model_cannot_take_is_refused():
    files = [channels_first("h", "w"), channels_last(8, 10)]
    assert "model.tflite" in nnlap("compare", *files, "--dim=h=9", "--dim=w=9", status=2).stderr


def test_ports_pair_off_by_their_names_without_what_tensorflow_adds():
    writer = TfliteWriter()
    b, a = (writer.tensor([2], name=f"serving_default_{name}:0") for name in "ba")
    s = writer.operator("ADD", [a, b], writer.tensor([2], name="s"), "AddOptions")
    d = writer.operator("SUB", [a, b], writer.tensor([2], name="Identity"), "SubOptions")
    writer.end_graph([b, a], [s, d])
    assert statuses(models.difference(), models.save(writer)) == ["pass", "pass"]


def test_in_one_format_a_stray_transposition_differs():
    graph = "(float[1,8,6] x) => (float[{}] y) {{ y = Transpose<perm=[{}]>(x) }}"
    straight = models.onnx_model(graph.format("1,8,6", "0,1,2"), "straight.onnx")
    stray = models.onnx_model(graph.format("1,6,8", "0,2,1"), "stray.onnx")
    assert statuses(straight, stray) == ["pass", "differs"]


def test_a_compiled_program_does_not_vouch_for_itself():
    program = pte.program("features")
    assert statuses(program, shutil.copy(program, "copy.pte")) == ["unchecked"] * 2
    backends = ["-b", "executorch", "-b", "executorch,set.workspace_sharing_mode=0"]
    assert statuses(program, *backends) == ["unchecked"] * 2


def test_a_signature_need_only_be_one_models():
    plain = models.scaling(2, name="plain.tflite")
    writer = TfliteWriter()
    models.add_scaling_graph(writer, 3, signature="triple")
    models.add_scaling_graph(writer, 2, signature="double")
    assert statuses(plain, models.save(writer), "--signature", "double") == ["pass", "pass"]


def features_as_onnx(weights):
    graph = """(float[1,3,24,32] image) => (float[1,8,12,16] features, float[1,5] logits) {
        a = Conv<pads=[1,1,1,1]>(image, first_weight, first_bias)  hidden = Relu(a)
        b = Conv<strides=[2,2]>(hidden, second_weight, second_bias)  features = Relu(b)
        pooled = GlobalAveragePool(features)  mean = Flatten(pooled)
        logits = Gemm<transB=1>(mean, head_weight, head_bias) }"""
    return models.onnx_model(graph, **{k.replace(".", "_"): v for k, v in weights.items()})


def features_as_tflite(weights):
    writer = TfliteWriter()
    image = y = writer.tensor([1, 24, 32, 3])
    for layer, stride, shape in [("first", 1, [1, 24, 32, 6]), ("second", 2, [1, 12, 16, 8])]:
        kernel = writer.constant(weights[f"{layer}.weight"].transpose(0, 2, 3, 1))
        operands = [y, kernel, writer.constant(weights[f"{layer}.bias"])]
        options = {"strideW": stride, "strideH": stride, "fusedActivationFunction": RELU}
        y = writer.operator("CONV_2D", operands, writer.tensor(shape), "Conv2DOptions", **options)
    axes = writer.constant(np.array([1, 2], np.int32))
    mean = writer.operator("MEAN", [y, axes], writer.tensor([1, 8]), "ReducerOptions")
    head = [mean, writer.constant(weights["head.weight"]), writer.constant(weights["head.bias"])]
    logits = writer.tensor([1, 5])
    writer.operator("FULLY_CONNECTED", head, logits, "FullyConnectedOptions")
    writer.end_graph([image], [y, logits])
    return models.save(writer)


@pytest.mark.parametrize("program", ["features", "features_channels_last", "features_int8"])
def test_three_formats_check_each_other(program):
    weights = pte.network.WEIGHTS
    files = [pte.program(program), features_as_onnx(weights), features_as_tflite(weights)]
    assert statuses(*files) == ["pass", "pass", "pass"]


def test_the_compiled_program_is_the_one_blamed_though_it_comes_first():
    weights = pte.network.WEIGHTS | {"second.bias": np.ones(8, np.float32)}
    files = [pte.program("features"), features_as_onnx(weights), features_as_tflite(weights)]
    assert statuses(*files) == ["differs", "pass", "pass"]


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ("input1 input2", "d s"),
        ("a b", "output1 output2"),
        ("input1 x", "output1 y"),
        ("x1 x0", "out2 out1"),
    ],
)
def test_a_programs_ports_pair_off_by_their_order(inputs, outputs):
    (a, b), (d, s) = inputs.split(), outputs.split()
    model = models.onnx_model(
        f"""(float[2] {a}, float[2] {b}) => (float[2] {d}, float[2] {s})
            {{ {d} = Sub({a}, {b}) {s} = Add({a}, {b}) }}"""
    )
    assert statuses(pte.program("methods"), model) == ["pass", "pass"]


def test_numbered_ports_pair_off_by_their_numbers():
    writer = TfliteWriter()
    a, b = (writer.tensor([2], name=f"args_{i}") for i in range(2))
    d = writer.operator("SUB", [a, b], writer.tensor([2], name="output_0"), "SubOptions")
    s = writer.operator("ADD", [a, b], writer.tensor([2], name="output_1"), "AddOptions")
    writer.end_graph([b, a], [s, d])
    assert statuses(pte.program("methods"), models.save(writer)) == ["pass", "pass"]


def test_a_programs_output_may_be_as_fixed_as_the_references():
    model = models.onnx_model(
        """(float[n,3] x) => (float[n,3] y, int64 rows)
           { y = Add(x, x) shape = Shape(x) rows = Gather(shape, zero) }""",
        zero=np.array(0),
    )
    assert statuses(pte.program("methods"), model, "--signature", "rows") == ["pass", "pass"]


def free_sides(shape):
    """One convolution of three channels, as ONNX with free sides and as TFLite of this shape."""
    graph = "(float[1,3,h,w] x) => (float[1,4,?,?] y) { y = Conv(x, kernel) }"
    writer = TfliteWriter()
    x = writer.tensor(shape)
    operands = [x, writer.constant(KERNEL.transpose(0, 2, 3, 1)), writer.constant(np.zeros(4, "f"))]
    y = writer.tensor([1, *(max(size - 2, -1) for size in shape[1:3]), 4])
    options = {"padding": schema.Padding.VALID, "strideW": 1, "strideH": 1}
    writer.end_graph([x], [writer.operator("CONV_2D", operands, y, "Conv2DOptions", **options)])
    return [models.onnx_model(graph, kernel=KERNEL), models.save(writer)]


@pytest.mark.parametrize(("height", "width"), [(9, 3), (3, 9), (3, 3)])
def test_a_side_that_is_as_long_as_the_channels_is_not_taken_for_them(height, width):
    sides = ["--dim", f"h={height}", "--dim", f"w={width}"]
    assert statuses(*free_sides([1, -1, -1, 3]), *sides) == ["pass", "pass"]


def test_channels_move_towards_the_fixed_axis():
    assert statuses(*free_sides([1, 9, 3, 3])[::-1]) == ["pass", "pass"]


def embedders(table=TABLE):
    """The .tflite takes i32, and has lost the name that marks the mask."""
    graph = """(int64[1,6] ids, int64[1,6] attention_mask) => (float[1,6,4] y) {
        masked = Mul(ids, attention_mask)  y = Gather(table, masked) }"""
    writer = TfliteWriter()
    ids, mask = (writer.tensor([1, 6], np.int32) for _ in range(2))
    masked = writer.operator("MUL", [ids, mask], writer.tensor([1, 6], np.int32), "MulOptions")
    y = writer.tensor([1, 6, 4])
    writer.operator("GATHER", [writer.constant(table), masked], y, "GatherOptions")
    writer.end_graph([ids, mask], [y])
    return [models.onnx_model(graph, table=TABLE), models.save(writer)]


@pytest.mark.parametrize(("order", "dtype"), [(1, np.int64), (-1, np.int32)])
def test_token_ids_change_their_width_and_padding_is_left_out_of_both(order, dtype):
    np.save("ids.npy", np.array([[7, 3, 9, 20, 0, 0]], dtype))
    np.save("mask.npy", np.array([[1, 1, 1, 1, 0, 0]], dtype))
    given = ["-i", "0=@ids.npy", "-i", "1=@mask.npy"]
    assert statuses(*embedders()[::order], *given)[1] == "pass"
    assert statuses(*embedders(TABLE[::-1])[::order], *given)[1] == "differs"
