"""nnpackage_run, onert_run, tflite_run and xtrace."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import ai_edge_litert
import h5py
import numpy as np
import pytest

from tests.support import classic_litert, models
from tests.support.product import ROOT, nnlap

BLOCK = re.compile(
    r"={35}\nMODEL_LOAD   takes \d+\.\d{3} ms\nPREPARE      takes \d+\.\d{3} ms\n"
    r"EXECUTE      takes (\d+\.\d{3}) ms\n- MEAN     :  \1 ms\n- MAX      :  \d+\.\d{3} ms\n"
    r"- MIN      :  \d+\.\d{3} ms\n- GEOMEAN  :  \d+\.\d{3} ms\n={35}\n"
)
NO_GPU = {"VK_DRIVER_FILES": "/nowhere"}


@pytest.fixture
def model(examples):
    return shutil.copy(examples / "small.tflite", "small.tflite")


def tool(name, *arguments, **options):
    return nnlap("compat", name, *arguments, **options)


def segments_in_graph():
    graph = Path("after_lower_subg-0.dot").read_text()
    return re.findall(r'label="segment \d+[^"]*?\\n([a-z:]+)', graph)


@pytest.mark.parametrize(("warmups", "runs"), [(0, 1), (0, 3), (2, 3)])
def test_the_block_is_of_the_runs_that_were_asked_for(model, warmups, runs):
    printed = tool("nnpackage_run", "-r", runs, "-w", warmups, "-v", 1, model).stdout
    lines = re.findall(r"\.\.\. (\w+) (\d+) takes (\S+) ms\n", printed)
    assert [(kind, int(n)) for kind, n, _ in lines] == [
        *(("warmup", n + 1) for n in range(warmups)),
        *(("run", n + 1) for n in range(runs)),
    ]
    mean = np.mean([float(time) for kind, _, time in lines if kind == "run"])
    assert float(BLOCK.search(printed)[1]) == pytest.approx(mean, abs=6e-4)


@pytest.mark.parametrize(
    ("name", "flags"),
    [("nnpackage_run", ["-m", 1, "-p", 1, "--nnpackage"]), ("onert_run", ["-mp", "--t", 10])],
)
def test_memory_and_the_csv_in_both_spellings(model, name, flags):
    printed = tool(name, *flags, model, env={"BACKENDS": "cpu;bcq"}).stdout
    assert re.findall(r"^(RSS|HWM|PSS)$", printed, re.M) == ["RSS", "HWM", "PSS"]
    with Path(f"{name}-small.tflite-cpu;bcq.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert (len(row), row["Model"], row["Backend"]) == (19, "small.tflite", "cpu;bcq")
    assert f"- PEAK         takes {row['Peak_RSS']} kb" in printed
    assert int(row["Peak_HWM"]) >= int(row["Execute_RSS"]) > int(row["ModelLoad_RSS"]) > 0


def test_tensors_in_hdf5_and_raw_files():
    model = models.subtraction()
    with h5py.File("in.data", "w") as file:
        file["value/0"], file["value/1"] = np.float32([[5, 7]]), np.float32([[1, 2]])
    tool("onert_run", model, "--load", "in.data", "--dump", "out.data", "--dump_input:raw", "raw")
    with h5py.File("out.data") as file:
        assert file["value/0"][()].tolist() == [[4, 5]]
    messages = tool("onert_run", model, "--load:raw", "raw", "--dump:raw", "out").stderr
    assert "out.0 is generated.\n" in messages
    assert np.fromfile("out.0", np.float32).tolist() == [4, 5]


@pytest.mark.parametrize("flag", ["--shape_prepare", "--shape_run"])
def test_even_a_fixed_shape_can_be_changed(flag):
    np.arange(6, dtype=np.float32).tofile("in.0")
    files = ["--load:raw", "in", "--dump:raw", "out"]
    arguments = [models.scaling(), flag, "[0, [3, 2]]", *files, "--output_sizes"]
    tool("onert_run", *arguments, "[0, 24]")
    assert np.fromfile("out.0", np.float32).tolist() == [0, 2, 4, 6, 8, 10]
    assert "needs 24" in tool("onert_run", *arguments, "[0, 8]", status=255).stderr


@pytest.mark.parametrize(
    ("arguments", "environment", "status", "named"),
    [
        (["--quantize", "uint8"], {}, 1, "--quantize"),
        (["--force_float"], {}, 1, "--force_float"),
        (["--nonsense"], {}, 1, "--nonsense"),
        (["-r", 0], {}, 1, "--num_runs"),
        (["--shape_run", "[0]"], {}, 1, "--shape_run"),
        (["--dump", "small.tflite"], {}, 255, "is the model"),
        ([], {"TRACE_FILEPATH": "small.tflite"}, 255, "is the model"),
        ([], {"BACKENDS": "acl_cl"}, 255, "none of BACKENDS"),
        ([], {"OP_BACKEND_Conv2D": "acl_cl"}, 255, "OP_BACKEND_Conv2D=acl_cl"),
        ([], {"OP_BACKEND_ALLOPS": "gpu_cl"}, 255, "OP_BACKEND_ALLOPS=gpu_cl"),
        ([], {"OP_BACKEND_MAP": "cpu"}, 255, "INDEX=BACKEND"),
        ([], {"PROFILING_MODE": "1"}, 255, "USE_SCHEDULER"),
        ([], {"USE_SCHEDULER": "false"}, 255, "would mean true"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(model, arguments, environment, status, named):
    before = Path(model).read_bytes()
    outcome = tool("onert_run", *arguments, model, status=status, env=NO_GPU | environment)
    assert named in outcome.stderr
    assert (outcome.stdout, Path(model).read_bytes()) == ("", before)


@pytest.mark.parametrize(
    ("environment", "name"),
    [
        ({"VK_DRIVER_FILES": "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json"}, "cpu"),
        ({"NNLAP_BACKEND_acl_cl": "openvino"}, "openvino:cpu;cpu"),
    ],
)
def test_cpu_time_never_stands_under_a_gpus_name(model, environment, name):
    outcome = tool("onert_run", "-p", model, env={"BACKENDS": "acl_cl;cpu"} | environment)
    (report,) = Path().glob("*.csv")
    assert report.name == f"onert_run-small.tflite-{name}.csv"
    assert "acl_cl" not in report.read_text() + outcome.stdout
    assert "acl_cl" in outcome.stderr


@pytest.mark.parametrize(
    ("environment", "backends"),
    [
        ({}, ["onert:cpu"]),
        ({"BACKENDS": "acl_neon;cpu"}, ["litert:xnnpack"]),
        ({"BACKENDS": "ruy;cpu"}, ["onert:cpu"]),
        ({"OP_BACKEND_ALLOPS": "openvino"}, ["openvino:cpu"]),
        ({"OP_BACKEND_Conv2D": "xnnpack"}, ["litert:xnnpack", "onert:cpu"]),
        ({"BACKENDS": "cpu;ruy", "OP_BACKEND_MAP": "0=ruy"}, ["onert:ruy", "onert:cpu"]),
        (
            {"OP_BACKEND_Reduce": "openvino", "OP_BACKEND_MAP": "3=cpu;5=xnnpack"},
            ["onert:cpu", "litert:xnnpack"],
        ),
    ],
)
def test_the_environment_places_the_operators(model, environment, backends):
    tool("onert_run", model, env={"GRAPH_DOT_DUMP": "1"} | environment)
    assert segments_in_graph() == backends


def test_threads_the_log_and_the_trace(examples):
    environment = {"NUM_THREADS": "2", "ONERT_LOG_ENABLE": "1", "TRACING_MODE": "1"}
    assert "2 threads" in tool("onert_run", examples / "small.onnx", env=environment).stderr
    events = json.loads(Path("trace.chrome.json").read_text())["traceEvents"]
    assert any(event.get("cat") == "operator" for event in events)


def test_tflite_run_heeds_the_backends_only_under_nnapi(model):
    environment = {"COUNT": "4", "BACKENDS": "xnnpack"}
    plain = tool("tflite_run", "-v", 1, model, env=environment)
    assert plain.stdout.count("... run") == 4
    assert BLOCK.search(plain.stdout)
    assert "runs as litert:builtin" in plain.stderr
    assert "do not apply" in plain.stderr
    with_nnapi = tool("tflite_run", model, env=environment | {"USE_NNAPI": "1"})
    assert "runs as litert:xnnpack" in with_nnapi.stderr


def test_ones_scheduler_experiment(model):
    nnlap("compat", "--link", "tools")
    environment = {"PATH": f"{Path('tools').absolute()}:{os.environ['PATH']}", "NNLAP_BUDGET": "2"}
    script = ["sh", ROOT / "examples/scheduler_experiment.sh", model, "cpu", "xnnpack"]
    done = subprocess.run(script, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    sizes = [int(size) for size in re.findall(r"exec_time.json has (\d+) bytes", done.stdout)]
    assert len(sizes) == 3
    assert sizes[0] < sizes[1] < sizes[2]
    assert len(re.findall(r"^(Linear|Parallel) .*: \d+\.\d+ ms$", done.stdout, re.M)) == 6
    assert re.search(r"the scheduled run is \d+\.\d+ times as fast", done.stdout)
    assert segments_in_graph()


def test_links_replace_no_file():
    Path("xtrace").write_text("mine")
    assert "would be lost" in nnlap("compat", "--link", ".", status=2).stderr
    assert Path("xtrace").read_text() == "mine"


def test_xtrace(model):
    printed = tool("xtrace", "--out", "trace.json", model, env={"BACKENDS": "cpu"}).stdout
    runs = ["Warmup 0", "Iteration 0", "Iteration 1", "Iteration 2"]
    assert re.fullmatch("".join(rf"{r}\n{r} - done \n{r} takes \d+ms\n" for r in runs), printed)

    *events, last = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert last == {}
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)
    inside, open_spans = {}, []
    for i, event in enumerate(events):
        if event["ph"] == "B":
            inside.setdefault((open_spans or [event["name"]])[0], []).append(event["name"])
            open_spans.append(event["name"])
        elif event["ph"] == "E":
            assert open_spans.pop() == event["name"]
        if event["name"].startswith(("Warmup", "Iteration")):
            assert [counter["name"] for counter in events[i + 1 : i + 3]] == ["maxrss", "minflt"]
            assert events[i + 1]["args"]["value"] > 1000
    assert [(name, len(spans) - 1) for name, spans in inside.items()] == [
        ("Warmup0", 0),
        *((f"Iteration{i}", 6) for i in range(3)),
    ]


def test_nnlap_device_sends_a_tool_there(model, plugged_in):
    outcome = tool("onert_run", model, env={"NNLAP_DEVICE": "adb", "ONERT_LOG_ENABLE": "1"})
    assert BLOCK.search(outcome.stdout)
    assert "adb:127.0.0.1" in outcome.stderr


@pytest.mark.parametrize(
    ("operator", "environment", "said"),
    [
        ("NEG", {}, "backend cpu runs as onert:cpu,threads=1\n"),
        ("NEG", {"BACKENDS": "ruy"}, "LiteRT stands in, since onert could not prepare"),
        ("SIGN", {}, "runs as litert:builtin,threads=1: LiteRT stands in, since onert could not"),
        ("NEG", {"NNLAP_ENGINE_PATH": "site"}, "LiteRT stands in, since onert is not installed"),
        ("NEG", {"NNLAP_BACKEND_cpu": "litert"}, "backend cpu runs as litert:xnnpack,threads=1\n"),
    ],
)
def test_cpu_is_onerts_own_wherever_that_loads_the_model(operator, environment, said):
    Path("site").mkdir()
    Path("site/ai_edge_litert").symlink_to(Path(ai_edge_litert.__file__).parent)
    outcome = tool("onert_run", models.one_operator(operator), env=environment)
    assert said in outcome.stderr
    assert BLOCK.search(outcome.stdout)


def test_litert_stands_in_even_where_compiled_model_refuses():
    outcome = tool("tflite_run", classic_litert.accumulator())
    assert "litert:interpreter" in outcome.stderr
    assert BLOCK.search(outcome.stdout)
