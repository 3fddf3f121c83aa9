"""The float models that `nnlap tune` is measured on, and their samples."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from bench.trained import SHARED

CIFAR = SHARED / "data/cifar10"
SIGNED = "--image-mean 127.5 --image-scale 1/127.5"
UNSCALED = "--image-scale 1"


@dataclass(frozen=True)
class Case:
    name: str
    file: str  # Under the published models; empty for the sentence encoder.
    flags: str = ""  # Its preprocessing and any free shape. Pixels run from 0 to 1 by default.
    counts: tuple[int, int] = (12, 12)  # From each class: to tune with, and held out.
    has_labels: bool = False

    @property
    def path(self) -> Path:
        if self.file:
            return SHARED / "models" / self.file
        return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))

    @property
    def budget(self) -> list[str]:
        labelled = ["--labels", "folders", "--max-drop", "0.01"]
        return labelled if self.has_labels else ["--min-cosine", "0.99"]

    def split_samples(self, seen: Path, unseen: Path) -> None:
        folders = sorted(CIFAR.iterdir()) if self.file else [SHARED / "data/sentences"]
        first, second = self.counts
        for folder in folders:
            files = sorted(folder.iterdir())
            for target, part in ((seen, files[:first]), (unseen, files[first : first + second])):
                home = target / folder.name if self.has_labels else target
                home.mkdir(parents=True, exist_ok=True)
                for file in part:
                    shutil.copyfile(file, home / f"{folder.name}_{file.name}")


CASES = [
    Case("resnet8", "tflite/mlperf_tiny_resnet8_float.tflite", UNSCALED, (40, 20), has_labels=True),
    Case("vww", "tflite/mlperf_tiny_vww_float.tflite"),
    Case("mobilenet", "tflite/mobilenet_v1_025_float.tflite", SIGNED),
    Case("blazeface", "tflite/face_detection_short_range_fp16.tflite", SIGNED),
    Case("hand", "tflite/hand_landmark_fp16.tflite"),
    Case("edsr", "more/tflite/edsr_f32b5_float.tflite", f"{UNSCALED} --shape 1x64x64x3"),
    Case("ultraface", "onnx/ultraface_rfb_320.onnx", "--image-mean 127 --image-scale 1/128"),
    Case("super-resolution", "onnx/super_resolution.onnx", "--shape 1x1x224x224", (4, 4)),
    Case("fastestdet", "onnx/fastestdet.onnx", "--image-bgr"),
    Case("yunet", "more/onnx/yunet_n_dynamic.onnx", f"{UNSCALED} --image-bgr --shape 1x3x320x320"),
    Case("ppocr", "more/onnx/ppocr_cls.onnx", f"{SIGNED} --image-bgr --shape 1x3x48x192"),
    Case("minilm", "", counts=(13, 3)),
]
