"""`nnlap plan`. Which way is fastest is left to the benchmarks, unless a fault decides it."""

import json
import math
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest

from examples import splittable
from examples.tflite_writer import TfliteWriter
from tests.support.models import identity, model_for_two_engines, one_operator, onnx_model, save
from tests.support.product import AMPLY, FAULTY_LITERT, NNLAP, nnlap, operators_by_segment, run

QUICKLY = ["--budget", 8]
WEIGHTS = np.random.default_rng(0).uniform(-0.1, 0.1, [64, 64]).astype(np.float32)


def layers(count=3):
    steps = " ".join(f"m{i} = MatMul(v{i}, w) v{i + 1} = Tanh(m{i})" for i in range(count))
    return f"{steps} y = Neg(v{count})"


def dense_model():
    return onnx_model(f"(float[64,64] v0) => (float[64,64] y) {{ {layers()} }}", w=WEIGHTS)


def two_halves():
    Path("model.onnx").write_bytes(splittable.two_halves())
    return "model.onnx"


def bucketized_layers():
    """OpenVINO lacks the last operator, and LiteRT's reference kernels are slow at the others."""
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
    return save(writer)


def plan(*arguments, budget=QUICKLY, **options):
    return nnlap("plan", *arguments, *budget, "--json", "-", **options).document


def saved_trials():
    """Other work on the machine keeps costs from the cache, so a test cannot know how many."""
    (file,) = Path("cache/costs").glob("*.json")
    costs = json.loads(file.read_text())
    return len(costs["trials"]) + len(costs["profiles"])


def chosen(document):
    return document["results"][document["winner"]]


def labels(document):
    return [result["label"] for result in document["results"]]


def test_it_times_each_backend_and_hands_over_a_checked_plan_that_runs():
    document = plan(dense_model(), "-o", "plan.json", budget=AMPLY)
    listed = labels(document) + [each["label"] for each in document["planning"].get("left_out", [])]
    assert {f"{e}:cpu,threads={n}" for e in ("ort", "openvino") for n in (1, 2)} <= set(listed)
    for result in document["results"]:
        assert result["predicted_ms"] > 0
        assert result["latency_ms"]["n"] > 0
    assert len(document["comparisons"]) == math.comb(len(document["results"]), 2)
    assert chosen(document)["check"]["status"] == "pass"

    result = run("model.onnx", "--plan", "plan.json")
    assert result["plan"]["segments"] == document["plan"]["segments"]
    assert result["plan"]["predicted_ms"] == pytest.approx(document["plan"]["predicted_ms"], 1e-3)


def test_it_cuts_where_the_profiles_differ_and_says_which_operators_those_are():
    """Each engine takes several times as long as the other on one half."""
    arguments = [two_halves(), "-b", "ort", "-b", "openvino", *AMPLY, "--json", "plan.json"]
    text = nnlap("plan", *arguments).stdout
    document = json.loads(Path("plan.json").read_text())
    segments = document["plan"]["placement"]
    assert [segments[i]["backend"].split(":")[0] for i in (0, -1)] == ["openvino", "ort"]
    assert document["planning"]["gain_bound"] > 1.5
    spots = {(spot.get("type"), spot["backend"]) for spot in document["planning"]["slow_spots"]}
    assert spots & {("LRN", "ort:cpu,threads=1"), ("Sin", "openvino:cpu,threads=1")}
    assert re.search(r"(LRN|Sin)[^:]*: .* of its time; .* on ", text)
    assert "no split can be more than" in text


def test_operators_too_small_for_a_profiler_do_not_count_as_free():
    """OpenVINO's counts whole microseconds. On one CPU, a chain can gain little."""
    graph = f"(float[1,64] v0) => (float[1,64] y) {{ {layers(100)} }}"
    model = onnx_model(graph, w=WEIGHTS)
    document = plan(model, "-b", "ort", "-b", "openvino", "--cpus", 0, budget=AMPLY)
    assert document["planning"]["gain_bound"] < 3


def test_a_dear_end_is_named_as_work_that_could_leave_the_model():
    sines = " ".join(f"v{i + 1} = Sin(v{i})" for i in range(30))
    graph = f"(float[512,64] v0) => (float[512,1] y) {{ {sines} y = MatMul(v30, w) }}"
    text = nnlap("plan", onnx_model(graph, w=WEIGHTS[:, :1]), "-b", "ort", *AMPLY).stdout
    assert "Sin in operators 0-29" in text
    assert "this is preprocessing, which could leave the model" in text


def test_where_the_bound_is_small_no_split_is_tried():
    document = plan(dense_model(), "-b", "ort", budget=AMPLY)
    assert document["planning"]["gain_bound"] == pytest.approx(1)
    assert "could gain enough" in document["planning"]["why_no_split"]
    (file,) = Path("cache/costs").glob("*.json")
    assert all("; all on" in t["placement"] for t in json.loads(file.read_text())["trials"])


def test_a_hopeless_backend_is_neither_checked_nor_raced(examples):
    backends = ["-b", "litert", "-b", FAULTY_LITERT]
    arguments = [examples / "small.tflite", *backends, *AMPLY, "--json", "plan.json"]
    text = nnlap("plan", *arguments, env={"FAULT": "slow"}).stdout
    assert "Predicted  Measured" in text
    assert "do not split: run it whole on litert:xnnpack,threads=1" in text
    slow = json.loads(Path("plan.json").read_text())["results"][1]
    assert (slow["check"]["status"], slow["latency_ms"]["n"]) == ("unchecked", 2)


def test_the_shortest_budget_gives_one_checked_answer_and_says_what_was_left_out(examples):
    document = plan(examples / "small.tflite", budget=["--budget", "1ms"])
    assert [result["check"]["status"] for result in document["results"]] == ["pass"]
    assert "gain_bound" not in document["planning"]
    reasons = {each["reason"] for each in document["planning"]["left_out"]}
    assert "the budget was short" in reasons


@pytest.mark.parametrize(
    ("model", "backend", "tried"),
    [
        ("small.onnx", "ort,threads=2", ["optimization=", "dynamic_block_base=", "spinning="]),
        ("small.onnx", "openvino", ["SNIPPETS_MODE="]),
        ("small.tflite", "litert", ["flags=67", "flags=35"]),
    ],
)
def test_each_setting_is_tried_and_keeps_the_outputs_and_needs_no_trust(
    examples, model, backend, tried
):
    settings = plan(examples / model, "-b", backend, budget=AMPLY)["planning"]["settings"]
    for trial, key in zip(settings, tried, strict=True):
        assert key in trial["backend"]
        run(examples / model, "-b", trial["backend"], "--save-plan", "plan.json")
        assert run(examples / model, "--plan", "plan.json")["check"]["status"] == "pass"


def model_for_openvino_alone():
    """Only OpenVINO has its Swish, so it is its own reference."""
    model = onnx.load(
        onnx_model("(float[4] x) => (float[4] y) { a = Neg(x) y = made.up.Swish(a) }")
    )
    model.graph.node[-1].domain = model.opset_import[1].domain = "org.openvinotoolkit"
    onnx.save(model, "model.onnx")
    return "model.onnx"


def test_neither_a_setting_nor_a_cut_lets_kernels_vouch_for_themselves():
    backends = ["-b", "openvino", "-b", "openvino,set.SNIPPETS_MODE=DISABLE"]
    options = [*backends, "--place", "1=openvino,threads=2", "--runs", 4, "--json", "-"]
    results = nnlap("compare", model_for_openvino_alone(), *options).document["results"]
    assert [result["check"]["status"] for result in results] == ["unchecked"] * 4


@pytest.mark.parametrize("other", ["openvino,threads=2", "ort"])
def test_a_segment_is_not_checked_against_its_own_kernels(other):
    model = model_for_openvino_alone()
    result = run(model, "-b", "openvino", "--place", f"0={other}", "--save-plan", "plan.json")
    assert result["check"]["status"] == "unchecked"
    assert "kernels of the reference" in result["check"]["reason"]
    options = ["-b", "openvino", "--plan", "plan.json", "--runs", 4, "--json", "-"]
    results = nnlap("compare", model, *options).document["results"]
    assert [result["check"]["status"] for result in results] == ["unchecked"] * 2


def test_a_segment_on_the_references_kernels_passes_once_others_agree_with_them(examples):
    result = run(examples / "branchy.tflite", "-b", "litert", "--place", "0=litert:builtin")
    assert result["check"]["against"].startswith("litert:builtin")
    assert result["check"]["status"] == "pass"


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
    document = plan(bucketized_layers(), "-b", "litert:reference", "-b", "openvino", budget=AMPLY)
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
    backends = ["-b", "litert:reference", "-b", FAULTY_LITERT, "-b", "onert"]
    document = plan(examples / "small.tflite", *backends, budget=AMPLY, env={"FAULT": "idle"})
    assert document["results"][1]["check"]["status"] == "differs"
    assert "faulty" not in json.dumps([document["plan"], document["planning"]])
    assert chosen(document)["check"]["status"] == "pass"


def test_one_that_goes_wrong_after_many_runs_is_not_chosen(examples):
    backends = ["-b", FAULTY_LITERT, "-b", "litert:reference"]
    fault = {"FAULT": "idle", "FAULT_FROM": "30"}
    document = plan(examples / "small.tflite", *backends, budget=AMPLY, env=fault)
    assert document["results"][0]["check"]["status"] == "differs"
    assert chosen(document)["label"].startswith("litert:reference")
    assert chosen(document)["check"]["status"] == "pass"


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
    assert chosen(document)["check"]["status"] == "pass"


def test_an_interrupted_plan_resumes(examples):
    command = [NNLAP, "plan", examples / "small.onnx", "-o", "plan.json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(Path("cache/costs").glob("*.json")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert not Path("plan.json").exists()
    (file,) = Path("cache/costs").glob("*.json")
    profiles = json.loads(file.read_text())["profiles"]
    # An engine is profiled on its fastest threads, which two plans need not agree on.
    backends = [f"--backend={profile['backend'].split()[0]}" for profile in profiles]
    trials = plan(examples / "small.onnx", *backends, budget=AMPLY)["planning"]["trials"]
    assert trials["cached"] >= len(profiles) > 0


def test_throughput_chooses_the_streams():
    document = plan(dense_model(), "-b", "ort", "--goal", "throughput", "-o", "plan.json")
    cpus = len(chosen(document)["device"]["cpus"])
    assert document["results"][0]["way"]["streams"] == cpus
    result = run("model.onnx", "--plan", "plan.json")
    assert result.get("way", {}).get("streams", 1) == document["plan"]["streams"]


def test_throughput_races_a_pipeline_against_the_streams():
    document = plan(dense_model(), "-b", "ort", "--goal", "throughput", budget=AMPLY)
    pipeline = document["results"][labels(document).index("split, pipeline")]
    assert {segment["worker"] for segment in pipeline["plan"]["placement"]} == {0, 1}
    assert pipeline["way"]["streams"] > 2
    assert pipeline["inferences_per_second"] > 0


def test_a_trial_in_one_stream_is_set_against_the_leaders_rate(examples):
    """Each run sleeps, so two streams have twice the rate of one, whatever the threads."""
    arguments = ["-b", f"{FAULTY_LITERT},threads=2/1", "--goal", "throughput"]
    document = plan(examples / "small.tflite", *arguments, budget=AMPLY, env={"FAULT": "slow"})
    one_stream, streams = (result["predicted_ms"] for result in document["results"][:2])
    assert one_stream > 1.5 * streams
    assert all(trial["ratio"] > 0.7 for trial in document["planning"]["settings"])


def test_lower_precision_needs_a_tolerance():
    outcome = nnlap("plan", dense_model(), "-b", "openvino,precision=bf16", status=2)
    assert "--tolerance" in outcome.stderr
    document = plan("model.onnx", "--tolerance", "1e-9")
    assert chosen(document)["backend"]["precision"] == "f32"
    for result in document["results"]:
        assert result["backend"]["precision"] == "f32" or result["check"]["status"] != "pass"


def test_it_says_when_no_backend_offers_a_lower_precision():
    model = onnx_model("(int32[4] x) => (int32[4] y) { y = Neg(x) }")
    assert "offers a lower precision" in nnlap("plan", model, "--tolerance", 0.01, *QUICKLY).stderr


def test_one_end_gets_a_lower_precision_that_the_whole_cannot_have():
    """Bf16 loses the first layer's small differences between large values."""
    weights = np.random.default_rng(0).normal(0, 0.04, [512, 512]).astype(np.float32)
    steps = " ".join(f"m{i} = MatMul(v{i}, w) v{i + 1} = Tanh(m{i})" for i in range(6))
    head = "a = Add(x, big) b = MatMul(a, one) v0 = Sub(b, big)"
    graph = f"(float[128,512] x) => (float[128,512] v6) {{ {head} {steps} }}"
    constants = {"w": weights, "big": np.float32([500]), "one": np.eye(512, dtype=np.float32)}
    backends = ["-b", "openvino", "-b", "openvino,precision=bf16", "--tolerance", 0.05]
    document = plan(onnx_model(graph, **constants), *backends, budget=AMPLY)
    lowered = document["results"][1]
    assert chosen(document)["check"]["status"] == "pass"
    # Not every CPU has bf16, or gains from it.
    if (
        lowered["status"] == "ok"
        and lowered["predicted_ms"] < 0.7 * document["results"][0]["predicted_ms"]
    ):
        assert lowered["check"]["status"] == "differs"
        assert [segment["precision"] for segment in document["plan"]["placement"]] == [
            "f32",
            "bf16",
        ]


def test_what_cannot_be_cut_still_gets_its_best_backend():
    model = onnx_model("(float[n] x) => (float[m] y) { a = Neg(x) y = Concat<axis=0>(a, a) }")
    document = plan(model, "-b", "ort,threads=1/2", "--feed", "y=x", "--steps", 3)
    assert "one shape" in document["planning"]["why_no_split"]
    assert document["plan"]["segments"] == 1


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
