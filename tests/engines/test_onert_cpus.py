"""onert's pool has a thread for every CPU, so it is held to as many CPUs as `threads=`."""

import contextlib
import os
import subprocess
import sysconfig
import threading
from pathlib import Path

import numpy as np
import pytest

from tests.interfaces.test_library import OK, Client
from tests.support.devices import wait_for
from tests.support.processes import marked_processes, onert_masks, thread_masks
from tests.support.product import NNLAP, ROOT, nnlap, warning_codes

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
        if own := onert_masks(process):
            return own, thread_masks(process)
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


@pytest.fixture
def open_session(examples, monkeypatch):
    """Opens the small example in libnnlap, at one thread, and sets its input."""
    monkeypatch.setenv("NNLAP_ENGINE_PATH", sysconfig.get_path("platlib"))
    clients = []

    def opened():
        clients.append(client := Client(ROOT / "build"))
        assert client.open(str(examples / "small.tflite"), b"onert,threads=1") == OK
        assert client.set(np.load(examples / "small_input.npy")) == OK
        return client

    yield opened
    os.sched_setaffinity(0, CPUS)
    for client in clients:
        client.api.nnlap_close(client.session)


def test_the_first_run_lists_no_threads(open_session):
    """A listing reads the name of each of the process's threads."""

    def reads():
        return int(Path("/proc/thread-self/io").read_text().partition("syscr:")[2].split()[0])

    bystanders, done = 100, threading.Event()
    try:
        for _ in range(bystanders):
            threading.Thread(target=done.wait).start()
        session = open_session()
        before = reads()
        assert session.run() == OK
        assert reads() - before < bystanders
    finally:
        done.set()


def test_threads_that_are_not_yet_listed_follow_another_sessions_run(open_session):
    for session, cpu in [(open_session(), min(CPUS)), (open_session(), max(CPUS))]:
        os.sched_setaffinity(0, {cpu})
        assert session.run() == OK
        assert {frozenset(mask) for mask in onert_masks("self")} == {frozenset({cpu})}
