"""--cpus big on the strict phone, whose big core is paused while it is idle."""

import json
import subprocess
from pathlib import Path

import pytest

from examples.tflite_writer import TfliteWriter
from tests.support.arm64.big_core import SECONDS_TO_PAUSE, Waking
from tests.support.arm64.phone import WORK_FOLDER
from tests.support.arm64.programs import cross_compile
from tests.support.devices import BIG, wait_for
from tests.support.models import save, scaling
from tests.support.product import NNLAP, ROOT, nnlap, refusal, run, warning_codes

pytestmark = [pytest.mark.xdist_group("arm64"), pytest.mark.usefixtures("with_arm64_kit")]

ADB = ["-d", "adb"]
ON_BIG = [*ADB, "--cpus", "big"]
# faulty_litert.c adds this to a slow run.
SLOW_NS = 20_000_000


@pytest.fixture
def core(strict_phone):
    strict_phone.big_core.pause(Waking.AFTER_A_REFUSAL)
    return strict_phone.big_core


@pytest.fixture
def telltale(strict_phone, adb, arm64_kit):
    """A LiteRT that is slow on the big core only, so that a quick run gives another core away."""
    real = arm64_kit / "lib/nnlap/engines/ai_edge_litert/libLiteRt.so"
    adb.adb("push", real, WORK_FOLDER)
    flags = ["-shared", "-fPIC", f"-Wl,--no-as-needed,-rpath,{WORK_FOLDER}"]
    flags += [f"-L{real.parent}", "-lLiteRt"]
    library = cross_compile(ROOT / "tests/support/faulty_litert.c", "libtelltale.so", *flags)
    strict_phone.environment |= {"FAULT": "slow", "FAULT_CPU": str(BIG)}
    return f"litert,lib={library}"


def two_steps():
    writer = TfliteWriter()
    x = writer.tensor([1, 2], name="x")
    y = writer.operator("LOGISTIC", [x], writer.tensor([1, 2]))
    writer.end_graph([x], [writer.operator("TANH", [y], writer.tensor([1, 2], name="y"))])
    return save(writer)


def test_the_core_is_woken_and_every_run_is_on_it(core, telltale):
    result = run(scaling(), *ON_BIG, "-b", telltale, "--no-check")
    assert result["device"]["cpus"] == [BIG]
    assert min(result["samples_ns"]) >= SLOW_NS
    assert core.refusals > 0
    little = run(scaling(), *ADB, "--cpus", "little", "-b", telltale, "--no-check")
    assert min(little["samples_ns"]) < SLOW_NS


def test_a_program_is_started_on_the_woken_core(core):
    outcome = nnlap("exec", *ON_BIG, "--", "grep", "Cpus_allowed_list", "/proc/self/status")
    assert outcome.stdout == f"Cpus_allowed_list:\t{BIG}\n"
    assert core.refusals > 0


def test_a_core_that_never_wakes_is_listed_and_gives_no_number(core):
    core.pause(Waking.NEVER)
    (device,) = nnlap("devices", *ADB, "--json", "-").document["devices"]
    assert device["clusters"][-1]["cpus"] == [BIG]
    assert "paused" in refusal(scaling(), *ON_BIG, status=3)
    assert "paused" in refusal(two_steps(), *ADB, "--place", "TANH=litert,cpus=big", status=3)


def test_runs_that_are_short_of_a_core_are_marked(core):
    threads = ["-b", "litert,threads=all", "--no-check"]
    core.pause(Waking.NEVER)
    result = run(scaling(), *ADB, *threads)
    assert result["throttled_samples"] == [[0, 11]]
    assert "throttled" in warning_codes(result)


def test_a_delay_that_lets_the_core_pause_gives_no_number(core):
    delay = ["--delay", 3 * SECONDS_TO_PAUSE, "--runs", 2, "--warmup", 0]
    assert "paused" in refusal(scaling(), *ON_BIG, *delay, "--no-check", status=3)


@pytest.mark.parametrize(
    ("part", "waking"),
    [("model", Waking.WHEN_BUSY), ("model", Waking.NEVER), ("segment", Waking.WHEN_BUSY)],
)
def test_runs_that_are_moved_off_the_core_are_never_reported(core, telltale, part, waking):
    trace = Path("trace.json")
    placing = {
        "model": ["--cpus", "big", "-b", telltale],
        "segment": ["-b", f"{telltale},cpus=little", "--place", f"TANH={telltale},cpus=big"],
    }[part]
    command = [NNLAP, "run", two_steps(), *ADB, *placing, "--no-check", "--warmup=0", "--runs=150"]
    command += ["--trace", trace, "--trace-limit=0", "--json=-"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        wait_for(
            lambda: (
                process.poll() is not None or (trace.exists() and '"timed"' in trace.read_text())
            )
        )
        wait_for(lambda: core.pause_if_in_use(waking))
        stdout, stderr = process.communicate(timeout=300)
    (result,) = json.loads(stdout)["results"]
    if waking == Waking.NEVER:
        assert (process.returncode, result["status"]) == (3, "failed")
        assert "latency_ms" not in result
        assert "paused" in stderr
    else:
        assert process.returncode == 0, stderr
        assert len(result["samples_ns"]) == 150
        assert min(result["samples_ns"]) >= SLOW_NS
