"""Reading GGUF files, as `inspect` shows it. No engine is loaded."""

import struct
from pathlib import Path

import gguf
import numpy as np
import pytest

from examples.language import as_gguf, llama
from tests.support import ggufs
from tests.support.product import nnlap, refusal

EMBEDDING = {"token_embd.weight": (8, 32)}
ARRAY, BYTE = gguf.GGUFValueType.ARRAY, gguf.GGUFValueType.UINT8


def inspected(path):
    return nnlap("inspect", path, "--json", "-").document["model"]


def complaint(path):
    outcome = nnlap("inspect", path, status=2)
    assert outcome.stdout == ""
    return outcome.stderr


def string(text):
    return struct.pack("<Q", len(text)) + text.encode()


def tensor(name, sizes, kind=0, offset=0):
    return string(name) + struct.pack(f"<I{len(sizes)}qIQ", len(sizes), *sizes, kind, offset)


def by_hand(tensors=(), keys=(), version=3, counts=None, data=256):
    header = b"GGUF" + struct.pack("<IQQ", version, *(counts or (len(tensors), len(keys))))
    header += b"".join([*keys, *tensors])
    Path("model.gguf").write_bytes(header + bytes(-len(header) % 32 + data))
    return "model.gguf"


def test_inspect_tells_what_a_decoder_is():
    model = llama.seeded()
    path = as_gguf.write(model, Path("model.gguf"), "Q4_0")
    stored = {each.name: int(each.n_bytes) for each in gguf.GGUFReader(path).tensors}
    assert inspected(path)["decoder"] == {
        "architecture": "llama",
        "vocabulary": model.vocabulary,
        "context_limit": model.context,
        "has_tokenizer": True,
        "weight_bytes_per_token": sum(stored.values()) - stored["token_embd.weight"],
        "cache_bytes_per_token": len(model.layers) * 2 * model.cache_heads * model.head_size * 2,
    }
    shown = nnlap("inspect", path).stdout
    assert all(part in shown for part in ("llama", "512 tokens", "288 tokens", "Q4_0", "4.50"))
    assert "nnlap generate" in refusal(path)


def test_the_types_are_the_tensors_own_and_not_the_files_label():
    writer = gguf.GGUFWriter("model.gguf", "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_K_M)
    # Python's package has Q8_1 with the wider scales that ggml has given up.
    sizes = {kind: size for kind, size in gguf.GGML_QUANT_SIZES.items() if kind.name != "Q8_1"}
    for kind, (weights, size) in sizes.items():
        data = np.zeros((3, 256 // weights * size), "u1")
        writer.add_tensor(kind.name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    assert {
        row["type"]: (row["parameters"], row["bytes"]) for row in inspected("model.gguf")["weights"]
    } == {kind.name: (768, 768 // weights * size) for kind, (weights, size) in sizes.items()}


def test_a_type_that_is_newer_than_nnlap_is_named_by_its_number():
    path = by_hand([tensor("new", [256], kind=99), tensor("old", [32], offset=128)])
    new, old = inspected(path)["weights"]
    assert (new["type"], new["bytes"], old["type"]) == ("unknown type 99", 128, "F32")


@pytest.mark.parametrize(
    ("shapes", "keys", "rows_read"),
    [
        ({}, {}, 8),
        ({"output.weight": (8, 32), "position_embd.weight": (64, 32)}, {}, 8),
        (
            {"blk.0.ffn_up_exps.weight": (6, 10, 32), "blk.0.ffn_up_shexp.weight": (5, 32)},
            {"llama.expert_count": 6, "llama.expert_used_count": 2},
            8 + 2 * 10 + 5,
        ),
        (
            {"blk.0.ffn_up.weight": (3, 32), "blk.1.ffn_up.weight": (50, 32)},
            {"llama.block_count": 2, "llama.nextn_predict_layers": 1},
            8 + 3,
        ),
    ],
    ids=["tied", "looked up", "experts", "drafting"],
)
def test_a_token_reads_only_the_weights_that_it_needs(shapes, keys, rows_read):
    path = ggufs.write("model.gguf", EMBEDDING | shapes, keys)
    assert inspected(path)["decoder"]["weight_bytes_per_token"] == rows_read * 32 * 4


@pytest.mark.parametrize(
    ("keys", "values"),
    [
        ({}, 2 * 4 * 16),
        ({"attention.head_count_kv": [1, 2], "attention.key_length": 24}, 3 * (24 + 8)),
        ({"attention.sliding_window": 16}, None),
        ({"ssm.state_size": 16}, None),
    ],
)
def test_the_caches_size_is_told_only_where_it_grows_evenly(keys, values):
    keys = {"block_count": 2, "embedding_length": 32, "attention.head_count": 4} | keys
    path = ggufs.write("model.gguf", EMBEDDING, {f"llama.{key}": keys[key] for key in keys})
    assert inspected(path)["decoder"].get("cache_bytes_per_token") == (values and 2 * values)


@pytest.mark.parametrize(
    ("architecture", "shapes", "keys", "words"),
    [
        ("bert", EMBEDDING, {"bert.attention.causal": False}, "an encoder"),
        ("qwen3", EMBEDDING, {"qwen3.pooling_type": 3}, "an embedding"),
        ("t5", EMBEDDING | {"enc.output_norm.weight": (32,)}, {}, "an encoder"),
        ("clip", {"v.patch_embd.weight": (8, 32)}, {}, "a projector"),
        ("llama", {"blk.0.attn_q.weight.lora_a": (8, 32)}, {"general.type": "adapter"}, "LoRA"),
        ("llama", {}, {"tokenizer.ggml.tokens": ["a"]}, "a vocabulary alone"),
    ],
)
def test_what_is_no_decoder_is_inspected_but_not_timed(architecture, shapes, keys, words):
    path = ggufs.write("model.gguf", shapes, keys, architecture=architecture)
    model = inspected(path)
    assert "decoder" not in model
    assert words in model["why_no_decoder"]
    assert sum(row["tensors"] for row in model.get("weights", [])) == len(shapes)
    outcome = nnlap("generate", path, status=2)
    assert (outcome.stdout, words in outcome.stderr) == ("", True)


def test_a_truncated_file_is_refused_wherever_it_ends():
    whole = as_gguf.write(llama.seeded(), Path("whole.gguf"), "Q8_0").read_bytes()
    for size in (5, 20, 100, 3000, len(whole) // 2, len(whole) - 1):
        Path("model.gguf").write_bytes(whole[:size])
        assert "truncated" in complaint("model.gguf")
    outcome = nnlap("generate", "model.gguf", status=2)
    assert outcome.stdout == ""
    assert "ends before tensor 'blk.1.ffn_down.weight' does" in outcome.stderr


def test_version_2_is_read_and_big_endian_is_not():
    assert inspected(by_hand([tensor("a", [8])], version=2))["weights"][0]["bytes"] == 32
    assert "version 1 of GGUF" in complaint(by_hand(version=1))
    assert "version 4 of GGUF" in complaint(by_hand(version=4))
    assert "big-endian" in complaint(
        ggufs.write("model.gguf", EMBEDDING, endianess=gguf.GGUFEndian.BIG)
    )


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"tensors": [tensor("a", [16]), tensor("b", [8], offset=32)]}, "'a' and 'b' overlap"),
        ({"tensors": [tensor("a", [8]), tensor("a", [8], offset=32)]}, "tensor 'a' twice"),
        ({"tensors": [tensor("a", [8], offset=4)]}, "not aligned"),
        ({"tensors": [tensor("a", [8], offset=2**64 - 32)]}, "truncated"),
        ({"tensors": [tensor("a", [2**32, 2**32])]}, "impossible shape"),
        ({"tensors": [tensor("a", [2**62])]}, "truncated"),
        ({"tensors": [tensor("a", [-1])]}, "impossible shape"),
        ({"tensors": [tensor("a", [1] * 5)]}, "5 dimensions"),
        ({"tensors": [tensor("a", [20], kind=2)]}, "do not fill blocks of Q4_0"),
        ({"keys": [string("k") + struct.pack("<IB", BYTE, 0)] * 2}, "key 'k' twice"),
        ({"keys": [string("k") + struct.pack("<I", 13)]}, "a value of type 13"),
        ({"keys": [string("k") + struct.pack("<IIQ", ARRAY, 10, 2**61)]}, "truncated"),
        ({"keys": [string("general.alignment") + struct.pack("<IB", BYTE, 0)]}, "alignment is 0"),
        ({"counts": (10**6 + 1, 0)}, "limit of 1000000 tensors"),
        ({"counts": (0, 10_001)}, "limit of 10000 keys"),
        (
            {"keys": [string("k") + struct.pack("<I", ARRAY) + struct.pack("<IQ", ARRAY, 1) * 101]},
            "limit of 100 levels",
        ),
    ],
)
def test_a_damaged_or_excessive_file_is_refused(parts, words):
    assert words in complaint(by_hand(**parts))


def test_a_header_past_the_limit_is_refused_unread():
    path = by_hand(keys=[string("k") + struct.pack("<IIQ", ARRAY, BYTE, 256_000_001)])
    with Path(path).open("r+b") as file:
        file.truncate(300_000_000)
    assert "limit of 256000000 bytes" in complaint(path)


def test_what_inspect_writes_is_not_taken_for_a_model():
    path = ggufs.write("m.gguf", EMBEDDING)
    for _ in range(2):
        nnlap("inspect", path, "--json", "out.json")
    assert '"decoder"' in Path("out.json").read_text()


def test_a_split_model_is_read_whole():
    shapes = EMBEDDING | {f"blk.{i}.ffn_up.weight": (4, 32) for i in range(4)}
    ggufs.write("m.gguf", shapes, split_max_tensors=2)
    first, second, third = parts = sorted(Path().glob("m-*.gguf"))
    model = inspected(first)
    assert model["bytes"] == sum(part.stat().st_size for part in parts)
    assert {row["type"]: row["tensors"] for row in model["weights"]} == {"F32": 5}

    assert "name the first, which ends in -00001-of-00003.gguf" in complaint(second)
    Path("renamed.gguf").write_bytes(first.read_bytes())
    assert "its name does not end in" in complaint("renamed.gguf")
    third.write_bytes(third.read_bytes()[:-1])
    assert f"its part {third}: the file is truncated" in complaint(first)
    third.write_bytes(second.read_bytes())
    assert "it is not part 3" in complaint(first)
    third.unlink()
    assert third.name in complaint(first)
