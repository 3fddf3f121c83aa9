"""Every engine, through its real library."""

import importlib.metadata
from pathlib import Path

import pytest

from tests.support import models
from tests.support.product import nnlap, refusal, run, warning_codes

TFLITE_BACKENDS = [
    "litert:xnnpack",
    "litert:builtin",
    "litert:reference",
    "openvino:cpu",
    "onert:cpu",
]
NO_ENGINES = {"NNLAP_ENGINE_PATH": "/nowhere"}


@pytest.mark.parametrize(
    ("model", "backend"),
    [("small.tflite", backend) for backend in [*TFLITE_BACKENDS, "iree:local-sync"]]
    + [("small.onnx", backend) for backend in ["ort:cpu", "openvino:cpu", "iree:local-task"]],
)
def test_each_backend_computes_what_numpy_does(examples, model, backend):
    data = ["-i", f"@{examples}/small_input.npy", "--expect", f"@{examples}/small_output.npy"]
    result = run(examples / model, "-b", backend, *data, "--atol", 1e-6, "--rtol", 0)
    assert result["expect"]["status"] == "pass"
    assert result["check"]["status"] == "pass"
    assert result["check"]["against"] != backend
    assert (result["backend"]["precision"], result["backend"]["threads"]) == ("f32", 1)


@pytest.mark.parametrize("backend", [*TFLITE_BACKENDS, "iree"])
def test_inputs_keep_the_models_order(backend):
    data = ["-i", "5 7", "-i", "1 2", "--expect", "4 5"]
    assert run(models.subtraction(), "-b", backend, *data)["expect"]["status"] == "pass"


def test_the_list_has_the_installed_versions():
    listed = {row["name"]: row for row in nnlap("backends", "--json", "-").document["backends"]}
    for backend, distribution in [
        ("litert:xnnpack", "ai-edge-litert"),
        ("ort:cpu", "onnxruntime"),
        ("openvino:cpu", "openvino"),
        ("iree:local-task", "iree-base-runtime"),
    ]:
        assert listed[backend]["version"] == importlib.metadata.version(distribution)
    assert listed["onert:ruy"]["available"]
    assert not listed["onert:acl_cl"]["available"]


def test_a_missing_engine_is_an_error_that_says_how_to_get_it(examples):
    assert "pip install onnxruntime" in nnlap("backends", env=NO_ENGINES).stdout
    assert "pip install ai-edge-litert" in refusal(
        examples / "small.tflite", status=3, env=NO_ENGINES
    )
    assert "acl_cl" in refusal(examples / "small.tflite", "-b", "onert:acl_cl", status=3)


def test_with_no_second_backend_the_result_is_unchecked(examples):
    library = run(examples / "small.onnx")["backend"]["library"]
    result = run(examples / "small.onnx", "-b", f"ort,lib={library}", env=NO_ENGINES)
    assert result["check"]["status"] == "unchecked"


@pytest.mark.parametrize(
    ("model", "engine"), [("tflite", "litert"), ("onnx", "ort"), ("onnx", "openvino")]
)
def test_threads_are_reported(examples, model, engine):
    assert run(examples / f"small.{model}", "-b", f"{engine},threads=2")["backend"]["threads"] == 2


def test_threads_that_were_not_used_are_not_claimed(examples):
    result = run(examples / "small.tflite", "-b", "litert:reference,threads=2")
    assert result["backend"]["threads"] == 1
    assert "threads" in warning_codes(result)


@pytest.mark.parametrize("backend", ["ort,precision=f16", "iree,precision=bf16"])
def test_a_precision_that_was_not_used_is_an_error(examples, backend):
    assert "computes in f32" in refusal(examples / "small.onnx", "-b", backend, status=3)


def test_openvino_computes_in_bf16_only_where_it_says_so(examples):
    result = run(examples / "small.onnx", "-b", "openvino,precision=bf16", status=None)
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        assert (result["backend"]["precision"], result["check"]["status"]) == ("bf16", "pass")
    else:
        assert "computes in f32" in result["error"]


def test_an_engines_own_settings_pass_through(examples):
    result = run(examples / "small.onnx", "-b", "openvino,set.PERFORMANCE_HINT=THROUGHPUT")
    assert result["backend"]["settings"]["PERFORMANCE_HINT"] == "THROUGHPUT"
    assert "NO_SUCH_KEY" in refusal(
        examples / "small.onnx", "-b", "openvino,set.NO_SUCH_KEY=1", status=3
    )
    wrong_format = "ort,set.session.load_model_format=ORT"
    assert "ORT model" in refusal(examples / "small.onnx", "-b", wrong_format, status=3)
    run(examples / "small.tflite", "-b", "litert,set.weight_cache_file_path=weights.cache")
    assert Path("weights.cache").exists()


def test_a_fallback_is_counted(examples):
    assert "fallback" not in warning_codes(run(examples / "small.tflite"))
    result = run(models.one_operator("ZEROS_LIKE"))
    assert result["backend"]["delegation"] == {"operators": 1, "delegated": 0, "partitions": 0}
    assert "fallback" in warning_codes(result)


@pytest.mark.parametrize(
    ("backend", "status", "named"),
    [
        ("tensorrt", 2, "the engines are litert, ort"),
        ("ort:gpu", 2, "no variant named 'gpu'"),
        ("litert", 2, "choose from ort, openvino"),
        ("ort,threads=0", 2, "threads must be"),
        ("ort,thread=2", 2, "'thread' is not an option"),
        ("ort,lib=./absent.so", 3, "absent.so"),
        ("ort,lib=libm.so.6", 3, "OrtGetApiBase"),
    ],
)
def test_a_bad_backend_is_named(examples, backend, status, named):
    assert named in refusal(examples / "small.onnx", "-b", backend, status=status)
