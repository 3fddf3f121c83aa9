"""Writes a Llama as a GGUF file, with its tokenizer."""

from pathlib import Path

import gguf
import numpy as np

from examples.language.llama import Llama
from examples.layers import Floats


def _with_neighbours_paired(weights: Floats, head_size: int) -> Floats:
    """llama.cpp rotates neighbours, and not the two halves of a head."""
    halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _tensors(model: Llama) -> dict[str, Floats]:
    tensors = {"token_embd": model.embedding, "output_norm": model.final_norm}
    if model.head is not model.embedding:
        tensors["output"] = model.head
    for index, layer in enumerate(model.layers):
        named = {
            "attn_norm": layer.attention_norm,
            "attn_q": _with_neighbours_paired(layer.query, model.head_size),
            "attn_k": _with_neighbours_paired(layer.key, model.head_size),
            "attn_v": layer.value,
            "attn_output": layer.output,
            "ffn_norm": layer.feed_norm,
            "ffn_gate": layer.gate,
            "ffn_up": layer.up,
            "ffn_down": layer.down,
        }
        tensors |= {f"blk.{index}.{name}": weights for name, weights in named.items()}
    return tensors


def _add_tokenizer(writer: gguf.GGUFWriter, model: Llama) -> None:
    ids = model.tokenizer["model"]["vocab"]
    special = {token["content"] for token in model.tokenizer["added_tokens"]}
    names = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(names)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if name in special else gguf.TokenType.NORMAL for name in names]
    )
    writer.add_token_merges(model.tokenizer["model"]["merges"])
    writer.add_bos_token_id(model.start_token)
    writer.add_eos_token_id(model.end_token)
    writer.add_add_bos_token(model.adds_start_token)


def write(model: Llama, path: Path, matrix_type: str = "F32") -> Path:
    """`matrix_type` is one of ggml's, such as F16, Q8_0 or Q4_0. Vectors stay in F32."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(
        gguf.LlamaFileType["ALL_F32" if matrix_type == "F32" else f"MOSTLY_{matrix_type}"]
    )
    writer.add_context_length(model.context)
    writer.add_embedding_length(model.width)
    writer.add_block_count(len(model.layers))
    writer.add_feed_forward_length(len(model.layers[0].up))
    writer.add_head_count(model.heads)
    writer.add_head_count_kv(model.cache_heads)
    writer.add_rope_dimension_count(model.head_size)
    writer.add_rope_freq_base(model.rotation_base)
    writer.add_layer_norm_rms_eps(model.epsilon)
    _add_tokenizer(writer, model)
    for name, weights in _tensors(model).items():
        kind = gguf.GGMLQuantizationType[matrix_type if weights.ndim == 2 else "F32"]
        data = gguf.quantize(np.ascontiguousarray(weights), kind)
        writer.add_tensor(f"{name}.weight", data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
