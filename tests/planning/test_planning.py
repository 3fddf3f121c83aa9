"""`nnlap plan`. Which way is fastest is left to the benchmarks, unless a fault decides it."""

import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import openvino
import pytest

from examples.tflite_writer import TfliteWriter
from tests.support.models import identity, one_operator, onnx_model, save
from tests.support.product import FAULTY_LITERT, NNLAP, nnlap, operators_by_segment, run

QUICKLY = ["--budget", 8]
AMPLY = ["--budget", 600]  # Every cost is measured, however slow the machine.
WEIGHTS = np.random.default_rng(0).uniform(-0.1, 0.1, [64, 64]).astype(np.float32)


def layers(count=3):
    steps = " ".join(f"m{i} = MatMul(v{i}, w) v{i + 1} = Tanh(m{i})" for i in range(count))
    return f"{steps} y = Neg(v{count})"


def dense_model():
    return onnx_model(f"(float[64,64] v0) => (float[64,64] y) {{ {layers()} }}", w=WEIGHTS)


def model_for_two_engines():
    """Only ONNX Runtime has Det, and only OpenVINO its own Swish."""
    graph = "(float[4,2,2] x) => (float[4] y) { a = Neg(x) d = Det(a) y = made.up.Swish(d) }"
    model = onnx.load(onnx_model(graph))
    model.graph.node[-1].domain = model.opset_import[1].domain = "org.openvinotoolkit"
    model.graph.value_info.append(
        onnx.helper.make_tensor_value_info("d", onnx.TensorProto.FLOAT, [4])
    )
    onnx.save(model, "model.onnx")
    return "model.onnx"


def plan(*arguments, budget=QUICKLY, **options):
    return nnlap("plan", *arguments, *budget, "--json", "-", **options).document


def saved_trials():
    """Other work on the machine keeps costs from the cache, so a test cannot know how many."""
    (file,) = Path("cache/costs").glob("*.json")
    return len(json.loads(file.read_text())["trials"])


def chosen(document):
    return document["results"][document["winner"]]


def test_it_races_each_executor_against_each_backend_and_hands_over_a_plan_that_runs():
    document = plan(dense_model(), "-o", "plan.json", budget=AMPLY)
    labels = {result["label"] for result in document["results"]}
    assert {"split, linear", "split, dataflow", "split, parallel"} <= labels
    assert {f"{engine}:cpu,threads={n}" for engine in ("ort", "openvino") for n in (1, 2)} <= labels
    for result in document["results"]:
        assert result["predicted_ms"] > 0
        assert result["latency_ms"]["n"] > 0
        assert result["check"]["status"] != "differs"
    planning = document["planning"]
    confirmed = planning.get("confirmation", {}).get("verdict") == "faster"
    assert document["winner"] == planning["best_split" if confirmed else "best_single"]

    result = run("model.onnx", "--plan", "plan.json")
    assert result["plan"]["segments"] == document["plan"]["segments"]
    assert result["plan"]["predicted_ms"] == pytest.approx(document["plan"]["predicted_ms"], 1e-3)


def test_the_table_says_what_won_and_why(examples):
    backends = ["-b", "litert", "-b", FAULTY_LITERT]
    text = nnlap("plan", examples / "small.tflite", *backends, *AMPLY, env={"FAULT": "slow"}).stdout
    assert "Predicted  Measured" in text
    assert "do not split: run it whole on litert:xnnpack,threads=1\n" in text
    assert "the best split (" in text


def test_a_model_that_no_backend_runs_whole_is_shared_among_them():
    document = plan(model_for_two_engines(), "-b", "ort", "-b", "openvino", "-o", "plan.json")
    assert "best_single" not in document["planning"]
    assert "speedup_over_best_single" not in document["plan"]
    values = ["-i", "4x2x2xf32=" + " 2 0 0 3" * 4, "--expect", "4xf32=5.985164"]
    assert operators_by_segment(run("model.onnx", "--plan", "plan.json", *values))[-1] == "2"


def test_such_a_model_gets_a_plan_on_the_shortest_budget():
    nnlap("plan", model_for_two_engines(), "--budget", "1ms", "-o", "plan.json")
    assert run("model.onnx", "--plan", "plan.json")["plan"]["segments"] == 2


def test_a_fast_backend_gets_all_but_the_operator_that_it_lacks():
    writer = TfliteWriter()
    y = x = writer.tensor([64, 256], name="x")
    weights = writer.constant(np.tile(WEIGHTS, [4, 4]))
    for _ in range(4):
        y = writer.operator(
            "FULLY_CONNECTED", [y, weights, -1], writer.tensor([64, 256]), "FullyConnectedOptions"
        )
    buckets = writer.tensor([64, 256], np.int32)
    writer.operator("BUCKETIZE", [y], buckets, "BucketizeOptions", boundaries=[1e6])
    writer.end_graph([x], [buckets])
    document = plan(save(writer), "-b", "litert:reference", "-b", "openvino", budget=AMPLY)
    assert document["results"][1]["status"] == "failed"
    split = document["results"][document["planning"]["best_split"]]
    backends = [segment["backend"].split(",")[0] for segment in split["plan"]["placement"]]
    assert (backends[0], backends[-1]) == ("openvino:cpu", "litert:reference")
    assert split["check"]["status"] == "pass"
    assert document["planning"]["confirmation"]["verdict"] == "faster"
    assert chosen(document) == split
    assert document["plan"]["speedup_over_best_single"] > 2


def test_an_operator_that_nothing_runs_is_named_and_no_plan_is_written():
    outcome = nnlap("plan", one_operator("MadeUp"), "-o", "plan.json", status=3)
    assert "no backend can run the model" in outcome.stderr
    assert "operator 0 (MadeUp 'y')" in outcome.stderr
    assert not Path("plan.json").exists()


def test_a_backend_whose_outputs_are_wrong_gets_no_part(examples):
    backends = ["-b", "litert:builtin", "-b", FAULTY_LITERT, "-b", "onert"]
    document = plan(examples / "small.tflite", *backends, budget=AMPLY, env={"FAULT": "idle"})
    assert document["results"][1]["check"]["status"] == "differs"
    splits = [result["plan"] for result in document["results"] if "plan" in result]
    assert splits
    assert "faulty" not in json.dumps(splits)
    assert document["winner"] != 1


def test_no_plan_is_made_if_every_output_is_unexpected():
    nnlap("plan", identity(), "--expect", "2x3xf32=77", "-o", "plan.json", "--budget", 1, status=1)
    assert not Path("plan.json").exists()


def test_costs_are_kept_for_the_same_model_and_shapes_only():
    model = onnx_model(f"(float[n,64] v0) => (float[n,64] y) {{ {layers()} }}", w=WEIGHTS)

    def trials(*arguments):
        # Two threads are not probed for a shared core, which would keep costs from the cache.
        return plan(model, "-b", "ort,threads=2", *arguments, budget=AMPLY)["planning"]["trials"]

    first = trials()
    assert (first["measured"] > 0, first["cached"]) == (True, 0)
    saved = saved_trials()
    assert saved == first["measured"] - first["disturbed"]
    second = trials()
    assert (second["cached"] > 0) == (saved > 0)
    if first["disturbed"] == 0:
        assert (second["measured"], second["cached"]) == (0, saved)
    assert trials("--dim", "n=2")["cached"] == 0
    assert trials("--remeasure")["cached"] == 0
    for file in Path("cache/costs").iterdir():
        file.write_text(file.read_text()[:99])
    assert trials()["cached"] == 0


def test_throttled_costs_serve_their_plan_and_are_not_kept():
    for name, value in {"type": "thermal-cpufreq-0", "cur_state": 2}.items():
        Path("sys/class/thermal/cooling_device0").mkdir(parents=True, exist_ok=True)
        Path("sys/class/thermal/cooling_device0", name).write_text(f"{value}\n")
    document = plan(dense_model(), "-b", "ort", env={"NNLAP_SYSFS": "sys"})
    trials = document["planning"]["trials"]
    assert trials["disturbed"] == trials["measured"] > 0
    assert chosen(document)["predicted_ms"] > 0
    assert plan("model.onnx", "-b", "ort")["planning"]["trials"]["cached"] == 0


def test_a_crash_of_the_yardstick_costs_only_the_yardstick(examples):
    backends = ["-b", FAULTY_LITERT, "-b", "litert:builtin", "-b", "onert"]
    fault = {"FAULT": "crash", "FAULT_FROM": "100"}  # After its check, and while costs are taken.
    document = plan(examples / "small.tflite", *backends, budget=AMPLY, env=fault)
    assert [result["status"] for result in document["results"][:3]] == ["failed", "ok", "ok"]
    assert all(result["predicted_ms"] > 0 for result in document["results"][1:3])
    assert chosen(document)["status"] == "ok"


def test_an_interrupted_plan_resumes(examples):
    command = [NNLAP, "plan", examples / "small.onnx", "-o", "plan.json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(Path("cache/costs").glob("*.json")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not Path("plan.json").exists()
    saved = saved_trials()
    assert (plan(examples / "small.onnx")["planning"]["trials"]["cached"] > 0) == (saved > 0)


def test_throughput_chooses_the_streams():
    document = plan(dense_model(), "-b", "ort", "--goal", "throughput", "-o", "plan.json")
    cpus = len(chosen(document)["device"]["cpus"])
    assert document["results"][0]["way"]["streams"] == cpus
    result = run("model.onnx", "--plan", "plan.json")
    assert result.get("way", {}).get("streams", 1) == document["plan"]["streams"]


def test_lower_precision_needs_a_tolerance():
    outcome = nnlap("plan", dense_model(), "-b", "openvino,precision=bf16", status=2)
    assert "--tolerance" in outcome.stderr
    document = plan("model.onnx", "--tolerance", "1e-9")
    assert chosen(document)["backend"]["precision"] == "f32"
    for result in document["results"]:
        assert (result["backend"]["precision"] != "f32") == (result["check"]["status"] == "differs")


def test_what_cannot_be_cut_still_gets_its_best_backend():
    model = onnx_model("(float[n] x) => (float[m] y) { a = Neg(x) y = Concat<axis=0>(a, a) }")
    document = plan(model, "-b", "ort,threads=1/2", "--feed", "y=x", "--steps", 3)
    assert "one shape" in document["planning"]["why_no_split"]
    assert document["plan"]["segments"] == 1


def run_natively(folder, segment, inputs):
    settings, path = dict(segment["settings"]), str(folder / segment["file"])
    if segment["engine"] == "openvino":
        return list(openvino.Core().compile_model(path, "CPU", settings)(inputs).values())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(settings.pop("intra_op_num_threads"))
    options.inter_op_num_threads = int(settings.pop("inter_op_num_threads"))
    level = int(settings.pop("graph_optimization_level"))
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel(level)
    for key, value in settings.items():
        options.add_session_config_entry(key, value)
    names = [port["name"] for port in segment["inputs"]]
    return onnxruntime.InferenceSession(path, options).run(
        None, dict(zip(names, inputs, strict=True))
    )


def run_export(folder, *inputs):
    settings = json.loads((folder / "settings.json").read_text())
    made = []

    def fetch(port):
        source = port["from"]
        return (
            inputs[source["input"]]
            if "input" in source
            else made[source["segment"]][source["output"]]
        )

    for segment in settings["segments"]:
        made.append(run_natively(folder, segment, [fetch(port) for port in segment["inputs"]]))
    return [fetch(port) for port in settings["outputs"]]


def test_an_export_runs_on_the_engines_alone():
    x = np.tile(np.diag([2, 3]).astype(np.float32), [4, 1, 1])
    plan(model_for_two_engines(), "-b", "ort", "-b", "openvino", "--export", "shipped")
    np.testing.assert_allclose(run_export(Path("shipped"), x)[0], 5.985164, rtol=1e-5)

    Path("shipped/segment_notes.txt").write_text("mine")
    plan(identity(), "-b", "ort,threads=2", "--export", "shipped")
    Path("shipped/segment_notes.txt").unlink()
    assert sorted(path.name for path in Path("shipped").iterdir()) == [
        "segment_0.onnx",
        "settings.json",
    ]
    assert Path("shipped/segment_0.onnx").read_bytes() == Path("model.onnx").read_bytes()
    assert run_export(Path("shipped"), np.ones([2, 3], np.float32))[0].sum() == 6


def test_an_export_overwrites_nobodys_files():
    Path("mine").mkdir()
    Path("mine/settings.json").write_text("{}")
    assert "other files" in nnlap("plan", identity(), "--export", "mine", status=2).stderr


def test_onerts_own_scheduler_runs_on_our_exec_time_file(examples):
    model = examples / "small.tflite"
    scheduled = ["run", model, "-b", "onert,set.USE_SCHEDULER=1", "--runs", 2]
    nnlap(*scheduled, status=3)
    Path("exec_time.json").write_text('{"acl_cl": {"Conv2D": {"1": [[250, 12]]}}}')
    plan(model, "-b", "onert", "-b", "litert", "--write-exec-time", "exec_time.json")
    nnlap(*scheduled)
    times = json.loads(Path("exec_time.json").read_text())
    assert times["acl_cl"] == {"Conv2D": {"1": [[250, 12]]}}
    assert {"Conv2D", "FullyConnected", "litert:xnnpack,threads=1"} <= times["cpu"].keys()


def test_onerts_own_exec_time_file_takes_the_place_of_probes(examples):
    model = examples / "small.tflite"
    profiling = "onert,set.USE_SCHEDULER=1,set.PROFILING_MODE=1,set.EXECUTOR=Dataflow"
    run(model, "-b", profiling)
    options = ["-b", "onert", "--cpus", 0, "--remeasure"]
    probed, read = (
        plan(model, *options, *reading, budget=AMPLY)["planning"]["trials"]["measured"]
        for reading in ([], ["--read-exec-time", "exec_time.json"])
    )
    assert read < probed

    Path("exec_time.json").write_text('{"cpu": {"Conv2D": {"0": [[1000]]}}}')
    outcome = nnlap("plan", model, "--read-exec-time", "exec_time.json", status=2)
    assert "'cpu': 'Conv2D': '0': each record" in outcome.stderr
