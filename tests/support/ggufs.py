"""GGUF files with chosen keys and shapes, written by the format's own package."""

from pathlib import Path

import gguf
import numpy as np


def write(path, shapes, keys=(), kind="F32", architecture="llama", **options):
    """The weights are random, and matrices are of type `kind`. `options` are GGUFWriter's."""
    writer = gguf.GGUFWriter(path, architecture, **options)
    for key, value in dict(keys).items():
        if isinstance(value, list):
            writer.add_array(key, value)
        else:
            add = {bool: writer.add_bool, int: writer.add_uint32, float: writer.add_float32}
            add.get(type(value), writer.add_string)(key, value)
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        weights = random.standard_normal(shape, np.float32) / shape[-1] ** 0.5
        stored = gguf.GGMLQuantizationType[kind if len(shape) > 1 else "F32"]
        data = gguf.quantize(weights, stored) if len(shape) > 1 else 1 + weights
        writer.add_tensor(name, data, raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return Path(path)
