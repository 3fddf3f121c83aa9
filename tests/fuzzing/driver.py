"""Runs libFuzzer on one parser, from the seeds in a folder."""

import os
import subprocess

from tests.support.product import ROOT

FUZZER = ROOT / "build/sanitized/bin/nnlap-fuzzer"
PARSERS = [
    *("tflite", "circle", "onnx", "vmfb", "ort", "openvino_ir", "literal", "npy"),
    *("csv", "json_tensors", "image", "labels"),
    *("frame", "backend", "plan", "result", "manifest", "exec_time"),
    *("pte", "ptd", "gguf", "genai"),
]


def fuzz(parser, folder, *flags):
    """New inputs join the seeds, and one that finds a fault is saved beside them."""
    env = os.environ | {"PARSER": parser, "PACKAGE": str(folder / "package")}
    limits = ["-timeout=20", "-rss_limit_mb=2048", "-malloc_limit_mb=512"]
    command = [FUZZER, folder / parser, f"-artifact_prefix={folder}/{parser}-", *limits, *flags]
    return subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
