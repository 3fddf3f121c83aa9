"""onert's pool has a thread for every CPU, so it is held to as many CPUs as `threads=`."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.devices import wait_for
from tests.support.processes import marked_processes, onert_masks
from tests.support.product import NNLAP, nnlap, warning_codes

CPUS = os.sched_getaffinity(0)


@contextlib.contextmanager
def running(*arguments):
    with subprocess.Popen([NNLAP, "run", *arguments, "--time=600", "--no-check"]) as process:
        try:
            yield
        finally:
            process.kill()


def masks(mark):
    """Those of onert's own threads, and those of the other threads in their process."""
    for process in marked_processes(mark):
        with contextlib.suppress(OSError):
            if own := onert_masks(process):
                tasks = Path(f"/proc/{process}/task").iterdir()
                return own, [os.sched_getaffinity(int(task.name)) for task in tasks]
    return [], []


@pytest.mark.parametrize("placing", [[], ["--place", "2-3=litert"]])
def test_one_thread_takes_no_more_than_one_cpus_time(examples, placing):
    arguments = [
        "-b",
        "onert,threads=1",
        *placing,
        "--runs=8",
        "--warmup=1",
        "--no-check",
        "--json=-",
    ]
    result = nnlap("run", examples / "branchy.tflite", *arguments).result
    assert result["backend"]["threads"] == 1
    assert result["cpu_ms"] < 1.15 * result["latency_ms"]["mean"]
    assert "threads" not in warning_codes(result)


@pytest.mark.parametrize(
    ("flags", "count", "allowed"),
    [
        (["-b", "onert,threads=1"], 1, CPUS),
        (["-b", "onert,threads=2"], 2, CPUS),
        (["-b", "onert,threads=2", f"--cpus={max(CPUS)}"], 1, {max(CPUS)}),
        (
            ["-b", f"onert,cpus={max(CPUS)}", "--place", f"0=litert,cpus={min(CPUS)}"],
            1,
            {max(CPUS)},
        ),
    ],
)
def test_the_pool_keeps_to_the_cpus_that_it_may_have(examples, mark, flags, count, allowed):
    def is_held():
        own, _ = masks(mark)
        return own and all(mask == own[0] <= allowed and len(mask) == count for mask in own)

    with running(examples / "branchy.tflite", *flags):
        wait_for(is_held)


def test_streams_have_a_cpu_each_and_the_pool_has_both(examples, mark):
    def are_apart():
        own, every = masks(mark)
        alone = {min(mask) for mask in every if len(mask) == 1}
        return len(alone) == 2 and all(mask == alone for mask in own)

    with running(examples / "branchy.tflite", "-b", "onert,threads=1", "--streams=2"):
        wait_for(are_apart)
