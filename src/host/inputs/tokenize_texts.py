"""Turns texts into token ids and back, for tokenizer.cc.

Arguments: tokenizer.json, a file of UTF-8 texts that each end in a NUL, the file to write, and
the most tokens of a text, or 0 for the limit that the tokenizer's files state.

What it writes is native 32-bit integers: that limit, the id and the type of padding, and whether
padding goes first; then for each text its length, whether it was cut, the microseconds that it
took, its ids and their types.

With `decode` as the last argument, it reads such integers as ids, and writes their text.
"""

import json
import sys
import time
from array import array
from pathlib import Path
from typing import Any

from tokenizers import CompiledTokenizer, Padding, Tokenizer, Truncation

# Transformers writes 1e30 where there is no limit.
NO_LIMIT = 2**31 - 1


def settings_in(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def stated_limit(tokenizer: Tokenizer, settings: dict[str, Any]) -> int:
    keys = ("model_max_length", "max_position_embeddings", "n_positions")
    limits = [settings.get(key) for key in keys]
    limits.append(tokenizer.truncation and tokenizer.truncation.max_length)
    return min([NO_LIMIT, *(limit for limit in limits if isinstance(limit, int) and limit > 0)])


def padding_of(
    tokenizer: Tokenizer, compiled: CompiledTokenizer, settings: dict[str, Any]
) -> Padding:
    if tokenizer.padding:
        return tokenizer.padding
    stated = settings.get("pad_token")
    names = (stated.get("content") if isinstance(stated, dict) else stated, "[PAD]", "<pad>")
    ids = (compiled.token_to_id(name) for name in names if name)
    return Padding(
        direction="left" if settings.get("padding_side") == "left" else "right",
        pad_id=next((found for found in ids if found is not None), 0),
    )


def encode_all(file: Path, texts: Path, written: Path, most_tokens: int) -> None:
    tokenizer = Tokenizer.from_file(file)
    compiled = tokenizer.compile()
    settings = settings_in(file.with_name("config.json"))
    settings |= settings_in(file.with_name("tokenizer_config.json"))
    limit = most_tokens or stated_limit(tokenizer, settings)
    padding = padding_of(tokenizer, compiled, settings)
    side = tokenizer.truncation.direction if tokenizer.truncation else "right"
    with written.open("wb") as output:
        header = [limit, padding.pad_id, padding.pad_type_id, padding.direction == "left"]
        output.write(array("i", header))
        for text in texts.read_bytes().decode().split("\0")[:-1]:
            start = time.perf_counter_ns()
            tokens = compiled.encode(text, padding=None, truncation=None)
            took = (time.perf_counter_ns() - start) // 1000
            is_cut = len(tokens) > limit
            if is_cut:
                cut = Truncation(max_length=limit, direction=side)
                tokens = compiled.encode(text, padding=None, truncation=cut)
            output.write(array("i", [len(tokens), is_cut, took, *tokens.ids, *tokens.type_ids]))


def decode(file: Path, ids: Path, written: Path) -> None:
    compiled = Tokenizer.from_file(file).compile()
    text = compiled.decode(array("i", ids.read_bytes()).tolist(), skip_special_tokens=False)
    written.write_bytes(text.encode())


if __name__ == "__main__":
    files = Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])
    if sys.argv[4] == "decode":
        decode(*files)
    else:
        encode_all(*files, int(sys.argv[4]))
