"""An error names its real cause, once, and no name in it is obeyed by the terminal."""

import os
import re
from pathlib import Path

import onnx
import pytest

from tests.support import models
from tests.support.product import BRIEFLY, FAULTY_LITERT, NNLAP, nnlap, refusal

FORGERY = "n\nforged\x1b[2J"

# It mounts a disk of 64 KB, with $1 bytes of it taken, as TMPDIR.
IN_A_SMALL_TMPDIR = """
mount -t tmpfs -o size=64k tmpfs small && head -c "$1" /dev/zero > small/ballast
shift
TMPDIR=small exec "$@"
"""


def test_a_contrib_operators_shape_error_is_about_shapes():
    graph = "(float[2,3] a, float[k,2] b) => (float[2,2] y) { y = com.microsoft.FusedMatMul(a, b) }"
    model = onnx.load(models.onnx_model(graph))
    model.opset_import.add(domain="com.microsoft", version=1)
    onnx.save(model, "model.onnx")
    message = refusal("model.onnx", status=3)
    assert "FusedMatMul" in message
    assert "other shapes" in message
    assert "custom" not in message


@pytest.mark.parametrize(
    ("arguments", "taken"),
    [
        (["profile", "small.onnx", "-b", "ort"], 65536),
        (["profile", "small.onnx", "-b", "ort"], 61440),
        (["profile", "small.tflite", "-b", "onert"], 65536),
        (["profile", "small.tflite", "-b", "onert"], 61440),
        (["run", "small.tflite", "--place", "2=onert"], 65536),
    ],
)
def test_a_full_tmpdir_is_named(examples, arguments, taken):
    Path("small").mkdir()
    command, model, *flags = arguments
    script = ["--map-root-user", "--mount", "sh", "-c", IN_A_SMALL_TMPDIR, "sh", taken, NNLAP]
    outcome = nnlap(
        *script, command, examples / model, *flags, *BRIEFLY, program="unshare", status=3
    )
    assert "the disk is full" in outcome.stderr
    assert "TMPDIR" in outcome.stderr


@pytest.mark.parametrize("victim", ["killed", "runner killed"])
def test_a_kill_names_its_signal_and_not_the_shapes(victim):
    arguments = [models.scaling(shape=(-1, 2)), "-b", FAULTY_LITERT, "-b", "litert:builtin"]
    outcome = nnlap("compare", *arguments, *BRIEFLY, env={"FAULT": victim}, status=None)
    errors = outcome.stderr[outcome.stderr.index("error: ") :]
    assert errors.count("SIGKILL") == 1
    assert "other shapes" not in errors


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["run", "--dim", "k=3", *BRIEFLY], 0),  # A warning names the other dimension.
        (["run", "-i", "1.5.0"], 2),
        (["run", "-i", f"@{FORGERY}"], 2),
        (["run", "--dim", "k=2"], 3),  # The engine names the operator.
        (["run", "--dim", "k=2", "-b", "openvino"], 3),
        (["profile", "--dim", "k=3", *BRIEFLY], 0),
        (["inspect"], 0),
    ],
)
def test_no_name_starts_a_line_or_reaches_the_terminal(arguments, status):
    graph = "(float[n,3] a, float[k,2] b) => (float[n,2] y) { y = MatMul(a, b) }"
    model = onnx.load(models.onnx_model(graph))
    node, first = model.graph.node[0], model.graph.input[0]
    model.producer_name = node.name = first.name = node.input[0] = FORGERY
    first.type.tensor_type.shape.dim[0].dim_param = FORGERY
    onnx.save(model, "model.onnx")
    outcome = nnlap(arguments[0], "model.onnx", *arguments[1:], status=status)
    printed = outcome.stdout + outcome.stderr
    assert r"n\nforged\x1b[2J" in printed
    assert "\x1b" not in printed
    assert not re.search(r"^\s*forged", printed, re.M)


def test_a_refusal_that_several_candidates_share_is_given_once():
    model = models.one_operator("SIGN")
    backends = ["-b", "litert", "-b", f"onert:cpu/ruy,threads=1/{len(os.sched_getaffinity(0))}"]
    outcome = nnlap("compare", model, *backends, *BRIEFLY, status=None)
    assert outcome.stdout.count("onert could not") == outcome.stderr.count("onert could not") == 1
    assert outcome.stdout.count("for the same reason as onert:cpu,threads=1") == 3
    assert "onert:cpu,threads=1 and onert:cpu" in outcome.stderr
