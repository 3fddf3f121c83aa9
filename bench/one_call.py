"""The makers' one-call recipes, with their defaults: python -m bench.one_call MODEL SAMPLES FOLDER.

SAMPLES is a folder of .npz files, each with the inputs in order. A failed recipe writes no file.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Samples = list[list[Any]]
Recipes = dict[str, Callable[[Path], object]]


def for_onnx(source: Path, samples: Samples, folder: Path) -> Recipes:
    """They get the preparation that their manuals ask for."""
    import nncf
    import onnx
    import onnx.version_converter
    from onnxruntime import quantization
    from onnxruntime.transformers.float16 import convert_float_to_float16

    model = onnx.load(source)
    weights = {tensor.name for tensor in model.graph.initializer}
    names = [port.name for port in model.graph.input if port.name not in weights]
    feeds = [dict(zip(names, sample, strict=True)) for sample in samples]
    if max(opset.version for opset in model.opset_import if not opset.domain) < 13:
        model = onnx.version_converter.convert_version(model, 13)
    raised, prepared = folder / "raised", folder / "prepared"
    onnx.save(model, raised, format="protobuf")
    quantization.quant_pre_process(raised, prepared, skip_symbolic_shape=True)

    class Reader:
        def __init__(self) -> None:
            self.rest = iter(feeds)

        def get_next(self) -> dict[str, Any] | None:
            return next(self.rest, None)

    def loaded() -> Any:
        return onnx.load(prepared, format="protobuf")

    return {
        "ort-static": lambda path: quantization.quantize_static(loaded(), path, Reader()),
        "ort-dynamic": lambda path: quantization.quantize_dynamic(loaded(), path),
        "ort-f16": lambda path: onnx.save(
            convert_float_to_float16(loaded(), keep_io_types=True), path
        ),
        "nncf": lambda path: onnx.save(nncf.quantize(loaded(), nncf.Dataset(feeds)), path),
    }


def for_tflite(source: Path, samples: Samples, _: Path) -> Recipes:
    """A model with no signature gets one, without which it cannot be calibrated."""
    from ai_edge_litert import schema_py_generated as schema
    from ai_edge_litert.tools import flatbuffer_utils
    from ai_edge_quantizer import Quantizer, recipe

    model = flatbuffer_utils.read_model_from_bytearray(bytearray(source.read_bytes()))
    graph = model.subgraphs[0]
    for code in model.operatorCodes:  # The tool misreads the operators of old files.
        code.builtinCode = max(code.builtinCode, code.deprecatedBuiltinCode)

    def ports(indices: list[int]) -> list[Any]:
        return [schema.TensorMapT(graph.tensors[index].name, index) for index in indices]

    if not model.signatureDefs:
        model.signatureDefs = [
            schema.SignatureDefT(ports(graph.inputs), ports(graph.outputs), b"main", 0)
        ]
    signature = model.signatureDefs[0]
    names = {port.tensorIndex: port.name.decode() for port in signature.inputs}
    feeds = [{names[i]: a for i, a in zip(graph.inputs, sample, strict=True)} for sample in samples]
    contents = flatbuffer_utils.convert_object_to_bytearray(model)

    def quantize(steps: Any, path: Path) -> None:
        quantizer = Quantizer(bytearray(contents), steps)
        ranges = quantizer.calibrate({signature.signatureKey.decode(): feeds}, num_threads=1)
        quantizer.quantize(ranges, enable_progress_report=False).export_model(str(path))

    return {
        "aeq-static": lambda path: quantize(recipe.static_wi8_ai8(), path),
        "aeq-dynamic": lambda path: quantize(recipe.dynamic_wi8_afp32(), path),
    }


def main(source: Path, samples: Path, folder: Path) -> None:
    os.environ["NNCF_CI"] = "1"  # Turns its telemetry off.
    os.chdir(folder)  # The tools leave files in the working folder.
    arrays = [list(np.load(file).values()) for file in sorted(samples.glob("*.npz"))]
    recipes = (for_onnx if source.suffix == ".onnx" else for_tflite)(source, arrays, folder)
    for name, make in recipes.items():
        try:
            make(folder / f"{name}{source.suffix}")
        except Exception as error:
            print(f"{name} failed: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(*(Path(word).absolute() for word in sys.argv[1:]))
