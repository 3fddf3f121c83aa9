"""Indices span their tables, and work that depends on generated data is flagged."""

import numpy as np
import pytest

from tests.support import models
from tests.support.controlled import headline, int32s, made, model_of
from tests.support.product import run, warning_codes

ROWS = "float[N,2] x"
INDICES = {
    "gathered": ("int64[E] i", "y = Gather(x, i)", [(0, 49)]),
    "one row of a pair": ("int64[2,E] i", "row = Gather(i, one) y = Gather(x, row)", [(0, 49)]),
    "behind a layer": ("int64[E] i", "h = MatMul(x, w) r = Relu(h) y = Gather(r, i)", [(0, 49)]),
    "counted from 1": ("int64[E] i", "j = Sub(i, one) y = Gather(x, j)", [(1, 50)]),
    "wrapped if negative": (
        "int64[E] i",
        """rows = Shape<end = 1>(x) below = Less(i, zero) wrapped = Add(i, rows)
           j = Where(below, wrapped, i) y = Gather(x, j)""",
        [(0, 49)],
    ),
    "cut to a remainder": (
        "int64[E] i",
        """rows = Shape<end = 1>(x) q = Div(rows, twenty) m = Mul(q, twenty) rest = Sub(rows, m)
           head = Slice(x, first, rest) y = Gather(head, i)""",
        [(0, 9)],
    ),
    "coordinates": ("int64[E,2] i", "y = GatherND(x, i)", [(0, 49), (0, 1)]),
    "scattered": (
        "int64[E,1] i, float[E,2] u",
        """shape = Shape(x) blank = ConstantOfShape(shape)
           y = ScatterND<reduction = "add">(blank, i, u)""",
        [(0, 49)],
    ),
    "into a generated size": (
        "int64[E,2] i, float[E,2] u, int64[1] n",
        """shape = Concat<axis = 0>(n, width) blank = ConstantOfShape(shape)
           sums = ScatterElements<reduction = "add">(blank, i, u) y = Add(sums, x)""",
        [(0, 49)],
    ),
}


@pytest.mark.parametrize("way", INDICES)
def test_indices_span_a_table_of_a_free_size(way):
    inputs, body, ranges = INDICES[way]
    weights = {"w": np.ones((2, 2), np.float32), "width": np.array([2]), "twenty": np.array([20])}
    model = model_of(f"{ROWS}, {inputs}", body, **weights)
    result, tensors = made(model, "--dim", "N=50", "--dim", "E=2000")
    columns = tensors["i"].reshape(-1, len(ranges)).T
    assert [(column.min(), column.max()) for column in columns] == ranges
    assert "data_dependent" not in warning_codes(result)


def test_tflite_indices_and_segments_respect_the_shape():
    writer = models.TfliteWriter()
    x = writer.tensor([-1, 2], name="x")
    sources, targets = (writer.tensor([-1], np.int32, name) for name in ("i", "segment_ids"))
    weights = writer.constant(np.ones((3, 2), np.float32))
    layer = writer.operator(
        "FULLY_CONNECTED", [x, weights, -1], writer.tensor([-1, 3]), "FullyConnectedOptions"
    )
    rows = writer.operator("GATHER", [layer, sources], writer.tensor([-1, 3]), "GatherOptions")
    sums = writer.operator(
        "UNSORTED_SEGMENT_SUM", [rows, targets, int32s(writer, 7)], writer.tensor([7, 3])
    )
    writer.end_graph([x, sources, targets], [sums])
    shapes = [f"--shape={shape}" for shape in ("x=30x2", "i=900", "segment_ids=900")]
    _, inputs = made(models.save(writer), *shapes)
    assert (set(inputs["i"]), set(inputs["segment_ids"])) == (set(range(30)), set(range(7)))


def test_tflite_indices_span_what_a_convolution_leaves():
    writer = models.TfliteWriter()
    x, rows = writer.tensor([1, -1, 8, 2], name="x"), writer.tensor([900], np.int32, "i")
    weights = [writer.constant(np.ones(shape, np.float32)) for shape in [(3, 5, 3, 2), 3]]
    window = {"padding": 1, "strideH": 2, "strideW": 1}
    found = writer.operator(
        "CONV_2D", [x, *weights], writer.tensor([1, -1, 6, 3]), "Conv2DOptions", **window
    )
    y = writer.tensor([1, 900, 6, 3])
    writer.end_graph(
        [x, rows], [writer.operator("GATHER", [found, rows], y, "GatherOptions", axis=1)]
    )
    assert set(made(models.save(writer), "--shape", "x=1x41x8x2")[1]["i"]) == set(range(19))


def test_the_ids_of_graphs_rise_through_as_many_as_they_make():
    model = model_of(
        "float[N] x, int64[N] i",
        """most = ReduceMax(i) graphs = Add(most, second) blank = ConstantOfShape(graphs)
           y = ScatterElements<reduction = "add">(blank, i, x)""",
    )
    ids = made(model, "--dim", "N=200")[1]["i"].tolist()
    assert ids == sorted(ids)
    assert len(set(ids)) > 10


def test_indices_into_a_table_of_unknown_size_are_owned_up_to():
    model = model_of("float[30] x, int64[5] i", "rows, a, b, c = Unique(x) y = Gather(rows, i)")
    assert "(assuming --input i=0)" in headline(model)


def detector(name="model.onnx"):
    return models.onnx_model(
        """(float[1,50,4] x, float[1,1,50] s) => (int64[?,3] y)
           { y = NonMaxSuppression(x, s, most, overlap, least) }""",
        name,
        most=np.array([9]),
        overlap=np.array([0.5], np.float32),
        least=np.array([2], np.float32),
    )


@pytest.mark.parametrize("command", [["run"], ["compare", "-b", "ort", "-b", "ort,threads=2"]])
def test_the_headline_says_that_the_work_depends_on_the_data(command):
    line = headline(detector(), *command[1:], command=command[0])
    assert line.endswith("(the work depends on the data; generated inputs gave output 0x3)")


def test_given_data_needs_no_such_warning():
    assert "data_dependent" in warning_codes(run(detector(), "-i", "x=1", "--no-check"))
    assert "data_dependent" not in warning_codes(run(detector(), "-i", "x=1", "-i", "s=3"))


WORK = {
    "at = NonZero(x) y = Cast<to = 1>(at)": True,
    """sum = ReduceSum<keepdims = 0>(x) large = Greater(sum, half)
       y = If(large) <then_branch = a () => (float[] p) { p = Sin(x) },
                      else_branch = b () => (float[] q) { q = Identity(x) }>""": True,
    "best = ArgMax(x) y = Slice(x, first, best)": True,
    "best = ArgMax(x) end = Add(best, second) y = Slice(x, best, end)": False,
    "y, at = TopK(x, second)": False,
    "large = Greater(x, half) y = Where(large, x, half)": False,
    "shape = Shape(x) full = Expand(half, shape) at = NonZero(full) y = Gather(x, at)": False,
}


@pytest.mark.parametrize("body", WORK, ids=range(len(WORK)))
def test_only_work_that_depends_on_the_data_is_flagged(body):
    result = run(model_of("float[9] x", body), "--no-check")
    assert ("data_dependent" in warning_codes(result)) == WORK[body]


def test_hundreds_of_inputs_are_each_followed_through_a_deep_graph():
    names = [f"i{k}" for k in range(300)]
    chain = " ".join(f"v{k + 1} = Identity(v{k})" for k in range(3000))
    model = model_of(
        ", ".join([ROWS, *(f"int64[1] {name}" for name in names)]),
        f"v0 = Concat<axis = 0>({', '.join(names)}) {chain} y = Gather(x, v3000)",
    )
    result = run(model, "--dim", "N=77", "--no-check")
    assert {each["values"] for each in result["inputs"][1:]} == {"random indices below 77"}
