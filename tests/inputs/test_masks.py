"""A generated mask leaves all the data in, whichever element says so."""

import numpy as np
import pytest

from tests.support import models
from tests.support.controlled import made, model_of

CUT = "y = Slice(x, first, length, second)"
MASKS = {
    "true fills a score with minus infinity": ("bool", "y = Where(m, blot, x)", 0),
    "which is cast to the scores' type": ("bool", "c = CastLike(blot, x) y = Where(m, c, x)", 0),
    "false does": ("bool", "y = Where(m, x, blot)", 1),
    "negated twice": ("bool", "n = Not(m) y = Where(n, blot, x)", 1),
    "joined with another": ("bool", "n = Less(x, half) o = Or(m, n) y = Where(o, blot, x)", 0),
    "it chooses a bias": ("bool", "bias = Where(m, blot, half) y = Add(x, bias)", 0),
    "it weighs a bias": ("bool", "r = Cast<to = 1>(m) bias = Mul(r, blot) y = Add(x, bias)", 0),
    "its complement does": (
        "int64",
        "n = Sub(one, m) r = Cast<to = 1>(n) bias = Mul(r, blot) y = Add(x, bias)",
        1,
    ),
    "it is compared with 0": ("int64", "n = Equal(m, zero) y = Where(n, blot, x)", 1),
    "it is compared with 1": ("int64", "n = Equal(m, one) y = Where(n, blot, x)", 0),
    "it is compared with a half": (
        "int64",
        "r = Cast<to = 1>(m) n = Greater(r, half) y = Where(n, blot, x)",
        0,
    ),
    "its bias is subtracted": (
        "bool",
        "r = Cast<to = 1>(m) big = Neg(blot) bias = Mul(r, big) y = Sub(x, bias)",
        0,
    ),
    "the minus infinity is spread out": (
        "bool",
        "shape = Shape(x) full = Expand(blot, shape) bias = Where(m, half, full) y = Add(x, bias)",
        1,
    ),
    "the places of its 0 are listed": (
        "int64",
        "n = Equal(m, zero) at = NonZero(n) y = Cast<to = 1>(at)",
        1,
    ),
    "the padding is on the left": (
        "int64",
        """shape = Shape(x) steps = Gather(shape, one) ruler = Range(zero, steps, one)
           length = ReduceSum(m, second) pad = Sub(steps, length) n = Less(ruler, pad)
           y = Where(n, blot, x)""",
        1,
    ),
    "the rest is counted": (
        "bool",
        f"""n = Not(m) i = Cast<to = 7>(n) length = ReduceSum<keepdims = 0>(i, second) {CUT}""",
        0,
    ),
    "it is taken from the length": (
        "int64",
        f"""steps = Shape<start = 1>(x) pad = ReduceSum<keepdims = 0>(m, second)
            length = Sub(steps, pad) {CUT}""",
        0,
    ),
    "it is the length": ("int64", f"length = ReduceSum<keepdims = 0>(m, second) {CUT}", 1),
}


@pytest.mark.parametrize("use", MASKS)
def test_a_mask_leaves_nothing_out(use):
    element, body, value = MASKS[use]
    model = model_of(f"float[1,T] x, {element}[1,T] m", body, blot=np.array(-1e9, np.float32))
    assert made(model, "--dim", "T=90")[1]["m"].tolist() == [[value] * 90]


@pytest.mark.parametrize(("name", "value"), [("padding_mask", False), ("m", True)])
def test_where_the_graph_hardly_tells_the_name_must_agree(name, value):
    body = f"n = Not({name}) at = NonZero(n) y = Cast<to = 1>(at)"
    model = model_of(f"float[1,9] x, bool[1,9] {name}", body)
    assert made(model)[1][name].tolist() == [[value] * 9]


ZEROED = """listed = NonZero({}) at = Transpose(listed) count = Shape<end = 1>(at)
    blank = ConstantOfShape(count) y = ScatterND(x, at, blank)"""
ERASURES = {
    "filled": ("y = Where(m, half, x)", False),
    "the rest is filled": ("y = Where(m, x, half)", True),
    "multiplied": ("n = Not(m) r = Cast<to = 1>(n) y = Mul(x, r)", False),
    "scattered": (ZEROED.format("m"), False),
    "the rest is scattered": ("n = Not(m) " + ZEROED.format("n"), True),
    "scattered and gathered": (ZEROED.format("m") + " taken = GatherND(x, at)", True),
    "filled and selected": (
        "filled = Where(m, half, x) at = NonZero(m) to = Transpose(at) y = GatherND(filled, to)",
        True,
    ),
    "filled both ways": ("a = Where(m, half, x) b = Where(m, x, half) y = Add(a, b)", True),
}


@pytest.mark.parametrize("use", ERASURES)
def test_a_mask_that_only_erases_data_erases_none(use):
    body, value = ERASURES[use]
    assert made(model_of("float[1,9] x, bool[1,9] m", body))[1]["m"].tolist() == [[value] * 9]


def test_a_tflite_padding_mask_is_false():
    writer = models.TfliteWriter()
    x, mask = writer.tensor([1, 9], name="x"), writer.tensor([1, 9], np.bool_, "m")
    blot = writer.constant(np.array(-np.inf, np.float32))
    writer.end_graph(
        [x, mask], [writer.operator("SELECT_V2", [mask, blot, x], writer.tensor([1, 9]))]
    )
    assert not made(models.save(writer))[1]["m"].any()
