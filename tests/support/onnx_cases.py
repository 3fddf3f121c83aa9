"""ONNX's own operator cases, from Debian's libonnx-testdata."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from tests.support.product import nnlap

CASES = sorted(Path("/usr/share/libonnx-testdata/data/node").iterdir())
TOLERANCE = {"rtol": 1e-3, "atol": 1e-7}  # Those of ONNX's own runner.


def has_plain_tensors(case: Path) -> bool:
    graph = onnx.load(case / "model.onnx").graph
    return all(port.type.HasField("tensor_type") for port in [*graph.input, *graph.output])


def tensors(case: Path, side: str) -> list[np.ndarray]:
    files = sorted(case.glob(f"test_data_set_0/{side}_*.pb"), key=lambda f: (len(f.name), f.name))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


def passes_in_python(case: Path) -> bool:
    onnxruntime.set_default_logger_severity(4)
    try:
        session = onnxruntime.InferenceSession(case / "model.onnx")
        names = [port.name for port in session.get_inputs()]
        outputs = session.run(None, dict(zip(names, tensors(case, "input"), strict=True)))
        for actual, expected in zip(outputs, tensors(case, "output"), strict=True):
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(actual, expected, **TOLERANCE, strict=True)
            else:
                np.testing.assert_array_equal(actual, expected, strict=True)
    except Exception:  # ONNX Runtime has an exception class for each way of refusing a model.
        return False
    return True


def complaint_of_nnlap(case: Path) -> str:
    """Empty if it passes."""
    data = f"@{case}/test_data_set_0"
    inputs = ["--input", data] if tensors(case, "input") else []
    tolerance = [f"--{name}={value}" for name, value in TOLERANCE.items()]
    once = ["--runs", 1, "--warmup", 0, "--no-check"]
    outcome = nnlap(
        "run", case / "model.onnx", *inputs, "--expect", data, *tolerance, *once, status=None
    )
    return outcome.stderr if outcome.status != 0 else ""
