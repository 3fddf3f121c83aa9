"""The .tflite and .onnx models of ../shared/models, and whether their own engines run them."""

from pathlib import Path

import onnxruntime
from ai_edge_litert.interpreter import Interpreter

from tests.support.product import SHARED_MODELS

MODELS = sorted(
    model for kind in ("tflite", "onnx") for model in SHARED_MODELS.glob(f"**/{kind}/*.{kind}")
)
SHAPES = {
    "edsr_f32b5_float.tflite": "1x24x24x3",
    "ppocr_cls.onnx": "1x3x48x192",
    "silero_vad.onnx": "1x576",
    "yunet_n_dynamic.onnx": "1x3x96x128",
}


def with_shape(model: Path) -> list[object]:
    """A command's arguments for the model, with its first input's shape where it needs one."""
    return [model, "--shape", f"0={SHAPES[model.name]}"] if model.name in SHAPES else [model]


def loads_in_python(model: Path) -> bool:
    try:
        if model.suffix == ".onnx":
            quiet = onnxruntime.SessionOptions()
            quiet.log_severity_level = 3
            onnxruntime.InferenceSession(model, quiet)
        else:
            Interpreter(str(model)).allocate_tensors()
    except (RuntimeError, ValueError):
        return False
    return True
