"""However a command ends, it gives what it can, and leaves nothing behind for ever."""

import json
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import models
from tests.support.devices import wait_for
from tests.support.product import NNLAP, nnlap

pytestmark = pytest.mark.usefixtures("mark")


@pytest.fixture
def scratch(monkeypatch):
    folder = Path("scratch").absolute()
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@contextmanager
def measuring(*prefix):
    """A run of a zipped package, which needs a scratch folder, once it is timing."""
    package = shutil.make_archive("package", "zip", models.package(minor=2))
    command = [*prefix, NNLAP, "run", package, "--time=600", "--json=r.json", "--trace=t.json"]
    trace = Path("t.json")
    # Tests started under nohup would pass on their ignored SIGHUP, which nnlap heeds.
    reset = ["env", "--default-signal=HUP"]
    with subprocess.Popen([*reset, *command], stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: trace.exists() and b"timed run" in trace.read_bytes())
            # A block's runs reach the trace before the result, so wait for a later block.
            size = trace.stat().st_size
            time.sleep(0.2)
            wait_for(lambda: trace.stat().st_size > size)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_comes_again_still_gives_a_result(scratch, ending):
    with measuring() as process:
        while process.poll() is None:
            process.send_signal(ending)
            time.sleep(0.0005)
    assert process.returncode == 128 + ending
    assert json.loads(Path("r.json").read_text())["results"][0]["latency_ms"]["n"] > 0
    assert not [*scratch.iterdir(), *Path().glob(".*")]


def test_nohup_is_heeded():
    with measuring("nohup") as process:
        process.send_signal(signal.SIGHUP)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM


def test_what_a_kill_leaves_is_removed_but_not_what_is_in_use(scratch):
    own = scratch / "nnlap-builds"
    own.mkdir()
    another = ["inspect", models.identity(), "--json", "model.json"]
    with measuring():
        nnlap(*another)
        assert list(scratch.rglob("triple.tflite"))
        assert list(Path().glob(".nnlap-*"))
    nnlap(*another)
    assert [*scratch.iterdir(), *Path().glob(".*")] == [own]


def test_a_draft_in_the_cache_is_removed(scratch, examples):
    with subprocess.Popen([NNLAP, "run", examples / "small.onnx", "-b", "iree"]) as process:
        wait_for(lambda: list(Path("cache").glob(".nnlap-*")))
        process.kill()
    nnlap("inspect", examples / "small.onnx")
    assert not [*scratch.iterdir(), *Path("cache").iterdir()]


def test_a_disk_that_fills_midway_keeps_the_old_trace(examples):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    Path("t.json").write_text("the last trace")
    command = ["run", examples / "small.onnx", "--runs=5000", "--warmup=0", "--trace=t.json"]
    assert "median" in nnlap(*command, status=2, preexec_fn=limit_files).stdout
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "t.json": "the last trace"
    }
