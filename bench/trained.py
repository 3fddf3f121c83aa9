"""The published models with trained weights, and how engines' Python interfaces run them."""

import functools
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bench.harness import PROGRAMS, ROOT, output_of

SHARED = ROOT.parent / "shared"

Arrays = list[NDArray[Any]]


@dataclass(frozen=True)
class Trained:
    file: str
    flags: tuple[str, ...] = ()  # For the shapes that the file leaves free.

    @property
    def path(self) -> Path:
        return SHARED / "models" / self.file

    @property
    def is_onnx(self) -> bool:
        return self.file.endswith(".onnx")


# Those that their home engine runs.
MODELS = [
    *(
        Trained(f"tflite/{name}.tflite")
        for name in """face_detection_short_range_fp16 hand_landmark_fp16 micro_speech_int8
        mlperf_tiny_ad_float mlperf_tiny_ad_int8 mlperf_tiny_kws_float mlperf_tiny_kws_int8
        mlperf_tiny_resnet8_float mlperf_tiny_resnet8_int8 mlperf_tiny_vww_float
        mlperf_tiny_vww_int8 mobilenet_v1_025_float mobilenet_v2_int8 mobilenet_v2_uint8
        movie_review_text selfie_segmentation_fp16 ssd_mobilenet_v1_uint8""".split()  # noqa: SIM905
    ),
    Trained("more/tflite/dtln_1_dynamic_range.tflite"),
    Trained("more/tflite/edsr_f32b5_float.tflite", ("--shape", "1x64x64x3")),
    Trained("more/tflite/mosaic_segmenter_uint8.tflite"),
    Trained("more/tflite/movenet_lightning_int8.tflite"),
    Trained("more/tflite/pose_landmark_lite_fp16.tflite"),
    Trained("onnx/fastestdet.onnx"),
    Trained("onnx/mnist.onnx"),
    Trained("onnx/shufflenet_v2_int8.onnx"),
    Trained("onnx/silero_vad.onnx", ("--shape", "input=1x576", "--shape", "state=2x1x128")),
    Trained("onnx/super_resolution.onnx"),
    Trained("onnx/ultraface_rfb_320.onnx"),
    Trained("more/onnx/byte_bidi_lstm.onnx", ("--shape", "1x64")),
    Trained("more/onnx/ppocr_cls.onnx", ("--shape", "1x3x48x192")),
    Trained("more/onnx/squeezenet_fp16.onnx"),
    Trained("more/onnx/yunet_n_dynamic.onnx", ("--shape", "1x3x320x320")),
]


def in_litert(path: Path, resolver: str) -> Callable[[Arrays], Arrays]:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    def run(inputs: Arrays) -> Arrays:
        interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType[resolver])
        ports = interpreter.get_input_details()
        for port, array in zip(ports, inputs, strict=True):
            interpreter.resize_tensor_input(port["index"], array.shape)
        interpreter.allocate_tensors()
        for port, array in zip(ports, inputs, strict=True):
            interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]

    return run


def in_ort(path: Path, optimised: bool) -> Callable[[Arrays], Arrays]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    names = [port.name for port in session.get_inputs()]
    return lambda inputs: list(session.run(None, dict(zip(names, inputs, strict=True))))


def in_openvino(path: Path) -> Callable[[Arrays], Arrays]:
    import openvino

    compiled = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda inputs: list(compiled(inputs).values())


def in_iree(path: Path) -> Callable[[Arrays], Arrays]:
    """nnlap only compiles the module."""
    from iree import runtime

    with tempfile.TemporaryDirectory() as cache:
        command = [PROGRAMS / "nnlap", "run", path, "-b", "iree", "--no-check", "--runs", 1]
        output_of("env", f"NNLAP_CACHE={cache}", *command)
        (file,) = Path(cache).glob("*.vmfb")
        module = runtime.load_vm_flatbuffer(file.read_bytes(), driver="local-sync")
    function = module[next(name for name in module.vm_module.function_names if "$" not in name)]

    def run(inputs: Arrays) -> Arrays:
        outputs = function(*inputs)
        return [a.to_host() for a in (outputs if isinstance(outputs, tuple) else [outputs])]

    return run


def in_python(path: Path, backend: str) -> Callable[[Arrays], Arrays]:
    """`backend` is as nnlap names it. An empty one stands for the model's home."""
    backend = backend or ("ort:cpu" if path.suffix == ".onnx" else "litert:xnnpack")
    if backend.startswith("ort"):
        return in_ort(path, optimised="optimization=none" not in backend)
    if backend.startswith("openvino"):
        return in_openvino(path)
    if backend.startswith("iree"):
        return in_iree(path)
    resolvers = {
        "litert:xnnpack": "AUTO",
        "litert:builtin": "BUILTIN_WITHOUT_DEFAULT_DELEGATES",
        "litert:reference": "BUILTIN_REF",
    }
    return in_litert(path, resolvers[backend.split(",")[0]])


@functools.cache
def photographs() -> list[Image.Image]:
    folders = sorted((SHARED / "data/cifar10").iterdir())
    return [Image.open(min(folder.iterdir())).convert("RGB") for folder in folders]


def as_photograph(like: NDArray[Any], photograph: Image.Image) -> NDArray[Any]:
    """Over the range of `like`, which is returned as it is unless it has the shape of a picture."""
    if like.ndim != 4:
        return like
    planar = like.shape[1] in (1, 3)
    height, width, channels = np.moveaxis(like, 1, 3).shape[1:] if planar else like.shape[1:]
    if channels > 3:
        return like
    pixels = np.asarray(photograph.resize((width, height)), np.float64)[None, ..., :channels] / 255
    low, high = float(like.min()), float(like.max())
    scaled = (low + (high - low) * pixels).astype(like.dtype)
    return np.ascontiguousarray(np.moveaxis(scaled, 3, 1) if planar else scaled)


def with_photographs(samples: Sequence[Arrays]) -> list[Arrays]:
    """Inputs that owe nothing to nnlap's probes."""
    pictures = [[as_photograph(array, photo) for array in samples[0]] for photo in photographs()]
    return [*samples, *pictures]


def relative_error(actual: Arrays, reference: Arrays) -> float:
    """The largest of any output."""
    errors = [0.0]
    for ours, theirs in zip(actual, reference, strict=True):
        if ours.size != theirs.size:
            return float("inf")
        a, b = (array.astype(np.float64).ravel() for array in (ours, theirs))
        error = float(np.linalg.norm(a - b) / max(float(np.linalg.norm(b)), 1e-6))
        errors.append(error if np.isfinite(error) else float("inf"))
    return max(errors)
