"""The child that makes variants, and their cache, through `nnlap tune`."""

import contextlib
import os
import signal
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.devices import wait_for
from tests.support.processes import marked_files
from tests.support.product import NNLAP, nnlap
from tests.support.schemas import validated
from tests.tuning.support import ON_ORT, samples, stack, tune
from tools.print_pins import read_pins

QUICKLY = [*ON_ORT, "--cpus", str(min(os.sched_getaffinity(0))), "-i", "@samples"]


@pytest.fixture
def model():
    samples(1, width=64)
    return stack(width=64, layers=2)


@contextlib.contextmanager
def tuning_with_its_child(model, mark):
    def children():
        return [pid for pid, line in marked_files(mark, "cmdline").items() if "\0-I\0-B\0" in line]

    command = [NNLAP, "tune", model, "-o", "tuned", *QUICKLY, "--json", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        yield process, wait_for(children)[0]


def test_variants_are_cached_by_content_and_a_damaged_one_is_made_again(model):
    def cached():
        variants = tune(model, *QUICKLY, "--recipe", "int8-dynamic")["tuning"]["variants"]
        return {variant["name"]: variant["cached"] for variant in variants[1:]}

    Path("numpy.py").write_text("raise SystemExit('the working folder was imported from')")
    assert cached() == {"lossless": False, "int8-dynamic": False}
    (variant,) = Path("cache/variants").glob("*/int8-dynamic-*.onnx")
    variant.write_bytes(variant.read_bytes()[:100])
    model = Path(model).rename("renamed.onnx")
    assert cached() == {"lossless": True, "int8-dynamic": False}


def test_another_child_takes_over_from_one_that_died(model, mark):
    with tuning_with_its_child(model, mark) as (process, child):
        wait_for(lambda: list(Path("cache/variants").glob("*/recipes-*.json")))
        os.kill(child, signal.SIGKILL)
        variants = validated("result", process.communicate()[0])["tuning"]["variants"]
    made = [variant["name"] for variant in variants if "error" not in variant]
    assert len(made) >= max(4, len(variants) - 1)


def test_ctrl_c_ends_the_child_and_leaves_no_scratch_files(model, mark):
    with tuning_with_its_child(model, mark) as (process, child):
        os.kill(child, signal.SIGSTOP)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=20)
    assert process.returncode == 130
    assert not list(Path("cache").glob(".nnlap-tmp.*"))


def test_missing_tools_are_named_with_the_command_that_installs_them(examples):
    Path("packages").mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith("ai_edge_quantizer"):
            Path("packages", entry.name).symlink_to(entry)
    environment = {"NNLAP_ENGINE_PATH": str(Path("packages").absolute())}
    outcome = nnlap("tune", examples / "small.tflite", "-o", "tuned", status=3, env=environment)
    (pin,) = [pin for pin in read_pins()["without-dependencies"] if "quantizer" in pin]
    assert "not installed: ai-edge-quantizer\n" in outcome.stderr
    assert f"pip install --no-deps {pin}`" in outcome.stderr
