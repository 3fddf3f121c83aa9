"""A tokenizer with a token for each byte, a few for pairs of letters, and two special ones."""

from typing import Any

SPECIAL = ["<|start|>", "<|end|>"]
START, END = range(len(SPECIAL))
PAIRS = "th in er an re on at en nd ti es or te of ed is it al ar st to nt ng se ha as ou io le ve"
VOCABULARY = len(SPECIAL) + 256 + len(PAIRS.split())


def byte_names() -> list[str]:
    """Byte-level tokenizers name a byte that does not print by a letter from U+0100 on."""
    stand_ins = iter(range(0x100, 0x200))
    prints = [chr(byte).isprintable() and chr(byte) != " " for byte in range(256)]
    return [chr(byte if prints[byte] else next(stand_ins)) for byte in range(256)]


def tokenizer() -> dict[str, Any]:
    names = [*SPECIAL, *byte_names(), *PAIRS.split()]
    bytewise = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
        "use_regex": True,
    }
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": index, "content": name, "special": True, **flags}
            for index, name in enumerate(SPECIAL)
        ],
        "normalizer": None,
        "pre_tokenizer": bytewise,
        "post_processor": None,
        "decoder": bytewise,
        "model": {
            "type": "BPE",
            "vocab": {name: index for index, name in enumerate(names)},
            "merges": [" ".join(pair) for pair in PAIRS.split()],
        },
    }
