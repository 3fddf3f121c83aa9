"""ONNX decoders as people write them by hand, with their own names, axes and ways to count."""

import numpy as np
import openvino
import pytest

from tests.generating.test_onnx import (
    BRIEF_CHECK,
    ENGINES,
    NEW_TOKENS,
    PROMPT,
    facts,
    generate,
    refusal,
    tallies,
)
from tests.support import models

VOCABULARY, WIDTH, ROWS = 256, 16, 64
RANDOM = np.random.default_rng(0)
EMBEDDING, TABLE, KEY, HEAD = (
    RANDOM.standard_normal(shape, np.float32) / 2
    for shape in [(VOCABULARY, WIDTH), (ROWS, WIDTH), (WIDTH, WIDTH), (WIDTH, VOCABULARY)]
)
NUMBERS = {"zero": 0, "one": 1, "two": 2, "top": ROWS - 1, "end": [2**62], "rest": [-1]}
NUMBERS |= {"at0": [0], "at1": [1], "flat": [-1, WIDTH]}
MASK, POSITIONS = "int64[b,t] attention_mask", "int64[b,n] position_ids"
BY_SHAPE = "rows = Gather(table, places)"


def greedy():
    tokens = list(PROMPT)
    for _ in range(NEW_TOKENS):
        state = EMBEDDING[tokens] + TABLE[: len(tokens)]
        keys = state @ KEY
        shares = np.exp(keys @ state[-1])
        tokens.append(int(((state[-1] + shares / shares.sum() @ keys) @ HEAD).argmax()))
    return tokens[len(PROMPT) :]


def decoder(
    name="model",
    *,
    tokens="int64[b,n] input_ids",
    more=None,
    rows=BY_SHAPE,
    cache="b,2,t,8",
    axis=2,
    past="past_0",
    present="present_0",
    kept="whole",
    logits=f"float[b,n,{VOCABULARY}] logits",
    finish="Identity(scores)",
):
    """One attention, whose keys are its values. `rows` looks up the positions, and may use the
    numbers `held` and `total` and the list `places`, which come from shapes."""
    sizes = cache.split(",")
    others = [int(size) if size.isdigit() else 1 for size in sizes[:axis] + sizes[axis + 1 :]]
    order = np.insert(np.arange(1, len(sizes)), axis, 0)
    longer = ",".join([*sizes[:axis], "?", *sizes[axis + 1 :]])
    inputs = ", ".join(filter(None, [tokens, more, f"float[{cache}] {past}"]))
    *steps, last = finish.split(";")
    graph = f"""({inputs}) => ({logits}, float[{longer}] {present}) {{
        embedded = Gather(embedding, {tokens.split()[1]})
        words = Reshape(embedded, flat)
        words_shape = Shape(words)
        count = Gather(words_shape, zero)
        past_shape = Shape({past})
        held = Gather(past_shape, length_axis)
        total = Add(held, count)
        places = Range(held, total, one)
        {rows}
        flat_rows = Reshape(rows, flat)
        state = Add(words, flat_rows)
        new_keys = MatMul(state, key)
        split = Reshape(new_keys, by_head)
        new = Transpose<perm = {order.tolist()}>(split)
        whole = Concat<axis = {axis}>({past}, new)
        {present} = Identity({kept})
        by_token = Transpose<perm = {order.argsort().tolist()}>(whole)
        keys = Reshape(by_token, flat)
        turned = Transpose(keys)
        products = MatMul(state, turned)
        columns = Range(zero, total, one)
        lines = Unsqueeze(places, at1)
        seen = LessOrEqual(columns, lines)
        causal = Where(seen, products, lowest)
        shares = Softmax(causal)
        mixed = MatMul(shares, keys)
        sum = Add(state, mixed)
        flat_scores = MatMul(sum, head)
        scores = Unsqueeze(flat_scores, at0)
        {" ".join(steps)}
        {logits.split()[1]} = {last}
    }}"""
    numbers = NUMBERS | {"length_axis": axis, "by_head": [-1, *others]}
    constants = {name: np.array(value) for name, value in numbers.items()}
    constants |= {"embedding": EMBEDDING, "table": TABLE, "batched": TABLE[None], "key": KEY}
    constants |= {"head": HEAD, "lowest": np.float32(-1e30)}
    return models.onnx_model(graph, f"{name}.onnx", **constants)


def counted_from(start):
    return f"first = Squeeze({start}) last = Add(first, count) i = Range(first, last, one)"


LISTED = "int64[input_ids_dynamic_axes_1,input_ids_dynamic_axes_2] input_ids"
LAST_ROW = f"float[b,1,{VOCABULARY}] logits"
FORMS = {
    "bare": {},
    "length_first": {"cache": "t,b,2,8", "axis": 0},
    "length_first_unnamed": {"tokens": "int64[?,?] input_ids", "cache": "?,?,2,8", "axis": 0},
    "torch_list": {"tokens": LISTED, "cache": "past_0_dynamic_axes_1,2,past_0_dynamic_axes_2,8"},
    "unnamed": {"tokens": "int64[?,?] input_ids", "cache": "1,2,?,8"},
    "no_batch": {"tokens": "int64[n] input_ids", "cache": "t,16", "axis": 0},
    "no_heads": {"cache": "b,t,16", "axis": 1, "past": "past", "present": "present"},
    "past_length": {
        "more": "int64[1] past_sequence_length",
        "rows": f"{counted_from('past_sequence_length')} rows = Gather(table, i)",
    },
    "row_count": {
        "more": "int64[1] logits_to_keep",
        "logits": LAST_ROW,
        "finish": "back = Neg(logits_to_keep); some = Slice(scores, back, end, at1);"
        "Gather<axis = 1>(some, at0)",
    },
    "row_list": {
        "more": "int64[1] logits_to_keep",
        "logits": LAST_ROW,
        "finish": "Gather<axis = 1>(scores, logits_to_keep)",
    },
    "last_only": {"logits": f"float[1,{VOCABULARY}] y", "finish": "Gather(flat_scores, rest)"},
    "own_names": {
        "tokens": "int64[b,n] tokens",
        "more": "int64[b,n] pos",
        "rows": "rows = Gather(table, pos)",
        "past": "k_cache",
        "present": "new_k_cache",
        "logits": f"float[b,n,{VOCABULARY}] output",
    },
    "short_names": {"tokens": "int32[1,n] input", "past": "past_k", "present": "present_k"},
}


@pytest.mark.parametrize("engine", ENGINES)
def test_each_form_gives_numpys_tokens(engine):
    paths = [decoder(name, **form) for name, form in FORMS.items()]
    results = generate(*paths, "-b", engine, *BRIEF_CHECK)
    assert [result["generation"]["tokens"] for result in results] == [greedy()] * len(FORMS)
    for result in results:
        assert result["check"]["status"] == "pass"
        assert result["generation"]["context_limit"] == ROWS


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (
            {"tokens": "int64[b,n] x", "more": "int64[b,n] y", "rows": "rows = Gather(table, y)"},
            "both 'x' and 'y' could be its tokens",
        ),
        ({"logits": f"float[b,n,{VOCABULARY}] y", "finish": "Softmax(scores)"}, "named 'logits'"),
        ({"logits": f"float[n,{WIDTH}] y", "finish": "Identity(sum)"}, "named 'logits'"),
        ({"present": "output_0"}, "no output that continues it"),
        ({"tokens": "int64[?,?] input_ids", "cache": "?,2,9,8"}, "its length is fixed"),
    ],
)
def test_what_is_not_certain_is_refused(form, cause):
    assert cause in refusal(decoder(**form))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_present_of_only_the_new_tokens_is_not_timed(engine):
    form = {"kept": "new", "more": POSITIONS, "rows": "rows = Gather(table, position_ids)"}
    arguments = ["-b", engine, "--prompt-tokens", 2, "--new-tokens", 2, "--runs", 1, "--no-check"]
    assert "shape" in (said := refusal(decoder(**form), *arguments, status=3)) or "due" in said


FROM_MASK = "sums = CumSum(attention_mask, one) from = Unsqueeze(held, at0)"
BOUNDS = "from = Unsqueeze(held, at0) to = Unsqueeze(total, at0)"
LOOKUPS = {
    "range": (None, BY_SHAPE, 64),
    "offset": (POSITIONS, "i = Add(position_ids, two) rows = Gather(table, i)", 62),
    "set_back": (POSITIONS, "i = Sub(position_ids, two) rows = Gather(table, i)", 66),
    "doubled": (POSITIONS, "i = Mul(position_ids, two) rows = Gather(table, i)", 32),
    "second_axis": (POSITIONS, "rows = Gather<axis = 1>(batched, position_ids)", 64),
    "mask": (MASK, f"{FROM_MASK} i = Slice(sums, from, end, at1) rows = Gather(table, i)", 63),
    "slice": (None, f"{BOUNDS} rows = Slice(batched, from, to, at1)", 64),
    "clamped": (POSITIONS, "i = Min(position_ids, top) rows = Gather(table, i)", None),
    "wrapped": (POSITIONS, "i = Mod(position_ids, top) rows = Gather(table, i)", None),
    "by_token": (POSITIONS, "i = Sub(position_ids, input_ids) rows = Gather(table, i)", None),
}


@pytest.mark.parametrize("name", LOOKUPS)
def test_a_table_of_positions_limits_the_context(name):
    more, rows, limit = LOOKUPS[name]
    path = decoder(more=more, rows=rows)
    if limit is None:
        (result,) = generate(path, "-b", "openvino", "--depth", 70, "--no-check")
        assert "context_limit" not in result["generation"]
        return
    openvino.save_model(openvino.Core().read_model(path), "model.xml", compress_to_fp16=False)
    for each in (path, "model.xml"):
        assert f"which is {limit}" in refusal(each, "-b", "openvino", "--context", 5000)


def test_a_table_in_a_branch_limits_nothing():
    branch = "g () => (float[b,n,16] {0}) {{ {0} = Gather(table, {1}) }}"
    rows = f"""is_short = Less(total, top) wrapped = Mod(position_ids, top)
        rows = If<then_branch = {branch.format("near", "position_ids")},
                  else_branch = {branch.format("far", "wrapped")}>(is_short)"""
    (result,) = generate(decoder(more=POSITIONS, rows=rows), "--depth", 70, "--no-check")
    assert "context_limit" not in result["generation"]


def test_learned_positions_are_weights():
    weights = sum(each.size for each in (EMBEDDING, TABLE, KEY, HEAD))
    path = decoder(more=POSITIONS, rows="rows = Gather(table, position_ids)")
    assert tallies(facts(path)) == {"f32": (weights, 4 * weights)}
