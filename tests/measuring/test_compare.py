import contextlib
import itertools
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from examples.tflite_writer import TfliteWriter
from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, NNLAP, nnlap

SLOW = {"FAULT": "slow"}  # 20 ms a run, against microseconds.


def compare(*arguments, **options):
    """The document of a brief race, with what was printed."""
    outcome = nnlap("compare", *arguments, *BRIEFLY, "--json", "result.json", **options)
    return json.loads(Path("result.json").read_text()), outcome


def labels(document):
    return [result["label"] for result in document["results"]]


def test_the_slower_is_found_whichever_comes_first():
    for backends, verdict, winner in [
        (("litert", FAULTY_LITERT), "slower", 0),
        ((FAULTY_LITERT, "litert"), "faster", 1),
    ]:
        document, outcome = compare(
            models.scaling(), "-b", backends[0], "-b", backends[1], env=SLOW
        )
        (comparison,) = document["comparisons"]
        assert (comparison["a"], comparison["b"], comparison["verdict"]) == (0, 1, verdict)
        assert comparison["ratio_ci95"][0] < comparison["ratio"] < comparison["ratio_ci95"][1]
        assert document["winner"] == winner
        assert [result["latency_ms"]["n"] for result in document["results"]] == [12, 12]
        first, second = outcome.stdout.splitlines()[3:5]
        assert ("fastest" in first, "lib=" in second, "slower" in second) == (True, True, True)


def test_with_no_backend_named_it_takes_every_ready_one(examples):
    document, outcome = compare(examples / "small.tflite")
    counts = {1, len(os.sched_getaffinity(0))}
    threaded = ["litert:xnnpack", "litert:builtin", "openvino:cpu", "onert:cpu", "onert:ruy"]
    expected = {f"{name},threads={n}" for name in threaded for n in counts} | {
        "litert:reference,threads=1"
    }
    assert set(labels(document)) == expected
    assert "-b iree" in outcome.stderr
    timed = sum(result["status"] == "ok" for result in document["results"])
    assert len(document["comparisons"]) == timed * (timed - 1) // 2


def test_lists_sweep_but_paths_do_not():
    document, _ = compare(
        models.scaling(), "-b", "litert:xnnpack/builtin,threads=1/2", "-b", FAULTY_LITERT
    )
    assert labels(document)[:4] == [
        f"litert:{v},threads={n}" for v in ("xnnpack", "builtin") for n in (1, 2)
    ]
    assert len(labels(document)) == 5


def test_clear_losers_drop_out_but_not_the_runner_up():
    backends = ["-b", "litert", "-b", "litert:builtin", "-b", FAULTY_LITERT]
    outcome = nnlap("compare", models.scaling(), *backends, "--json", "-", env=SLOW)
    dropped = [result["stopped_by"] == "dropped" for result in outcome.document["results"]]
    assert dropped == [False, False, True]


def test_rounds_are_balanced_and_never_overlap():
    compare(models.scaling(), "-b", "litert", "-b", "litert:builtin", "--trace", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    blocks = sorted((e["ts"], e["dur"], e["pid"]) for e in events if e["name"] == "timed")
    order = [pid for _, _, pid in blocks]
    assert len(order) == 24
    assert all(order[i : i + 2] == order[i + 2 : i + 4][::-1] for i in range(0, 24, 4))
    assert all(a[0] + a[1] <= b[0] for a, b in itertools.pairwise(blocks))


def test_idle_workers_are_paused_and_an_interrupt_reports_and_ends_them():
    def children(pid):
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    def paused_worker():
        with contextlib.suppress(OSError, IndexError):
            for worker in children(children(process.pid)[0]):
                if "(stopped)" in Path(f"/proc/{worker}/status").read_text():
                    return worker

    backends = ["-b", "litert", "-b", "litert", "--time", "100", "--trace", "trace.json"]
    command = [NNLAP, "compare", models.scaling(), *backends, "--trace-limit", "0", "--json", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        trace = Path("trace.json")
        while not (
            trace.exists()
            and trace.read_text().count('"timed"') > 8
            and (worker := paused_worker())
        ):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        document = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 130
    assert [result["status"] for result in document["results"]] == ["interrupted"] * 2
    assert len(document["comparisons"]) == 1
    assert not Path(f"/proc/{worker}").exists()


@pytest.mark.parametrize("fault_from", ["0", "4"])
def test_a_backend_that_fails_is_a_row(fault_from):
    backends = ["-b", FAULTY_LITERT, "-b", "litert", "-b", "ort", "-b", "litert:builtin"]
    document, outcome = compare(
        models.scaling(), *backends, env={"FAULT": "crash", "FAULT_FROM": fault_from}
    )
    assert [result["status"] for result in document["results"]] == ["failed", "ok", "failed", "ok"]
    assert "latency_ms" not in document["results"][0]
    assert [(c["a"], c["b"]) for c in document["comparisons"]] == [(1, 3)]
    assert "failed: the engine crashed" in outcome.stdout
    assert "cannot run a model in tflite format" in outcome.stdout


def test_too_few_left_to_compare_is_a_failure():
    compare(models.scaling(), "-b", FAULTY_LITERT, "-b", "litert", env={"FAULT": "crash"}, status=3)


def test_a_fast_wrong_backend_never_wins_and_is_located(examples):
    backends = ["-b", FAULTY_LITERT, "-b", "litert", "--locate"]
    document, outcome = compare(examples / "branchy.tflite", *backends, env={"FAULT": "idle"})
    assert document["comparisons"][0]["verdict"] == "slower"
    assert document["winner"] == 1
    assert "DIFFERS" in next(line for line in outcome.stdout.splitlines() if "lib=" in line)
    divergence = document["results"][0]["divergence"]
    assert (divergence["index"], divergence["type"]) == (0, "CONV_2D")
    assert "divergence" not in document["results"][1]


def test_locate_finds_where_two_real_engines_part():
    """OpenVINO computes 64-bit integers in 32 bits."""
    model = models.onnx_model(
        """(int64[4] x) => (int64[4] y) {
            a = Add(x, x)  b = Abs(a)  square = Mul(b, b)  c = Neg(square)  y = Add(c, x) }"""
    )
    document, outcome = compare(
        model, "-b", "ort", "-b", "openvino", "-i", "4xi64=1 2 3 90001", "--locate"
    )
    divergence = document["results"][1]["divergence"]
    assert (divergence["index"], divergence["type"], divergence["name"]) == (2, "Mul", "square")
    assert "at operator 2, Mul 'square'" in outcome.stdout
    assert document["winner"] == 0


@pytest.mark.parametrize(
    ("first", "second", "status"), [("litert", FAULTY_LITERT, 1), (FAULTY_LITERT, "litert", 0)]
)
def test_the_gate(first, second, status):
    arguments = [models.scaling(), "-b", first, "-b", second, "--fail-if-slower", "5%"]
    document, outcome = compare(*arguments, env=SLOW, status=status)
    assert document["gate"]["too_slow"] == [1] * status
    assert ("too slow: " in outcome.stderr) == bool(status)


def test_the_gate_allows_what_is_within_it_but_no_failure():
    backends = ["-b", "litert", "-b", FAULTY_LITERT]
    compare(models.scaling(), *backends, "--fail-if-slower", 1e9, env=SLOW)
    compare(
        models.scaling(),
        *backends,
        "-b",
        "litert",
        "--fail-if-slower",
        1e9,
        env={"FAULT": "crash"},
        status=3,
    )


def rectifier(name, quantization=None):
    writer = TfliteWriter()
    kind = {"dtype": np.int8, "quantization": quantization} if quantization else {}
    x, y = (writer.tensor([1, 8], name=port, **kind) for port in "xy")
    writer.end_graph([x], [writer.operator("RELU", [x], y)])
    return models.save(writer, name)


def test_float_and_int8_get_the_same_samples():
    Path("samples").mkdir()
    np.save("samples/0.npy", np.float32([[1, 2, 3, 4, 5, 6, 7, 8]]))
    # At a scale of 0.25, the last two round to one value, so the first of them ranks highest.
    np.save("samples/1.npy", np.float32([[1, 2, 3, 4, 5, 6, 7, 7.1]]))
    document, outcome = compare(
        rectifier("float.tflite"), rectifier("int8.tflite", (0.25, -3)), "-i", "@samples"
    )
    assert labels(document) == ["float.tflite", "int8.tflite"]
    check = document["results"][1]["check"]
    assert (check["status"], check["samples"]) == ("pass", 2)
    assert check["against"].startswith("float.tflite")
    (output,) = check["outputs"]
    assert output["max_error"] == pytest.approx(0.1, rel=1e-4)
    assert (output["top1_agreement"], output["top5_agreement"]) == (0.5, 1)
    assert "50/100%" in outcome.stdout


def test_the_float_model_is_the_reference_wherever_it_stands():
    document, _ = compare(rectifier("int8.tflite", (0.25, -3)), rectifier("float.tflite"))
    assert all(result["check"]["against"].startswith("float") for result in document["results"])


def test_a_model_that_computes_something_else_is_marked():
    document, _ = compare(models.scaling(2, name="a.tflite"), models.scaling(3, name="b.tflite"))
    assert [result["check"]["status"] for result in document["results"]] == ["pass", "differs"]
    assert document["winner"] == 0


def test_unlike_models_each_have_their_own_reference(examples):
    document, outcome = compare(models.scaling(), examples / "small.onnx")
    assert [result["check"]["status"] for result in document["results"]] == ["pass", "pass"]
    assert "different inputs" in outcome.stderr


def test_what_is_expected_applies_to_each():
    arguments = [
        models.scaling(2, name="a.tflite"),
        models.scaling(3, name="b.tflite"),
        "--no-check",
    ]
    document, _ = compare(*arguments, "-i", "1x2xf32=1 2", "--expect", "1x2xf32=3 6", status=1)
    assert document["winner"] == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-b", "litert"], "nothing to compare"),
        (["-b", "litert", "-b", "nonesuch"], "no engine named"),
        (["-b", "litert,threads=1//2"], "needs a value"),
        (["--fail-if-slower", "-1"], "negative"),
        (["--fail-if-slower", "5", "--runs", "1"], "at least 8 runs"),
        (["--locate", "--no-check"], "excludes"),
        (["absent.tflite"], "absent.tflite"),
        (["-i", "3xf32=1"], "1x2"),
    ],
)
def test_bad_arguments(arguments, words):
    outcome = nnlap("compare", models.scaling(), *arguments, status=2)
    assert outcome.stdout == ""
    assert words in outcome.stderr
