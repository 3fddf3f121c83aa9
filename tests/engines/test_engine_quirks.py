"""Where an engine, used in the plain way, would give wrong outputs or a misleading figure."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from examples.tflite_writer import TfliteWriter
from tests.support import models
from tests.support.devices import wait_for
from tests.support.processes import marked_processes, thread_masks
from tests.support.product import NNLAP, run

CPUS = os.sched_getaffinity(0)


@pytest.mark.parametrize("backend", ["litert", "litert:builtin", "onert", "openvino"])
def test_an_output_that_is_an_input_or_is_listed_twice(backend):
    writer = TfliteWriter()
    x = writer.tensor([1, 2], name="x")
    y = writer.operator("NEG", [x], writer.tensor([1, 2], name="y"))
    writer.end_graph([x], [y, x, y])
    run(models.save(writer), "-b", backend, "-i", "1 2", "--dump", "out.txt")
    assert Path("out.txt").read_text() == "1x2xf32=-1 -2\n1x2xf32=1 2\n1x2xf32=-1 -2\n"


def test_a_free_output_that_litert_works_out_beforehand_beside_one_that_it_cannot():
    writer = TfliteWriter()
    x = writer.tensor([-1], "?", name="x")
    shape = writer.operator("SHAPE", [x], writer.tensor([-1], "i4"), "ShapeOptions", outType=2)
    found = writer.operator("WHERE", [x], writer.tensor([-1, 1], "i8"))
    writer.end_graph([x], [shape, writer.operator("NEG", [found], writer.tensor([-1, 1], "i8"))])
    run(models.save(writer), "-i", "1 0 1 1", "--dump", "out.txt")
    assert Path("out.txt").read_text() == "1xi32=4\n3x1xi64=0 -2 -3\n"


def test_onert_is_not_traced_behind_our_back():
    result = run(models.scaling(), "-b", "onert", env={"TRACING_MODE": "1", "WORKSPACE_DIR": "."})
    assert result["status"] == "ok"
    assert os.listdir() == ["model.tflite"]  # noqa: PTH208


def test_irees_workers_are_each_streams_own_and_keep_to_the_cpus(examples, mark):
    def workers():
        return [mask for pid in marked_processes(mark) for mask in thread_masks(pid, "iree-worker")]

    arguments = [examples / "small.onnx", "-b", "iree:local-task,threads=2"]
    run(*arguments)
    command = [NNLAP, "run", *arguments, f"--cpus={min(CPUS)}", "--streams=2", "--time=600"]
    with subprocess.Popen(command) as process:
        try:
            wait_for(lambda: workers() == [{min(CPUS)}] * 4)
        finally:
            process.kill()


def test_two_iree_backends_in_one_plan(examples):
    arguments = [examples / "small.onnx", "-b", "iree:local-task,threads=2"]
    result = run(*arguments, "--place", "0-3=iree:local-sync")
    assert result["check"]["status"] == "pass"
    other = run(*arguments, "--place", "0-3=iree:local-task,set.task_worker_spin_us=5", status=3)
    assert "the same throughout" in json.dumps(other)
