"""Generating from .tflite files with prefill and decode signatures, on LiteRT."""

import dataclasses

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from examples.language import as_tflite
from examples.language.as_tflite import Form, Graph, SharingWriter
from tests.support.product import ROOT
from tests.support.tflite_decoders import (
    CACHE,
    GIVEN,
    MODEL,
    PROMPT,
    SMALL,
    generate,
    refusal,
    save,
    with_composite_norms,
    write,
)


@pytest.fixture
def passage():
    """The first of the tokens of which nnlap makes a history and a prompt."""
    text = (ROOT / "src/host/generator/passage.txt").read_text()[: 3 * CACHE]
    path = write(name="roomy", cache_length=256)
    (result,) = generate(path, "--prompt", text, "--new-tokens", 1, "--no-check")
    return result["generation"]["prompt_ids"]


def greedy_on_litert(path, prompt, count):
    """A token at a time, through LiteRT's own Python."""
    decode = Interpreter(str(path)).get_signature_runner("decode")
    ports = decode.get_input_details()
    cache = {name: np.zeros(ports[name]["shape"], np.float32) for name in ports if "cache" in name}
    tokens = list(prompt)
    for position in range(len(prompt) + count - 1):
        cache = decode(
            tokens=np.int32([[tokens[position]]]),
            input_pos=np.int32([position]),
            mask=np.float32([[[np.where(np.arange(CACHE) <= position, 0, -np.inf)]]]),
            **cache,
        )
        best = int(cache.pop("logits").argmax())
        if position == len(tokens) - 1:
            tokens.append(best)
    return tokens[len(prompt) :]


class LookingBack(Graph):
    """It reads the old cache before and after the update, and is right only if that is the same."""

    def update(self, name, cache, news, start):
        def nothing_of(tensor):
            total = self.node("SUM", [tensor, self.integers(0, 1, 2, 3)], [], "ReducerOptions")
            return self.each(
                "SUB", self.each("ABS", total), self.each("MAXIMUM", total, self.each("NEG", total))
            )

        before = self.each("NEG", cache)
        updated = super().update(name, cache, self.each("ADD", news, nothing_of(before)), start)
        after = self.each("ADD", cache, nothing_of(updated))
        return self.each("ADD", updated, self.each("ADD", before, after))


class LookingBackLater(Graph):
    def update(self, name, cache, news, start):
        updated = super().update(name, cache, news, start)
        return self.each("ADD", updated, self.each("ADD", cache, self.each("NEG", cache)))


def looking_back_in_prefill(writer, model, form, length):
    return (Graph if length == 1 else LookingBackLater)(writer, model, form, length)


class Adding(Graph):
    """cache + one_hot(positions) * news, in a cache that is by head first."""

    def slots(self):
        return [self.length, self.form.cache_length]

    def one_hot(self):
        depth = self.writer.constant(np.array(self.form.cache_length, np.int32))
        inputs = [self.positions, depth, self.real(1), self.real(0)]
        return self.node("ONE_HOT", inputs, self.slots(), "OneHotOptions", axis=-1)

    def spread(self, name, cache, news):
        is_key = "_k_" in name
        inputs = [self.one_hot(), news] if is_key else [news, self.one_hot()]
        return self.node(
            "BATCH_MATMUL", inputs, self.shape(cache), "BatchMatMulOptions", adjX=is_key
        )

    def update(self, name, cache, news, start):
        updated = self.each("ADD", cache, self.spread(name, cache, news))
        self.output(name, updated)
        return updated


class AddingBySlice(Adding):
    def update(self, name, cache, news, start):
        size = self.shape(news)
        old = self.node("SLICE", [cache, start, self.integers(*size)], size)
        return Graph.update(self, name, cache, self.each("ADD", old, news), start)


class LookingUp(Adding):
    """Only its table of masks shows the cache's length."""

    def one_hot(self):
        return self.by_position(np.eye(self.form.cache_length, dtype=np.float32))


class HidingItsLength(LookingUp):
    """Its mask does not go straight into the softmax."""

    def each(self, kind, *inputs):
        result = super().each(kind, *inputs)
        is_masked = kind == "ADD" and inputs[1] == getattr(self, "mask", None)
        return super().each("MUL", result, self.real(1)) if is_masked else result


class OneHotOnly(HidingItsLength):
    one_hot = Adding.one_hot


class Comparing(HidingItsLength):
    def column(self):
        shape = [self.length, 1]
        return self.node("RESHAPE", [self.positions, self.integers(*shape)], shape, dtype="int32")

    def one_hot(self):
        inputs = [self.column(), self.integers(*range(self.form.cache_length))]
        return self.node(
            "CAST", [self.node("EQUAL", inputs, self.slots(), dtype="bool")], self.slots()
        )


class Scattering(Comparing):
    def one_hot(self):
        shape = self.slots()[::-1]
        ones = self.writer.constant(np.eye(self.length, dtype=np.float32))
        scattered = self.node("SCATTER_ND", [self.column(), ones, self.integers(*shape)], shape)
        return self.transpose(scattered, 1, 0)


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"mask": None, "transposed": False},
        {"mask": "bool", "prefill_logits": True},
        {"prefill_lengths": ()},
        {"style": LookingBack},
        {"style": looking_back_in_prefill},
    ],
    ids=["usual", "no mask", "prefill logits", "no prefill", "reread", "reread in prefill"],
)
def test_tokens_are_the_references_at_any_length_and_depth(choices, passage):
    path = write(**choices)
    sweeps = [
        ["--prompt-tokens", "1,3,4,5,16,17,18,42"],
        ["--prompt-tokens", "2,15", "--depth", "6,27"],
    ]
    results = [
        result
        for sweep in sweeps
        for result in generate(path, *sweep, "--new-tokens", 6, "--no-check")
    ]
    generations = [result["generation"] for result in results]
    assert len(generations) == 12
    for each in generations:
        known = passage[: each["depth"] + each["prompt_tokens"]]
        assert each["tokens"] == MODEL.greedy(known, 6), (each["depth"], each["prompt_tokens"])

    sets = 2 if "style" in choices else 1
    assert (
        results[0]["backend"]["settings"]["cache"]
        == ["in place", "rewritten by each step"][sets - 1]
    )
    assert generations[0]["cache_bytes"] == sets * len(MODEL.layers) * CACHE * MODEL.width * 4
    assert generations[0]["context_in_effect"] == generations[0]["context_limit"] == CACHE


@pytest.mark.parametrize("prefill_logits", [False, True])
def test_padding_stays_inside_the_cache(prefill_logits, passage):
    path = write(prefill_lengths=(20,), prefill_logits=prefill_logits)
    for depth in (0, CACHE - 8):
        lengths = ["--depth", depth, "--prompt-tokens", CACHE - 3 - depth, "--new-tokens", 3]
        (result,) = generate(path, *lengths)
        assert result["generation"]["tokens"] == MODEL.greedy(passage[: CACHE - 3], 3)


@pytest.mark.parametrize("style", [Adding, AddingBySlice])
@pytest.mark.parametrize("prefill_logits", [False, True])
def test_a_cache_that_is_added_to_gets_each_token_once(style, prefill_logits, passage):
    path = write(style=style, prefill_logits=prefill_logits)
    results = generate(path, "--prompt-tokens", "3,18", "--depth", "0,27", "--new-tokens", 3)
    assert len(results) == 4
    for result in results:
        each = result["generation"]
        assert each["tokens"] == MODEL.greedy(passage[: each["depth"] + each["prompt_tokens"]], 3)
        assert result["backend"]["settings"]["prefill"].startswith("without padding")


@pytest.mark.parametrize("style", [LookingBack, LookingUp, OneHotOnly, Comparing, Scattering])
def test_without_a_mask_the_graph_shows_the_caches_length(style):
    (result,) = generate(write(style=style, mask=None), *GIVEN)
    assert result["generation"]["context_limit"] == CACHE
    assert result["generation"]["tokens"] == MODEL.greedy(PROMPT, 8)


def test_the_caches_length_is_not_guessed():
    assert "cannot tell which axis" in refusal(write(style=HidingItsLength, mask=None), *GIVEN)


def test_the_cpu_variants_agree_and_tell_their_settings():
    xnnpack, builtin, reference = generate(
        write(), *GIVEN, "-b", "litert:xnnpack/builtin/reference,threads=2"
    )
    for result in (xnnpack, builtin, reference):
        assert result["generation"]["tokens"] == MODEL.greedy(PROMPT, 8)
        assert result["generation"]["quality"].get("kl_divergence", 0) < 1e-6
        assert result["check"]["status"] == "pass"
    assert [each["backend"]["threads"] for each in (xnnpack, builtin, reference)] == [2, 2, 1]
    delegation = xnnpack["backend"]["delegation"]
    assert delegation["operators"] / 2 < delegation["delegated"] < delegation["operators"]
    assert "delegation" not in builtin["backend"]


def test_half_precision_is_near_and_not_the_same():
    single, half = generate(write(), *GIVEN, "-b", "litert", "-b", "litert,precision=f16")
    assert single["check"]["status"] == half["check"]["status"] == "pass"
    assert 1e-9 < half["generation"]["quality"]["kl_divergence"] < 1e-2


def test_composite_operators_run_and_their_weights_count():
    (plain,) = generate(write(name="plain"), *GIVEN, "--no-check")
    (composed,) = generate(with_composite_norms(), *GIVEN, "--no-check")
    assert composed["generation"]["tokens"] == MODEL.greedy(PROMPT, 8)
    assert composed["generation"]["weights"] == plain["generation"]["weights"]


@pytest.mark.parametrize("weights", ["f32", "f16", "int8", "int4"])
def test_tokens_are_those_of_a_loop_on_litert(weights):
    path = write(weights=weights)
    (result,) = generate(path, *GIVEN)
    assert result["generation"]["tokens"] == greedy_on_litert(path, PROMPT, 8)


@pytest.mark.parametrize("is_tied", [False, True])
@pytest.mark.parametrize(
    ("weights", "name", "size"),
    [
        ("f16", "f16", lambda matrix: 2 * matrix.size),
        ("int8", "int8", lambda matrix: matrix.size + 4 * len(matrix)),
        ("int4", "int4_block32", lambda matrix: matrix.size // 2 + 2 * matrix.size // 32),
    ],
)
def test_weights_count_once_and_as_stored(weights, name, size, is_tied):
    model = dataclasses.replace(MODEL, head=MODEL.embedding) if is_tied else MODEL
    parts = [part for layer in model.layers for part in vars(layer).values()]
    read = [model.head, *(part for part in parts if part.ndim == 2)]
    norms = (2 * len(model.layers) + 1) * model.width
    stored = read if is_tied or weights == "int4" else [*read, model.embedding]

    (result,) = generate(write(model, weights=weights, mask=None), *GIVEN, "--no-check")
    tallies = {tally["type"]: tally for tally in result["generation"]["weights"]}
    assert tallies[name]["parameters"] == sum(matrix.size for matrix in stored)
    assert tallies[name]["bytes"] == sum(map(size, stored))
    assert tallies["f32"]["parameters"] == norms
    assert result["generation"]["weight_bytes_per_token"] == sum(map(size, read)) + 4 * norms


def recorder(lengths, prompt_length):
    """Each signature writes its length into the cache, and the new tokens read that back. It has
    the other names and types that a decoder may have."""
    writer = SharingWriter()
    for length in (*lengths, 1):
        graph = Graph(writer, MODEL, Form(), length)
        graph.input("token_ids", [1, length], "int64")
        positions = graph.input("positions", [1, length], "int32")
        first = graph.node(
            "SLICE", [positions, graph.integers(0, 0), graph.integers(1, 1)], [1, 1], dtype="int32"
        )
        start = graph.node("RESHAPE", [first, graph.integers(1)], [1], dtype="int32")
        marks = writer.constant(np.full(length, length, np.float32))
        cache = graph.update("k_cache_0", graph.input("k_cache_0", [256]), marks, start)
        if length == 1:
            slot = graph.node("SUB", [start, graph.integers(prompt_length - 1)], [1], dtype="int32")
            slot = graph.node("MAXIMUM", [slot, graph.integers(0)], [1], dtype="int32")
            mark = graph.node("GATHER", [cache, slot], [1], "GatherOptions")
            miss = graph.each("SUB", writer.constant(np.arange(70, dtype=np.float32)), mark)
            scores = graph.each("NEG", graph.each("ABS", miss))
            graph.output("logits", graph.node("CAST", [scores], [70], dtype="float16"))
        writer.end_graph(
            graph.inputs, graph.outputs, f"prefill_{length}" if length > 1 else "decode"
        )
    return save(writer)


@pytest.mark.parametrize(
    ("count", "calls"),
    [(3, [4]), (16, [16]), (21, [16, 4, 4]), (29, [16, 16]), (61, [64]), (70, [64, 4, 4])],
)
def test_a_prompt_takes_the_least_padding_and_then_the_fewest_calls(count, calls):
    path = recorder((16, 64, 4), count + 1)
    (result,) = generate(
        path, "--prompt-tokens", count + 1, "--new-tokens", count + 1, "--no-check"
    )
    assert result["generation"]["tokens"] == [*np.repeat(calls, calls)[:count], 1]


def port(writer, signature, side, name):
    (definition,) = [each for each in writer.model.signatureDefs if each.signatureKey == signature]
    (entry,) = [each for each in getattr(definition, side) if each.name == name]
    return entry, writer.model.subgraphs[definition.subgraphIndex].tensors[entry.tensorIndex]


def renaming(signature, side, old, new):
    return lambda writer: setattr(port(writer, signature, side, old)[0], "name", new)


def changing(signature, name, field, value, sides=("inputs",)):
    def change(writer):
        for side in sides:
            setattr(port(writer, signature, side, name)[1], field, value)

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (renaming("decode", "inputs", "tokens", "embeddings"), "its input 'embeddings'"),
        (renaming("prefill_4", "inputs", "mask", "local_mask"), "'prefill_4': nnlap does not know"),
        (renaming("decode", "inputs", "kv_cache_k_1", "state"), "its input 'state'"),
        (renaming("decode", "outputs", "logits", "hidden"), "no output 'logits'"),
        (renaming("decode", "outputs", "kv_cache_v_0", "kv_slice_v_0"), "both take and give"),
        (changing("decode", "tokens", "shape", [2, 1]), "not one sequence"),
        (changing("decode", "kv_cache_k_0", "shapeSignature", [1, 2, -1, 16]), "a fixed shape"),
        (changing("prefill_4", "mask", "shape", [1, 1, 4, CACHE + 4]), "the cache's length"),
        (changing("decode", "mask", "type", schema.TensorType.INT8), "in f32, f16 or bool"),
        (changing("prefill_4", "kv_cache_k_0", "shape", [1, 2, 24, 16]), "changes its shape"),
        (
            changing("decode", "kv_cache_k_1", "shape", [1, 2, 24, 16], ("inputs", "outputs")),
            f"both 24 and {CACHE}",
        ),
    ],
)
def test_what_nnlap_cannot_fill_is_refused(change, cause):
    writer = as_tflite.assemble(MODEL, Form(CACHE, prefill_lengths=(4,)))
    change(writer)
    assert cause in refusal(save(writer))


def test_a_prefill_that_cannot_be_filled_is_left_out_and_named():
    writer = as_tflite.assemble(MODEL, Form(**SMALL))
    renaming("prefill_4", "inputs", "mask", "local_mask")(writer)
    (result,) = generate(save(writer), *GIVEN)
    assert result["generation"]["tokens"] == MODEL.greedy(PROMPT, 8)
    left_out = result["backend"]["settings"]["left_out"]
    assert "'prefill_4'" in left_out
    assert "'local_mask'" in left_out


def test_ports_may_have_other_names():
    names = {
        "tokens": "input_ids",
        "input_pos": "position_ids",
        "kv_cache_k_0": "kv_cache",
        "kv_cache_v_0": "kv_cache_0",
        "kv_cache_k_1": "memory",
    }
    writer = as_tflite.assemble(MODEL, Form(**SMALL))
    for signature in writer.model.signatureDefs:
        for entry in (*signature.inputs, *signature.outputs):
            entry.name = names.get(entry.name, entry.name)
    (result,) = generate(save(writer), *GIVEN)
    assert result["generation"]["tokens"] == MODEL.greedy(PROMPT, 8)


class GivenTheFirstPosition(Graph):
    def first_position(self, given):
        return given

    def take_positions(self):
        given = self.input("input_pos", [], "int32")
        given = self.node("RESHAPE", [given, self.integers(1)], [1], dtype="int32")
        self.start = self.first_position(given)
        steps = self.integers(*range(self.length))
        self.positions = self.node("ADD", [self.start, steps], [self.length], dtype="int32")


class GivenTheLastPosition(GivenTheFirstPosition):
    def first_position(self, given):
        return self.node("SUB", [given, self.integers(self.length - 1)], [1], dtype="int32")


def test_a_lone_position_is_filled_only_if_the_update_starts_there(passage):
    path = write(style=GivenTheFirstPosition)
    (result,) = generate(path, "--depth", 6, "--prompt-tokens", 23, "--new-tokens", 4)
    assert result["generation"]["tokens"] == MODEL.greedy(passage[:29], 4)
    assert "left_out" not in result["backend"]["settings"]
    assert "a position for each token" in refusal(write(style=GivenTheLastPosition))


class Counting(GivenTheFirstPosition):
    """It goes by a count of its own, which is state with no axis of tokens."""

    def first_position(self, given):
        count = self.input("count", [1], "int32")
        later = self.node("ADD", [count, self.integers(self.length)], [1], dtype="int32")
        self.output("count", later)
        return count


def test_other_state_starts_from_zero_in_each_run():
    (result,) = generate(write(style=Counting, prefill_lengths=()), *GIVEN)
    assert result["generation"]["tokens"] == MODEL.greedy(PROMPT, 8)


def test_signatures_for_adapters_are_left_alone():
    writer = as_tflite.assemble(MODEL, Form(**SMALL))
    renaming("prefill_4", "inputs", "mask", "lora_atten_q_a_prime_weight_0")(writer)
    writer.model.signatureDefs[0].signatureKey = "prefill_4_lora_r8"
    (result,) = generate(save(writer), *GIVEN)
    assert result["generation"]["tokens"] == MODEL.greedy(PROMPT, 8)


def test_other_models_contexts_and_backends_are_refused(examples):
    assert "no signature 'decode'" in refusal(examples / "small.tflite")
    path = write()
    assert "past the context limit" in refusal(path, "--prompt-tokens", CACHE, "--new-tokens", 1)
    assert "not its Interpreter" in refusal(path, "-b", "litert:interpreter")
