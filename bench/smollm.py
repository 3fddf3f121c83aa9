"""SmolLM2-135M, from its makers' weights."""

import json
from pathlib import Path

import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

from examples.language.llama import Layer, Llama

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
LAYER_PARTS = {
    "attention_norm": "input_layernorm",
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "output": "self_attn.o_proj",
    "feed_norm": "post_attention_layernorm",
    "gate": "mlp.gate_proj",
    "up": "mlp.up_proj",
    "down": "mlp.down_proj",
}


def load() -> Llama:
    wanted = ["config.json", "tokenizer.json", "model.safetensors"]
    folder = Path(snapshot_download(REPOSITORY, allow_patterns=wanted))
    config = json.loads((folder / "config.json").read_bytes())
    weights = {
        name.removeprefix("model.").removesuffix(".weight"): values.astype(np.float32)
        for name, values in load_file(folder / "model.safetensors").items()
    }
    return Llama(
        embedding=weights["embed_tokens"],
        layers=[
            Layer(**{ours: weights[f"layers.{index}.{its}"] for ours, its in LAYER_PARTS.items()})
            for index in range(config["num_hidden_layers"])
        ],
        final_norm=weights["norm"],
        head=weights["embed_tokens"],
        heads=config["num_attention_heads"],
        context=config["max_position_embeddings"],
        tokenizer=json.loads((folder / "tokenizer.json").read_bytes()),
        start_token=config["bos_token_id"],
        end_token=config["eos_token_id"],
        adds_start_token=False,
        rotation_base=config["rope_theta"],
        epsilon=config["rms_norm_eps"],
    )
