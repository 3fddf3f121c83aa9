"""Names that hold the very signs which divide an argument."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.support import models
from tests.support.product import nnlap, operators_by_segment, refusal, run


def renamed(path, **names):
    """ONNX's text syntax takes only plain names, so this puts others in their place."""
    model = onnx.load(path)
    for port in [*model.graph.input, *model.graph.output]:
        port.name = names.get(port.name, port.name)
    for node in model.graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("name", ["k=v", "scope/x:0", "k=@v", "2xf32", "7"])
def test_a_port_is_found_whatever_its_name_holds(name):
    model = renamed(models.difference(), b=name, s=f"{name}=out")
    np.save("n=1.npy", np.array([1, 2], np.float32))
    inputs = ["-i", f"{name}=@n=1.npy", "-i", "10 20", "--shape", f"{name}=2"]
    outputs = ["--expect", "d=2xf32=9 18", "--dump", f"{name}=out=sum=1.npy"]
    assert run(model, *inputs, *outputs)["expect"]["status"] == "pass"
    assert np.load("sum=1.npy").tolist() == [11, 22]


def test_a_name_that_is_a_number_outranks_the_position():
    model = renamed(models.difference(), a="1", b="0")
    result = run(model, "-i", "0=1 2", "-i", "1=10 20", "--expect", "d=9 18")
    assert result["expect"]["status"] == "pass"


def test_a_path_with_an_equals_sign_needs_no_port():
    np.save("x=1.npy", np.ones((2, 3), np.float32))
    run(models.identity(), "-i", "@x=1.npy", "--dump", "run=1.npy")
    assert np.load("run=1.npy").sum() == 6


@pytest.mark.parametrize("value", ["k=v=@x.bin", "k=v=2x3xf32=@x.bin", "2x3xf32=@x.bin"])
def test_a_given_file_is_not_overwritten_however_it_is_named(value):
    Path("x.bin").write_bytes(bytes(24))
    model = renamed(models.identity(), x="k=v")
    assert "given to --input" in refusal(model, "-i", value, "--dump", "x.bin")


def test_an_operators_name_outranks_a_list():
    chain = "(float[2] x) => (float[2] y) { a = Neg(x) b = Abs(a) c = Exp(b) y = Sqrt(c) }"
    model = renamed(models.onnx_model(chain), c="a,b")
    assert operators_by_segment(run(model, "--place", "a,b=openvino")) == ["0-1", "2", "3"]
    assert "name 'z'" in refusal(model, "--place", "a, z=openvino")


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ("--shape=x=3xtwo", "--shape: '3xtwo' is not a shape"),
        ("--reshape=3xtwo", "--reshape: '3xtwo' is not a shape"),
        ("--dim=batch", "--dim: 'batch' is not NAME=SIZE"),
        ("--dim=batch=1/many", "'many' is not a size"),
        ("--feed=y", "--feed: 'y' is not OUTPUT=INPUT"),
        ("--memory-limit=800", "as in 800M"),
    ],
)
def test_a_malformed_value_is_refused_before_the_model_is_opened(option, named):
    assert named in refusal("absent.onnx", option)


@pytest.mark.parametrize(
    ("command", "size"),
    [("run", "800M"), ("compare", "800MB"), ("profile", "2G"), ("plan", "1.5GiB")],
)
def test_each_measuring_command_takes_a_memory_limit(command, size):
    message = nnlap(command, "absent.onnx", "--memory-limit", size, status=2).stderr
    assert "absent.onnx" in message
    assert "--memory-limit" not in message
