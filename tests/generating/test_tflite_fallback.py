"""The warning of what XNNPACK leaves of a language model."""

import numpy as np
import pytest

from examples.language import as_tflite
from examples.language.as_tflite import Form, Graph
from tests.support.product import nnlap
from tests.support.tflite_decoders import (
    CACHE,
    GIVEN,
    MODEL,
    QUICKLY,
    composite,
    save,
    with_composite_norms,
    write,
)


def warns_of_fallback(path):
    document = nnlap("generate", path, *GIVEN, *QUICKLY, "--no-check", "--json", "-").document
    (result,) = document["results"]
    delegation = result["backend"]["delegation"]
    assert delegation["delegated"] < delegation["operators"]
    return "fallback" in [warning["code"] for warning in result["warnings"]]


class LeavingAProduct(Graph):
    """XNNPACK takes no product whose bias is not a constant."""

    def project(self, state, weights):
        if weights is not self.model.head:
            return super().project(state, weights)
        bias = self.each("NEG", self.writer.constant(np.zeros(len(weights), np.float32)))
        inputs = [state, self.writer.constant(weights), bias]
        shape = [self.length, len(weights)]
        return self.node("FULLY_CONNECTED", inputs, shape, "FullyConnectedOptions")


@pytest.mark.parametrize(
    "choices", [{}, {"weights": "f16", "mask": "bool"}, {"weights": "int4", "mask": None}], ids=str
)
def test_only_real_work_that_falls_back_gets_a_warning(choices):
    assert not warns_of_fallback(write(**choices))
    assert warns_of_fallback(write(style=LeavingAProduct, **choices))


def with_composite_attention(style):
    """XNNPACK takes this call whole. It is beside the model's work, and its graph is a stand-in."""
    shapes = [[1, 1, 4, 16], [1, 8, 4, 16], [1, 8, 4, 16], [1, 1, 1, 8]]

    class Attending(style):
        def embed(self):
            state = super().embed()
            zero = self.writer.constant(np.array(0, np.float32))
            inputs = [self.node("FILL", [self.integers(*shape), zero], shape) for shape in shapes]
            attended = composite(self, "odml.scaled_dot_product_attention", inputs, 1, scale=0.25)
            return self.each("ADD", state, self.reshape(attended, 1, MODEL.width))

    form = Form(CACHE, prefill_lengths=())
    writer = as_tflite.assemble(MODEL, form, Attending)
    body = Graph(writer, MODEL, form, 1)
    inputs = [body.input(f"operand_{index}", shape) for index, shape in enumerate(shapes)]
    writer.end_graph(inputs, [body.each("NEG", inputs[0])])
    return save(writer)


def test_delegated_attention_does_not_hide_a_product_that_falls_back():
    assert not warns_of_fallback(with_composite_attention(Graph))
    assert warns_of_fallback(with_composite_attention(LeavingAProduct))


def test_a_call_whose_graph_is_delegated_gets_no_warning():
    assert not warns_of_fallback(with_composite_norms())
