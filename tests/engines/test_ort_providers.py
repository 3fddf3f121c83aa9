"""What ONNX Runtime's providers are told, as a library in front of the real one sees it."""

import importlib.util
import subprocess
from pathlib import Path

import pytest

from tests.support.product import ROOT, nnlap, refusal, run

PRETENDER = ROOT / "build/tests/libpretending-ort.so"
WHEEL = Path(importlib.util.find_spec("onnxruntime").origin).parent


@pytest.fixture
def pretend(examples, monkeypatch):
    """Gives the arguments of a run on a provider."""
    (library,) = WHEEL.glob("capi/libonnxruntime.so*")
    monkeypatch.setenv("REAL_ORT", str(library))
    monkeypatch.setenv("TOLD", str(Path("told").absolute()))

    def arguments(provider, options=""):
        monkeypatch.setenv("PRETEND", provider)
        backend = f"ort:{provider.lower()},lib={PRETENDER}{options}"
        return [examples / "small.onnx", "-b", backend, "--no-check"]

    return arguments


def told():
    return dict(line.split("=", 1) for line in Path("told").read_text().splitlines())


@pytest.mark.parametrize(
    ("provider", "options", "expected", "precision"),
    [
        ("Tensorrt", ",set.device_id=1", {"call": "TensorRT_V2", "device_id": "1"}, "f32"),
        ("Tensorrt", ",precision=f16", {"trt_fp16_enable": "1"}, "f16"),
        ("Tensorrt", ",set.trt_fp16_enable=True", {"trt_fp16_enable": "True"}, "f16"),
        ("CUDA", "", {"call": "CUDA_V2", "use_tf32": "0"}, "f32"),
        ("Dnnl", "", {"call": "Dnnl"}, "f32"),
        ("CANN", "", {"call": "CANN"}, "f32"),
        ("VSINPU", "", {"call": "VSINPU"}, "f32"),
        (
            "Xnnpack",
            ",threads=2",
            {"intra_op_num_threads": "2", "session.intra_op.allow_spinning": "0"},
            "f32",
        ),
        ("Nnapi", "", {"flags": "4"}, "f32"),
        ("Nnapi", ",precision=f16", {"flags": "5"}, "f16"),
        ("Nnapi", ",set.flags=3", {"flags": "7"}, "f16"),
        ("QNN", "", {"call": "generic", "name": "QNNExecutionProvider"}, "f16"),
        ("QNN", ",precision=f16", {"enable_htp_fp16_precision": "1"}, "f16"),
        ("QNN", ",precision=f32", {"enable_htp_fp16_precision": "0"}, "f32"),
        ("QNN", ",set.backend_type=gpu", {"backend_type": "gpu"}, "f32"),
    ],
)
def test_each_gets_its_own_call_and_is_labelled_as_it_computes(
    pretend, provider, options, expected, precision
):
    assert run(*pretend(provider, options))["backend"]["precision"] == precision
    assert told().items() >= expected.items()


def test_nnapis_cpu_driver_is_used_only_when_asked_for_and_is_then_flagged(pretend):
    assert run(*pretend("Nnapi", ",set.flags=8"))["backend"]["adapter"]["software"]
    assert told()["flags"] == "8"
    assert "set.flags" in refusal(*pretend("Nnapi", ",set.fast=1"))


def test_a_precision_that_the_provider_lacks_is_refused(pretend):
    arguments = pretend("QNN", ",set.backend_type=gpu,precision=f16")
    assert "computes in f32" in refusal(*arguments, status=3)


def test_a_plan_takes_a_provider_that_lowers_the_precision_only_under_a_tolerance(pretend):
    *checked, _ = pretend("QNN")
    arguments = [*checked, "--budget", 1, "--json", "-"]
    qnn = nnlap("plan", *arguments, "-b", "ort").document["results"][0]
    assert "only under --tolerance" in qnn["error"]
    qnn = nnlap("plan", *arguments, "--tolerance", 0.01).document["results"][0]
    assert qnn["check"]["status"] == "pass"


def test_nvidias_wheels_are_loaded_for_cuda(pretend):
    folder = Path("site/nvidia/cu13/lib")
    folder.mkdir(parents=True)
    source = '#include <stdio.h>\n__attribute__((constructor)) void f() { fopen("loaded", "w"); }'
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "libcublas.so.13"]
    subprocess.run(command, input=source, text=True, check=True)
    site = {"NNLAP_ENGINE_PATH": str(Path("site").absolute())}
    run(*pretend("QNN"), env=site)
    assert not Path("loaded").exists()
    run(*pretend("CUDA"), env=site)
    assert Path("loaded").exists()
