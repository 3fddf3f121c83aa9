"""--memory-limit, by what the kernel says that the workers hold."""

import re
import threading

import numpy as np
import pytest

from tests.support.models import onnx_model
from tests.support.processes import marked_files
from tests.support.product import nnlap, run, warning_codes

BACKENDS = ["-b", "ort,threads=1/2", "-b", "openvino,threads=1/2"]


@pytest.fixture
def heavy():
    """A model of 64 MB, and the most kB that one of its workers holds."""
    weights = np.random.default_rng(0).uniform(-0.1, 0.1, [2, 2048, 4096]).astype(np.float32)
    text = "(float[1,2048] x) => (float[1,2048] y) { h=MatMul(x, a) r=Relu(h) y=MatMul(r, b) }"
    model = onnx_model(text, a=weights[0], b=weights[1].T.copy())
    peaks = [
        run(model, "-b", engine, "--no-check")["memory_kb"]["peak_rss"]
        for engine in ("ort", "openvino")
    ]
    return model, max(peaks)


def held_kb(mark):
    runners = [text for text in marked_files(mark, "status").values() if "nnlap-runner" in text]
    return sum(map(int, re.findall(r"VmRSS:\s*(\d+)", "".join(runners))))


def watched(mark, *arguments):
    """A command's document, and the most kB that its runner and workers were seen to hold."""
    seen = []
    done = threading.Event()

    def watch():
        while not done.wait(0.01):
            seen.append(held_kb(mark))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        document = nnlap(*arguments, "--json", "-").document
    finally:
        done.set()
        watcher.join()
    return document, max(seen)


def results_with_room_for_two(heavy, mark, *command):
    model, one = heavy
    limit = int(2.2 * one)
    document, held = watched(mark, *command, model, *BACKENDS, "--memory-limit", f"{limit}K")
    assert one / 2 < held <= limit
    results = document["results"]
    assert {result["status"] for result in results} == {"ok"}
    assert len(document["comparisons"]) == len(results) * (len(results) - 1) // 2
    return results, results[document["winner"]]


def test_a_race_keeps_within_the_limit_and_still_compares_every_pair(heavy, mark):
    results, _ = results_with_room_for_two(heavy, mark, "compare", "--runs", 8)
    assert {result["check"]["status"] for result in results} == {"pass"}
    in_groups = any("in groups" in note for note in results[0]["notes"])
    assert in_groups != ("unpaired" in warning_codes(results[0]))


def test_so_does_a_plan(heavy, mark):
    _, chosen = results_with_room_for_two(heavy, mark, "plan", "--budget", 10)
    assert chosen["check"]["status"] == "pass"


def test_with_room_for_one_the_check_and_the_race_both_take_turns(heavy, mark):
    model, one = heavy
    limit = int(1.1 * one)
    arguments = ["-b", "ort", "-b", "openvino", "--runs", 8, "--memory-limit", f"{limit}K"]
    document, held = watched(mark, "compare", model, *arguments)
    assert held <= limit
    for result in document["results"]:
        assert result["check"]["status"] == "pass"
        assert "unpaired" in warning_codes(result)


def test_a_worker_that_is_past_the_limit_alone_fails_with_its_size(heavy):
    outcome = nnlap("run", heavy[0], "--memory-limit", "20M", status=3)
    assert re.search(r"it needs \d+ MB of memory, and --memory-limit allows \d+ MB", outcome.stderr)
