"""iree-benchmark-module, beside the real one, and benchmark_model."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import classic_litert, models
from tests.support.product import nnlap

TOOLS = Path(sys.executable).parent
SOURCE = """
func.func @twice(%x: tensor<2x2xf32>, %y: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = arith.addf %x, %y : tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}
func.func @alone() -> tensor<4xf32> {
  %c = util.unfoldable_constant dense<-1.0> : tensor<4xf32>
  %0 = math.absf %c : tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""
FOR_THIS_CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
]
TWICE = ["--function=twice", "--input=2x2xf32=1,2,3,4", "--input=2x2xf32=7"]
FEW = "--benchmark_min_time=5x"

pytestmark = pytest.mark.xdist_group("drop-in")


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    folder = tmp_path_factory.mktemp("iree")
    (folder / "m.mlir").write_text(SOURCE)
    dump = f"--iree-hal-dump-executable-benchmarks-to={folder}/dispatches"
    compile_to(folder / "m.vmfb", folder / "m.mlir", *FOR_THIS_CPU, dump)
    return folder / "m.vmfb"


def compile_to(module, source, *flags):
    subprocess.run([TOOLS / "iree-compile", source, "-o", module, *flags], check=True)


def ours(*arguments, **options):
    return nnlap("compat", "iree-benchmark-module", *arguments, **options)


def theirs(*arguments):
    return nnlap(*arguments, program=TOOLS / "iree-benchmark-module")


def without_figures(rows):
    figures = ("real_time", "cpu_time", "items_per_second")
    return [[(key, key in figures or value) for key, value in row.items()] for row in rows]


@pytest.mark.parametrize(
    "flags",
    [
        [],
        [*TWICE, "--device=local-sync", "--time_unit=us"],
        [*TWICE, "--benchmark_repetitions=2", "--task_topology_group_count=1"],
        ["--benchmark_repetitions=2", "--benchmark_report_aggregates_only", "--batch_size=4"],
        ["--benchmark_filter=alo", "--benchmark_context=board=mine"],
    ],
)
def test_the_json_is_the_real_tools(module, flags):
    arguments = [f"--module={module}", FEW, "--benchmark_format=json", *flags]
    real, mine = (json.loads(tool(*arguments).stdout) for tool in (theirs, ours))
    assert list(mine["context"]) == list(real["context"])
    assert mine["context"]["caches"] == real["context"]["caches"]
    assert without_figures(mine["benchmarks"]) == without_figures(real["benchmarks"])


@pytest.mark.parametrize("flags", [[], ["--time_unit=us"], ["--batch_size=4"]])
def test_the_rate_is_the_inverse_of_the_time(module, flags):
    arguments = [f"--module={module}", FEW, "--benchmark_format=json", *flags]
    for tool in (theirs, ours):
        (row,) = json.loads(tool(*arguments).stdout)["benchmarks"]
        seconds = row["real_time"] * {"ms": 1e-3, "us": 1e-6}[row["time_unit"]]
        assert row["items_per_second"] == pytest.approx(1 / seconds)


@pytest.mark.parametrize("form", ["console", "csv"])
def test_the_tables_are_the_real_tools(module, form):
    def layout(text):
        return [re.sub(r"\s*\d[\d.e+-]*k?", "#", line) for line in text.splitlines()]

    arguments = [
        f"--module={module}",
        FEW,
        "--benchmark_repetitions=2",
        f"--benchmark_format={form}",
    ]
    assert layout(ours(*arguments).stdout) == layout(theirs(*arguments).stdout)


def test_a_dispatch_benchmark(module):
    source = next(module.with_name("dispatches").glob("*alone*"))
    compile_to("dispatch.vmfb", source)
    arguments = ["--module=dispatch.vmfb", "--batch_size=8", FEW, "--benchmark_format=json"]
    real, mine = (json.loads(tool(*arguments).stdout)["benchmarks"] for tool in (theirs, ours))
    assert without_figures(mine) == without_figures(real)


def test_older_flags_a_flag_file_and_stdin(module):
    Path("inputs.txt").write_text("2x2xf32=1 2 3 4\r\n2x2xf32=7\r\n")
    Path("flags").write_text("\ufeff# Mine\r\n" + "\r\n".join([f"--module={module}", *TWICE]))
    pair = "2x2xf32=1 2 3 4,2x2xf32=7"
    for arguments in [
        [f"--input_file={module}", "--entry_function=twice", f"--inputs={pair}", "--driver=vmla"],
        ["--entry_function=twice", "--function_inputs_file=inputs.txt", "--driver=dylib-sync"],
        ["--flagfile=flags"],
    ]:
        with module.open("rb") as file:
            assert "BM_twice/process_time/real_time " in ours(*arguments, FEW, stdin=file).stdout


def test_an_onnx_model_and_googles_own_comparison(examples):
    for name in ("old.json", "new.json"):
        ours(
            f"--module={examples}/small.onnx",
            "--benchmark_min_time=0.05s",
            f"--benchmark_out={name}",
        )
    script = ["/usr/share/benchmark/compare.py", "--no-color", "benchmarks", "old.json", "new.json"]
    printed = nnlap(*script, program="/usr/bin/python3").stdout
    assert re.search(r"^BM_main/process_time/real_time +[+-]\d", printed, re.M)
    (row,) = json.loads(Path("new.json").read_text())["benchmarks"]
    assert row["time_unit"] == "ms"
    assert row["iterations"] * row["real_time"] >= 49.99


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--print_statistics"], "--print_statistics"),
        (["--batch_concurrency=2"], "--batch_concurrency"),
        (["--benchmark_filter=nothing"], "nothing was measured"),
        (TWICE[:2], "takes 2 inputs, but 1 is given"),
        (["--benchmark_min_time=1.5x"], "--benchmark_min_time"),
        (["--device=local-sync", "--device=vulkan"], "second --device"),
    ],
)
def test_what_iree_benchmark_module_refuses(module, flags, named):
    outcome = ours(f"--module={module}", *flags, status=1)
    assert (named in outcome.stderr, outcome.stdout) == (True, "")


def test_a_batch_does_not_divide_a_time_that_was_not_repeated(examples):
    assert (
        "--batch_size" in ours(f"--module={examples}/small.onnx", "--batch_size=9", status=1).stderr
    )


def benchmark_model(*arguments, **options):
    briefly = ["--min_secs=0", "--warmup_min_secs=0"]
    return nnlap("compat", "benchmark_model", *briefly, *arguments, **options)


def test_benchmark_models_lines(examples):
    flags = ["--num_runs=7", "--warmup_runs=3", "--use_xnnpack=false", "--num_threads=2"]
    printed = benchmark_model(f"--graph={examples}/small.tflite", *flags).stdout
    assert "litert:builtin 2.4.1, 2 threads" in printed
    warmup, timed = re.findall(
        r"count=(\d+) first=(\d+) curr=\d+ min=\d+ max=\d+ avg=(\S+)", printed
    )
    assert (warmup[0], timed[0]) == ("3", "7")
    summary = (
        f"First inference: {warmup[1]}, Warmup (avg): {warmup[2]}, Inference (avg): {timed[2]}\n"
    )
    assert summary in printed


def test_benchmark_model_runs_until_both_minimums_are_met(examples):
    printed = benchmark_model(
        f"--graph={examples}/small.tflite", "--num_runs=2", "--min_secs=0.05"
    ).stdout
    count, mean = re.findall(r"count=(\d+) first.* max=(?:\d+) avg=(\S+)", printed)[-1]
    assert int(count) * float(mean) >= 49_990


def test_benchmark_models_tensors_and_profile():
    np.arange(4, dtype=np.float32).tofile("values")
    layers = ["--input_layer=x", "--input_layer_shape=2,2", "--input_layer_value_files=x:values"]
    flags = ["--output_filepath=out", "--enable_op_profiling=true", "--use_xnnpack=false"]
    printed = benchmark_model(f"--graph={models.scaling()}", *layers, *flags).stdout
    assert np.fromfile("out", np.float32).tolist() == [0, 2, 4, 6]
    assert re.search(r"Run Order =+\n.*\[node type\].*\n\s+MUL\t.*\[y\]:0\n", printed)


@pytest.mark.parametrize(
    ("flag", "named"),
    [
        ("--use_nnapi=true", "--use_nnapi"),
        ("--dry_run", "--dry_run"),
        ("--require_full_delegation=true", "not delegated"),
        ("--output_filepath=model.tflite", "is the model"),
        ("--xnnpack_weight_cache_file_path=model.tflite", "is the model"),
        ("--profiling_output_csv_file=model.tflite", "is the model"),
        ("--use_caching=true --use_xnnpack=false", "--use_caching"),
        ("--first_delegate_node_index=3", "--first_delegate_node_index"),
        ("--use_gpu=true --gpu_backend=metal", "cl or gl"),
        ("--external_delegate_path=x.so --external_delegate_options=a", "KEY:VALUE"),
    ],
)
def test_what_benchmark_model_refuses(flag, named):
    outcome = benchmark_model(
        f"--graph={models.one_operator('ZEROS_LIKE')}", *flag.split(), status=1
    )
    assert (named in outcome.stderr, outcome.stdout) == (True, "")


def test_benchmark_model_warns_of_what_the_tool_does_not_know():
    model = models.scaling()
    harmless = ["--verbose=true", "--use_caching=true", "--gpu_backend=cl", "--use_nnapi=false"]
    outcome = benchmark_model(f"--graph={model}", "--colour=red", "stray", *harmless)
    assert "Unconsumed cmdline flags: --colour=red stray\n" in outcome.stderr
    size = Path(model).stat().st_size / 1e6
    assert f"INFO: The input model file size (MB): {size:g}\nINFO: Initialized" in outcome.stdout


def test_benchmark_models_csv_profile_and_weight_cache(examples):
    flags = ["--enable_op_profiling=true", "--profiling_output_csv_file=ops.csv"]
    flags += ["--xnnpack_weight_cache_file_path=weights"]
    for _ in range(2):
        benchmark_model(f"--graph={examples}/small.tflite", *flags)
    header, first = Path("ops.csv").read_text().splitlines()[2:4]
    row = dict(zip(header.split(", "), first.split(", "), strict=True))
    assert (row["node type"], float(row["avg_ms"]) >= 0) == ("CONV_2D", True)
    assert Path("weights").stat().st_size > 0


def test_benchmark_model_takes_an_external_delegate():
    np.array([1, 2], np.float32).tofile("values")
    flags = [f"--graph={classic_litert.chain('NEG')}", "--require_full_delegation=true"]
    flags += [f"--external_delegate_path={classic_litert.DELEGATE}"]
    flags += ["--external_delegate_options=backend_type:a:b;gain:3", "--output_filepath=out"]
    printed = benchmark_model(*flags, "--input_layer_value_files=x:values").stdout
    assert "litert:interpreter" in printed
    assert np.fromfile("out", np.float32).tolist() == [-3, -6]


@pytest.mark.parametrize("make", [classic_litert.accumulator, classic_litert.resized_output])
def test_benchmark_model_runs_what_compiled_model_refuses(make):
    flags = ["--use_xnnpack=false", "--enable_op_profiling=true"]
    printed = benchmark_model(f"--graph={make()}", *flags).stdout
    assert "litert:interpreter,set.kernels=builtin" in printed
    assert re.search(r"\n\s+ADD\t", printed)


@pytest.mark.parametrize(
    "inputs",
    [
        ["*two.npy"],
        ["@two.npy", "+two.npy"],
        ["@two.npy", "*two.npy"],
        ["@two.npy", "@two.npy"],
        ["2x2xf32=@two.bin", "2x2xf32=+two.bin"],
    ],
)
def test_one_file_gives_several_inputs_as_it_does_there(module, inputs):
    arrays = np.arange(8, dtype=np.float32).reshape(2, 2, 2)
    arrays.tofile("two.bin")
    with Path("two.npy").open("wb") as file:
        for array in arrays:
            np.save(file, array)
    arguments = [f"--module={module}", FEW, "--function=twice", *(f"--input={i}" for i in inputs)]
    for tool in (theirs, ours):
        assert "BM_twice" in tool(*arguments).stdout
    if inputs[-1] != "@two.npy":
        further = "--input=" + inputs[-1].replace("*", "+")
        assert " only " in ours(*arguments, further, status=None).stderr
