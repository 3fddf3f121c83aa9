"""Writes a Llama as a folder for ONNX Runtime GenAI."""

import json
from pathlib import Path
from typing import Any

import onnx

from examples.language import as_onnx
from examples.language.llama import Llama

MODEL = "model.onnx"


def _config(model: Llama, style: type[as_onnx.PlainGraph]) -> dict[str, Any]:
    def cache_names(prefix: str, port: str) -> dict[str, str]:
        return {f"{prefix}_{part}_names": f"{port}.%d.{part}" for part in as_onnx.CACHE_PARTS}

    inputs = {name: name for name in style.token_inputs}
    decoder = {
        "filename": MODEL,
        "session_options": {"provider_options": []},
        "inputs": inputs | cache_names("past", "past_key_values"),
        "outputs": {"logits": "logits"} | cache_names("present", "present"),
        "num_hidden_layers": len(model.layers),
        "hidden_size": model.width,
        "head_size": model.head_size,
        "num_attention_heads": model.heads,
        "num_key_value_heads": model.cache_heads,
    }
    return {
        "model": {
            "type": "llama",
            "vocab_size": model.vocabulary,
            "context_length": model.context,
            "bos_token_id": model.start_token,
            "eos_token_id": model.end_token,
            "pad_token_id": model.end_token,
            "decoder": decoder,
        },
        "search": {
            "max_length": model.context,
            "past_present_share_buffer": issubclass(style, as_onnx.GroupedGraph),
        },
    }


def _tokenizer_config(model: Llama) -> dict[str, Any]:
    names = {token["id"]: token["content"] for token in model.tokenizer["added_tokens"]}
    return {
        "tokenizer_class": "GPT2Tokenizer",
        "bos_token": names[model.start_token],
        "eos_token": names[model.end_token],
        "unk_token": names[min(names)],
        "add_bos_token": model.adds_start_token,
    }


def write(
    model: Llama,
    folder: Path,
    bits: int | None = None,
    style: type[as_onnx.PlainGraph] = as_onnx.GroupedGraph,
) -> Path:
    """With 4 or 8 `bits`, all matrices but the embedding are quantised. The weights go into a file
    of their own, as GenAI's builder leaves them."""
    path = as_onnx.write(model, folder / MODEL, style, bits)
    weights = folder / f"{MODEL}.data"
    weights.unlink(missing_ok=True)  # ONNX would add to it.
    onnx.save(onnx.load(path), path, save_as_external_data=True, location=weights.name)
    (folder / "tokenizer_config.json").write_text(json.dumps(_tokenizer_config(model), indent=2))
    (folder / "genai_config.json").write_text(json.dumps(_config(model, style), indent=2))
    return folder
