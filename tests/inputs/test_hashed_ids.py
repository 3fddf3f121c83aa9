"""Ids that are hashed before a lookup vary as real ones do, so that the check sees the hash."""

from pathlib import Path

import numpy as np
import pytest

from tests.checking.test_agreement import check_of, compared, weights
from tests.planning.test_planning import plan
from tests.support import models
from tests.support.controlled import int32s, made, model_of

ROWS = 64
NUMBERS = {
    "table": weights(ROWS, 4),
    "rows": np.array(ROWS),
    "last": np.array(ROWS - 1),
    "prime": np.array(10_880_532_184_339),
    "modulus": np.array(2**31 - 1),
    "million": np.array(10**6),
    "primes": np.arange(20) * 2 + 1_000_003,
    "moduli": np.full(20, ROWS),
    "golden": np.array(0x9E3779B97F4A7C15, np.uint64),
    "top": np.array(58, np.uint64),
    "low": np.array(3, np.uint64),
}
HASHES = {
    "a remainder": "at = Mod(i, rows)",
    "of a product": "h = Mul(i, prime) at = Mod(h, rows)",
    "of a negative product": "p = Neg(prime) h = Mul(i, p) at = Mod(h, rows)",
    "twice": "h = Mul(i, prime) g = Add(h, two) f = Mod(g, modulus) at = Mod(f, rows)",
    "of a quotient": "h = Div(i, million) at = Mod(h, rows)",
    "by the table's size": "n = Shape<end = 1>(table) h = Mul(i, prime) at = Mod(h, n)",
    "for each feature": "h = Mul(i, primes) at = Mod(h, moduli)",
    "spelled out": "h = Mul(i, prime) q = Div(h, rows) m = Mul(q, rows) at = Sub(h, m)",
    "spelled out in floats": """r = Cast<to = 11>(i) n = Cast<to = 11>(rows) d = Div(r, n)
        f = Floor(d) q = Cast<to = 7>(f) m = Mul(rows, q) at = Sub(i, m)""",
    "the low bits": "h = Mul(i, prime) g = BitwiseXor(h, million) at = BitwiseAnd(last, g)",
    "the high bits": """u = Cast<to = 13>(i) h = Mul(u, golden)
        g = BitShift<direction = "RIGHT">(h, top) at = Cast<to = 7>(g)""",
    "shifted and mixed": """u = Cast<to = 13>(i) s = BitShift<direction = "RIGHT">(u, low)
        g = Cast<to = 7>(s) h = BitwiseXor(g, million) at = Mod(h, rows)""",
}


def hashing(inputs, body):
    used = {name: value for name, value in NUMBERS.items() if name in f"{body} table"}
    return model_of(inputs, f"{body} y = Gather(table, at)", **used)


def rows_read(model):
    """How many of the table's rows the first sample reads, and its inputs."""
    _, inputs = made(model, "--dump", "y.npy")
    return len(np.unique(np.load("y.npy").reshape(-1, 4), axis=0)), inputs


@pytest.mark.parametrize("way", HASHES)
def test_hashed_ids_reach_every_row(way):
    count, inputs = rows_read(hashing("int64[100,20] i", HASHES[way]))
    assert count == ROWS
    assert inputs["i"].min() >= 0
    assert 50_000 < inputs["i"].max() < 2**31


@pytest.mark.parametrize("cross", ["Add", "Sub", "BitwiseXor"])
def test_both_ids_of_a_crossed_feature_vary(cross):
    body = f"h = Mul(i, prime) g = {cross}(h, j) at = Mod(g, rows)"
    _, inputs = rows_read(hashing("int64[900] i, int64[900] j", body))
    assert min(len(set(ids)) for ids in inputs.values()) > 800


BOUNDED = {
    "a remainder that may pass the table": "at = Mod(i, million)",
    "bits that may pass the table": "at = BitwiseAnd(i, modulus)",
    "a lookup beside the hash": """h = Mul(i, prime) g = Mod(h, rows) other = Gather(table, g)
        at = Identity(i)""",
}


@pytest.mark.parametrize("way", BOUNDED)
def test_ids_stay_within_a_table_that_no_hash_guards(way):
    assert set(rows_read(hashing("int64[2000] i", BOUNDED[way]))[1]["i"]) == set(range(ROWS))


def test_features_with_a_part_of_the_table_each_are_hashed():
    model = model_of(
        "int64[100,32] i",
        "h = Mul(i, prime) g = Mod(h, two) at = Add(g, starts) y = Gather(table, at)",
        **{name: NUMBERS[name] for name in ("prime", "table")},
        starts=np.arange(0, ROWS, 2),
    )
    assert rows_read(model)[0] == ROWS


def test_a_hash_does_not_free_an_id_that_is_also_part_of_an_index():
    body = "parity = Mod(i, two) other = Gather(table, parity) at = Add(i, j)"
    assert rows_read(hashing("int64[900] i, int64[900] j", body))[1]["i"].max() < ROWS


@pytest.mark.parametrize("mix", ["MUL", "BITWISE_XOR", "RIGHT_SHIFT"])
def test_tflite_ids_are_hashed_too(mix):
    writer = models.TfliteWriter()
    ids, mixed, at = (writer.tensor([2000], np.int32, name) for name in ("i", "mixed", "at"))
    writer.operator(mix, [ids, int32s(writer, 5 if mix == "RIGHT_SHIFT" else 1009)], mixed)
    writer.operator("FLOOR_MOD", [mixed, int32s(writer, ROWS)], at)
    table, y = writer.constant(NUMBERS["table"]), writer.tensor([2000, 4])
    writer.end_graph([ids], [writer.operator("GATHER", [table, at], y, "GatherOptions")])
    assert rows_read(models.save(writer))[0] == ROWS


def ranker():
    """OpenVINO computes 64-bit integers in 32 bits, so its hash is wrong for every id but 0."""
    return models.onnx_model(
        """(int64[1,8] user) => (float[1,5] scores, int64[1,5] items) {
            h = Mul(user, prime) at = Mod(h, rows) found = Gather(table, at)
            sum = ReduceSum<keepdims = 0>(found, axis) all = MatMul(sum, w)
            scores, items = TopK(all, five) }""",
        **{name: NUMBERS[name] for name in ("prime", "rows", "table")},
        w=weights(4, 50),
        axis=np.array([1]),
        five=np.array([5]),
    )


def test_a_hash_that_overflows_differs_and_is_never_planned():
    backends = ["-b", "ort", "-b", "openvino"]
    assert [r["check"]["status"] for r in compared(ranker(), *backends)] == ["pass", "differs"]
    # A plan checks only what might win, and alone it does on any machine.
    document = plan(ranker(), "-b", "openvino", "-o", "plan.json", status=1)
    assert {result["check"]["status"] for result in document["results"]} == {"differs"}
    assert not Path("plan.json").exists()


CONSTANT = {
    "of unknown use": "r = Cast<to = 1>(i) s = Pow(r, power) y = Add(x, s)",
    "into a table of unknown size": """rows, a, b, c = Unique(x) found = Gather(rows, i)
        r = Cast<to = 1>(i) s = Mul(r, power) t = Add(s, found) y = Add(x, t)""",
}


@pytest.mark.parametrize("kind", CONSTANT)
def test_data_that_moves_does_not_vouch_for_an_integer_that_is_constant(kind):
    graph = f"(float[30] x, int64[30] i) => (float[30] y) {{ {CONSTANT[kind]} }}"
    right, same, wrong = (
        models.onnx_model(graph, f"{name}.onnx", power=np.float32(power))
        for name, power in [("right", 2), ("same", 2), ("wrong", 3)]
    )
    assert check_of(right, same)["status"] == "pass"
    assert check_of(right, wrong)["status"] == "differs"
