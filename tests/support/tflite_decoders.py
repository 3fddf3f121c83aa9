"""Writes tiny language models as .tflite files, and generates from them."""

from pathlib import Path

from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from examples.language import as_tflite, llama
from examples.language.as_tflite import Form, Graph
from examples.tflite_writer import table
from tests.support.product import nnlap

MODEL = llama.seeded()
CACHE = 48
SMALL = {"cache_length": CACHE, "prefill_lengths": (4, 16)}
QUICKLY = ["--runs", "2", "--warmup", "0", "--no-bandwidth"]
PROMPT = [5, 3, 8, 200, 41, 77, 130]
GIVEN = ["--prompt-ids", ",".join(map(str, PROMPT)), "--new-tokens", 8]


def write(model=MODEL, name="model", **choices):
    return as_tflite.write(model, Path(f"{name}.tflite"), **SMALL | choices)


def save(writer):
    Path("model.tflite").write_bytes(writer.serialize())
    return "model.tflite"


def generate(*arguments, **options):
    return nnlap("generate", *arguments, *QUICKLY, "--json", "-", **options).document["results"]


def refusal(*arguments):
    outcome = nnlap("generate", *arguments, *QUICKLY, status=2)
    assert outcome.stdout == ""
    return outcome.stderr


def composite(graph, name, inputs, body, **attributes):
    output = graph.writer.tensor(graph.shape(inputs[0]))
    graph.writer.operator("STABLEHLO_COMPOSITE", inputs, output)
    call = graph.writer.operators[-1]
    call.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    call.builtinOptions2 = table(
        "StableHLOCompositeOptions",
        name=name,
        decompositionSubgraphIndex=body,
        compositeAttributes=list(flexbuffers.Dumps(attributes)),
    )
    return output


def with_composite_norms():
    """As litert-torch exports them: each calls a graph that comes after the signatures'."""
    form = Form(**SMALL)
    norms = []

    class Composing(Graph):
        def norm(self, state, scale):
            body = len(form.prefill_lengths) + 1 + len(norms)
            norms.append((self.length, scale))
            return composite(self, "odml.rms_norm", [state], body, epsilon=MODEL.epsilon)

    writer = as_tflite.assemble(MODEL, form, Composing)
    for length, scale in norms:
        body = Graph(writer, MODEL, form, length)
        normed = body.norm(body.input("state", [length, MODEL.width]), scale)
        writer.end_graph(body.inputs, [normed])
    return save(writer)
