"""GPU backends, on Mesa's software Vulkan."""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from examples.tflite_writer import TfliteWriter
from tests.support import models
from tests.support.product import (
    BRIEFLY,
    NNLAP,
    ROOT,
    SHARED_MODELS,
    known_answer,
    nnlap,
    operators_by_segment,
    refusal,
    run,
    warning_codes,
)

DEBIANS_DRIVER = "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json"
GPU_BACKENDS = [
    ("small.tflite", "litert:gpu"),
    ("small.onnx", "ort:webgpu"),
    ("small.onnx", "iree:vulkan"),
]


@pytest.fixture(autouse=True)
def software_vulkan(monkeypatch):
    (driver,) = (ROOT / ".venv/mesa/share/vulkan/icd.d").iterdir()
    monkeypatch.setenv("VK_DRIVER_FILES", str(driver))


def partly_for_the_gpu():
    """LiteRT's GPU has no ZEROS_LIKE."""
    writer = TfliteWriter()
    x = writer.tensor([1, 8], name="x")
    y = writer.operator("LOGISTIC", [x], writer.tensor([1, 8]))
    y = writer.operator("TANH", [y], writer.tensor([1, 8]))
    writer.end_graph([x], [writer.operator("ZEROS_LIKE", [y], writer.tensor([1, 8], name="y")), y])
    return models.save(writer)


@pytest.mark.parametrize(("model", "backend"), GPU_BACKENDS)
def test_each_computes_what_numpy_does_and_owns_up_to_software(examples, model, backend):
    arguments = [examples / model, "-b", backend, *known_answer(examples), *BRIEFLY]
    printed = nnlap("run", *arguments, "--json", "result.json")
    (result,) = json.loads(Path("result.json").read_text())["results"]
    assert (result["expect"]["status"], result["check"]["status"]) == ("pass", "pass")
    assert result["backend"]["precision"] == "f32"
    assert result["backend"]["adapter"]["name"].startswith("llvmpipe")
    assert result["backend"]["adapter"]["software"]
    assert "SOFTWARE adapter" in printed.stdout.splitlines()[0]
    assert all(result["backend"]["legs_ms"][leg] > 0 for leg in ("upload", "compute", "download"))


def test_debians_own_driver_runs_iree_and_is_refused_by_webgpu(examples, monkeypatch):
    monkeypatch.setenv("VK_DRIVER_FILES", DEBIANS_DRIVER)
    result = run(examples / "small.onnx", "-b", "iree:vulkan", *known_answer(examples))
    assert result["expect"]["status"] == "pass"
    assert "Vulkan driver" in refusal(examples / "small.tflite", "-b", "litert:gpu", status=3)


@pytest.mark.skipif(not SHARED_MODELS.exists(), reason="the published models are not here")
@pytest.mark.parametrize(
    ("model", "backend"),
    [
        ("tflite/mlperf_tiny_resnet8_float.tflite", "litert:gpu"),
        ("onnx/mnist.onnx", "ort:webgpu"),
        ("onnx/mnist.onnx", "iree:vulkan"),
    ],
)
def test_each_runs_a_published_model(model, backend):
    assert run(SHARED_MODELS / model, "-b", backend)["check"]["status"] == "pass"


@pytest.mark.parametrize(("model", "backend"), GPU_BACKENDS[:2])
def test_each_run_gives_its_own_inputs_result(examples, model, backend):
    """A run that returned early, or skipped its upload, would give the one before's."""
    Path("samples").mkdir()
    for i, image in enumerate(np.random.default_rng(0).random((3, 1, 8, 8, 3), np.float32)):
        np.save(f"samples/{i}.npy", image * (i + 1) ** 3)
    run(examples / model, "-i", "@samples", "--dump", "expected/")
    result = run(examples / model, "-b", backend, "-i", "@samples", "--expect", "@expected")
    assert (result["expect"]["status"], result["expect"]["samples"]) == ("pass", 3)


def test_half_precision_is_only_used_when_asked_for(examples):
    full, half = (
        run(examples / "small.tflite", "-b", f"litert:gpu{option}")
        for option in ("", ",precision=f16")
    )
    assert half["backend"]["precision"] == "f16"
    errors = [result["check"]["outputs"][0]["max_error"] for result in (full, half)]
    assert errors[0] < 1e-6 < errors[1]


def test_what_litert_leaves_to_the_cpu_is_named():
    result = run(partly_for_the_gpu(), "-b", "litert:gpu")
    delegation = result["backend"]["delegation"]
    assert (delegation["operators"], delegation["delegated"], delegation["partitions"]) == (3, 2, 1)
    assert delegation["causes"][0].startswith("ZEROS_LIKE")
    assert "fallback" in warning_codes(result)


def test_a_providers_options_pass_through_and_its_fallback_is_named():
    model = models.onnx_model(
        "(float[4] x) => (float[4] y) { [first] t = Tanh(x) [second] y = Exp(t) }"
    )
    backend = "ort:webgpu,set.forceCpuNodeNames=second"
    delegation = run(model, "-b", backend)["backend"]["delegation"]
    assert (delegation["delegated"], delegation["causes"]) == (1, ["Exp"])
    rows = nnlap("profile", model, "-b", backend, *BRIEFLY, "--json", "-").result["operators"]
    assert {(row["type"], row["fallback"]) for row in rows} == {("Exp", True), ("webgpu", False)}


def test_a_backend_that_takes_no_operator_is_an_error(examples):
    assert "took none" in refusal(models.one_operator("ZEROS_LIKE"), "-b", "litert:gpu", status=3)
    assert "took none" in refusal(examples / "small.onnx", "-b", "ort:azure", status=3)


def test_a_plug_in_is_loaded_from_where_it_is_named(examples):
    library = run(examples / "small.onnx")["backend"]["library"]
    shutil.copy(library, "libonnxruntime.so")
    wheel = Path(importlib.util.find_spec("onnxruntime_ep_webgpu").origin).parent
    shutil.copy(wheel / "libonnxruntime_providers_webgpu.so", "provider.so")
    alone = {"env": {"NNLAP_ENGINE_PATH": "/nowhere"}}
    backend = "ort:webgpu,lib=./libonnxruntime.so"
    assert "onnxruntime-ep-webgpu" in refusal(
        examples / "small.onnx", "-b", backend, status=3, **alone
    )
    named = [examples / "small.onnx", "-b", f"{backend},set.plugin=provider.so"]
    assert run(*named, *known_answer(examples), **alone)["expect"]["status"] == "pass"
    on_device = ["-d", "cmd:sh", "--device-folder", Path("staged").absolute()]
    assert run(*named, *on_device)["backend"]["delegation"]["delegated"] > 0


def test_webgpu_sessions_can_run_in_streams(examples):
    arguments = ["-b", "ort:webgpu", "--streams", 2, "--time", 0.3, "--json", "-"]
    assert nnlap("run", examples / "small.onnx", *arguments).result["check"]["status"] == "pass"


@pytest.mark.parametrize("executor", ["linear", "parallel"])
def test_a_plan_spans_the_cpu_and_the_gpu(examples, executor):
    placing = ["--place", "1=litert:gpu", "--executor", executor, *known_answer(examples)]
    result = run(examples / "small.tflite", *placing)
    assert result["expect"]["status"] == "pass"
    (on_gpu,) = [segment for segment in result["plan"]["placement"] if "adapter" in segment]
    assert (on_gpu["operators"], on_gpu["backend"]) == ("1", "litert:gpu,threads=1")
    assert on_gpu["legs_ms"]["compute"] > 0
    assert len(operators_by_segment(result)) >= 2


def test_the_planner_tries_the_gpu_beside_the_cpu(examples):
    # With one CPU, only the GPU can work beside it.
    backends = ["-b", "ort", "-b", "ort:webgpu", "--cpus", 0, "--budget=600", "--goal=throughput"]
    document = nnlap("plan", examples / "small.onnx", *backends, "--json", "-").document
    splits = [result["plan"]["placement"] for result in document["results"] if "plan" in result]
    assert splits
    for placement in splits:
        assert len({segment["worker"] for segment in placement if "adapter" in segment}) <= 1
    (pipeline,) = (result for result in document["results"] if result["label"] == "split, pipeline")
    lanes = {(each["worker"], "adapter" in each) for each in pipeline["plan"]["placement"]}
    assert lanes == {(0, False), (1, True)}


@pytest.mark.parametrize(("model", "backend"), [GPU_BACKENDS[0], GPU_BACKENDS[2]])
def test_a_profile_has_the_gpus_own_kernels(examples, model, backend):
    result = nnlap("profile", examples / model, "-b", backend, *BRIEFLY, "--json", "-").result
    assert any("conv" in row["type"].lower() for row in result["operators"])
    assert not any(row["fallback"] for row in result["operators"])
    assert sum(row["share"] for row in result["operators"]) <= 1.001
    assert "roofline" not in result["profile"]


def test_the_list_asks_each_engine():
    listed = {row["name"]: row for row in nnlap("backends", "--json", "-").document["backends"]}
    assert all(listed[backend]["adapter"]["software"] for _, backend in GPU_BACKENDS)
    assert all(listed[backend]["available"] for _, backend in GPU_BACKENDS)
    assert "ort:azure" not in listed
    assert "set.dispatch_dir" in listed["litert:npu"]["hint"]


def test_a_backend_that_will_not_start_on_the_adapter_is_listed_as_missing():
    debians = {"VK_DRIVER_FILES": DEBIANS_DRIVER}
    listed = nnlap("backends", "--json", "-", env=debians).document["backends"]
    by_name = {row["name"]: row for row in listed}
    for name in ("litert:gpu", "ort:webgpu"):
        assert not by_name[name]["available"]
        assert "adapter" in by_name[name]["error"].lower()
    assert by_name["iree:vulkan"]["available"]


def test_a_software_adapter_is_not_raced_unasked(examples):
    document = nnlap("compare", examples / "small.onnx", *BRIEFLY, "--json", "-").document
    assert not any("software_adapter" in warning_codes(result) for result in document["results"])


def test_openvinos_other_devices(examples):
    result = run(examples / "small.onnx", "-b", "openvino:auto", *known_answer(examples))
    assert result["expect"]["status"] == "pass"
    assert "EXECUTION_DEVICES" in result["backend"]["settings"]
    assert "precision" in refusal(
        examples / "small.onnx", "-b", "openvino:auto,precision=bf16", status=3
    )
    assert "here it has cpu" in refusal(examples / "small.onnx", "-b", "openvino:tpu")


@pytest.mark.parametrize("option", ["xnnpack.num_threads=2", "gpu_options.precision=1", "flags=7"])
def test_a_setting_cannot_contradict_what_is_reported(examples, option):
    refusal(examples / "small.tflite", "-b", f"litert:gpu,set.{option}")


def test_malis_file_gives_the_workers_memory(examples):
    table = Path("sys/kernel/debug/mali0/gpu_memory")
    table.parent.mkdir(parents=True)
    command = [NNLAP, "run", examples / "small.tflite", "-b", "litert:gpu", "--no-check"]
    environment = os.environ | {"NNLAP_SYSFS": "sys"}
    with subprocess.Popen(
        [*command, "--time=1", "--json=-"], stdout=subprocess.PIPE, env=environment
    ) as program:
        program.send_signal(signal.SIGSTOP)
        ids = [*range(program.pid, program.pid + 20_000), *range(1, 20_000)]
        table.write_text(
            "Name pid kB\n" + "".join(f"9f86d081884c7d6 {id} {id + 7}\n" for id in ids)
        )
        program.send_signal(signal.SIGCONT)
        (result,) = json.load(program.stdout)["results"]
    assert result["memory_kb"]["gpu"] - 7 in set(ids) - {program.pid}


def test_litert_counts_only_the_chosen_signature():
    writer = TfliteWriter()
    models.add_scaling_graph(writer, 2, signature="double")
    x = writer.tensor([1, 2], name="x")
    writer.end_graph([x], [writer.operator("RANK", [x], writer.tensor([], "i4"))], "rank")
    arguments = [models.save(writer), "-b", "litert:gpu", "--signature"]
    delegation = run(*arguments, "double")["backend"]["delegation"]
    assert (delegation["delegated"], delegation["operators"]) == (1, 1)
    assert "took none" in refusal(*arguments, "rank", status=3)
