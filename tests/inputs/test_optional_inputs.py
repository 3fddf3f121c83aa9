"""ONNX's inputs with defaults, and its optionals, sequences and maps."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, nnlap, refusal, run


def floats(*values):
    return np.array(values, np.float32)


def with_default():
    """y = -x * gain + offset, where gain is 2 and offset is 0 unless they are given."""
    return models.onnx_model(
        """(float[2] x, float[1] gain, float[N] offset) => (float[2] y)
        { n = Neg(x) g = Abs(gain) m = Mul(n, g) y = Add(m, offset) }""",
        gain=floats(2),
        offset=floats(0),
    )


def with_optional():
    return models.onnx_model(
        """(float[2] x, optional(float[2]) bias) => (float[2] y) {
            n = Neg(x)
            has = OptionalHasElement(bias)
            y = If(has) <
                then_branch = a () => (float[2] p) { b = OptionalGetElement(bias) p = Add(n, b) },
                else_branch = b () => (float[2] q) { q = Identity(n) }>
        }"""
    )


def with_sequence():
    return models.onnx_model(
        """(seq(float[2]) parts) => (float[M] y, seq(float[2]) same)
        { same = Identity(parts) all = ConcatFromSequence<axis = 0>(same) y = Neg(all) }"""
    )


def outputs(*arguments):
    """Of a run that passes its check."""
    assert run(*arguments, "--dump", "out.npz")["check"]["status"] == "pass"
    return {name: tensor.tolist() for name, tensor in np.load("out.npz").items()}


@pytest.mark.parametrize(
    "placing",
    [["-b", "ort"], ["-b", "openvino"], ["-b", "iree"], ["--place", "Mul=openvino"]],
    ids=" ".join,
)
def test_a_given_value_replaces_a_default(placing):
    assert outputs(with_default(), *placing, "-i", "1,2", "-i", "gain=5") == {"y": [-5, -10]}


def test_a_default_stands_unless_it_is_named():
    model = with_default()
    assert outputs(model, "-i", "1,2") == {"y": [-2, -4]}
    assert [each["name"] for each in run(model)["inputs"]] == ["x"]
    assert "more tensors are given" in refusal(model, "-i", "1,2", "-i", "5")
    shaped = run(model, "--shape", "offset=2")["inputs"]
    assert [(each["name"], each["shape"]) for each in shaped] == [("x", [2]), ("offset", [2])]


def test_a_file_names_the_defaults_that_it_replaces():
    model = with_default()
    np.savez("both.npz", offset=floats(10, 20), x=floats(1, 2))
    assert outputs(model, "-i", "@both.npz") == {"y": [8, 16]}
    np.savez("one.npz", gain=floats(3))
    assert outputs(model, "-i", "x=1,2", "-i", "@one.npz") == {"y": [-3, -6]}
    onnx.save_tensor(onnx.numpy_helper.from_array(floats(4), "gain"), "gain.pb")
    assert outputs(model, "-i", "x=1,2", "-i", "@gain.pb") == {"y": [-4, -8]}


def test_a_plan_holds_for_the_inputs_that_it_was_made_with():
    model = with_default()
    nnlap("plan", model, "-b", "ort", "-i", "gain=5", "--budget", 1, "-o", "plan.json")
    assert outputs(model, "--plan", "plan.json", "-i", "1,2", "-i", "gain=3") == {"y": [-3, -6]}
    assert "the plan is for the inputs x, gain, not x" in refusal(model, "--plan", "plan.json")


def test_inspect_lists_what_may_be_left_out():
    (signature,) = nnlap("inspect", with_default(), "--json", "-").document["model"]["signatures"]
    listed = [(each["name"], each["has_default"]) for each in signature["optional_inputs"]]
    assert listed == [("gain", True), ("offset", True)]
    assert "Optional   bias: f32 2" in nnlap("inspect", with_optional()).stdout


@pytest.mark.parametrize("placing", [[], ["--place", "Neg=openvino"]], ids=["whole", "cut"])
def test_an_optional_is_left_out_unless_it_is_given(placing):
    arguments = [with_optional(), *placing, "-i", "1,2"]
    assert outputs(*arguments) == {"y": [-1, -2]}
    assert outputs(*arguments, "-i", "bias=10,20") == {"y": [9, 18]}


def test_an_optional_output_is_its_tensor_or_empty():
    model = models.onnx_model(
        """(float[2] x, optional(float[2]) maybe) => (float[2] y, optional(float[2]) same)
        { y = Neg(x) same = Identity(maybe) }"""
    )
    assert outputs(model, "-i", "maybe=3,4")["same"] == [3, 4]
    run(model, "--dump", "same=same.npy")
    assert np.load("same.npy").size == 0


@pytest.mark.parametrize("placing", [[], ["--place", "Neg=ort,threads=2"]], ids=["whole", "cut"])
def test_a_sequence_is_a_tensor_whose_first_axis_counts_it(placing):
    given = outputs(with_sequence(), *placing, "-i", "3x2xf32=1,2,3,4,5,6")
    assert given == {"y": [-1, -2, -3, -4, -5, -6], "same": [[1, 2], [3, 4], [5, 6]]}


def test_a_sequence_is_generated_or_read_from_onnxs_own_file():
    model = with_sequence()
    for size in (["--dim", "parts_count=4"], ["--shape", "4x2"]):
        assert len(outputs(model, *size)["y"]) == 8
    assert "1 or more" in refusal(model, "--shape", "0x2")

    def saved(*tensors):
        Path("in.pb").write_bytes(onnx.numpy_helper.from_list(list(tensors)).SerializeToString())
        return "@in.pb"

    assert outputs(model, "-i", saved(floats(1, 2), floats(3, 4)))["y"] == [-1, -2, -3, -4]
    assert "differ in shape" in refusal(model, "-i", saved(floats(1, 2, 3), floats(4)))
    assert "empty sequence" in refusal(model, "-i", saved())


@pytest.mark.parametrize(
    ("model", "second", "y"),
    [
        (with_default, onnx.numpy_helper.from_array(floats(5), "gain"), [-5, -10]),
        (with_optional, onnx.numpy_helper.from_array(floats(5, 5), "bias"), [4, 3]),
        (with_optional, onnx.numpy_helper.from_optional(floats(5, 5), "bias"), [4, 3]),
    ],
    ids=["default", "tensor", "optional"],
)
def test_a_data_set_may_name_an_input_that_can_be_left_out(model, second, y):
    Path("set").mkdir()
    for index, proto in enumerate([onnx.numpy_helper.from_array(floats(1, 2), "x"), second]):
        Path(f"set/input_{index}.pb").write_bytes(proto.SerializeToString())
    assert outputs(model(), "-i", "@set") == {"y": y}


def test_a_sequence_of_unequal_tensors_comes_out_end_to_end():
    model = models.onnx_model(
        "(float[3] x) => (seq(float[N]) parts) { parts = SplitToSequence(x, size) }",
        size=np.array(2),
    )
    assert run(model, "-i", "1,2,3", "--dump", "out.npz")["check"]["status"] == "unchecked"
    assert np.load("out.npz")["parts"].tolist() == [1, 2, 3]


@pytest.fixture
def with_map():
    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["" : 19, "ai.onnx.ml" : 1]>
        main (float[1,2] x) => (float[1,2] y, seq(map(int64, float)) by_class)
        { y = Neg(x) by_class = ai.onnx.ml.ZipMap<classlabels_int64s = [0, 1]>(y) }"""
    )
    onnx.save(model, "map.onnx")
    return "map.onnx"


def test_an_output_that_cannot_be_saved_is_named(with_map):
    printed = nnlap("run", with_map, *BRIEFLY, "--dump", "all.npz", status=None)
    assert printed.status != 0
    assert "output 'by_class' cannot be saved" in printed.stderr
    assert "NAME=FILE" in printed.stderr
    run(with_map, "-i", "1,2", "--dump", "y=y.npz")
    assert np.load("y.npz")["y"].tolist() == [[-1, -2]]


def test_a_failed_row_gives_its_whole_cause(with_map):
    table = nnlap("compare", with_map, "-b", "ort", "-b", "openvino", *BRIEFLY, status=None).stdout
    (row,) = (line for line in table.splitlines() if "failed:" in line)
    assert "by_class" in row


def test_an_output_is_fed_to_an_input_that_has_a_default():
    given = [with_default(), "-i", "1,2", "--shape", "offset=2", "--steps", 3]
    assert outputs(*given, "--feed", "y=offset") == {"y": [-6, -12]}
