"""Presses Tab in the real shells, and sees which arguments the command then gets."""

import json
import re
from pathlib import Path

import pytest

from tests.support.product import NNLAP, ROOT, nnlap
from tests.support.shells import Shell

FILES = ["my model.onnx", "it's $x.tflite", "some photos/a cat.png", "out=1.npy", "sole/b.npy"]
FILES += ["café `id`!.npy"]


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    for name in FILES:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    with Shell(request.param, folder, f"source <('{NNLAP}' completion {request.param})") as shell:
        yield shell


@pytest.mark.parametrize(
    ("keys", "arguments"),
    [
        ("prof\t", ["profile"]),
        ("--ver\t", ["--version"]),
        ("run --no-c\tx", ["run", "--no-check", "x"]),
        ("diff --no-c\t", ["diff", "--no-c"]),
        ("plan --goal t\t", ["plan", "--goal", "throughput"]),
        ("plan --goal=l\tx", ["plan", "--goal=latency", "x"]),
        ("run --executor pi\t", ["run", "--executor", "pipeline"]),
        ("run -b litert:ref\t", ["run", "-b", "litert:reference"]),
        ("run --backend=ort:w\t", ["run", "--backend=ort:webgpu"]),
        ("compare -b ort -b iree:v\t", ["compare", "-b", "ort", "-b", "iree:vulkan"]),
        ("run --place 0-3=litert:b\t", ["run", "--place", "0-3=litert:builtin"]),
        ("run -d ss\tboard", ["run", "-d", "ssh:board"]),
        ("run --runs my\t", ["run", "--runs", "my"]),
        ("run my\t", ["run", "my model.onnx"]),
        ("run my\\ m\t", ["run", "my model.onnx"]),
        ("run 'my m\t", ["run", "my model.onnx"]),
        ("run --runs 5 -v my\t", ["run", "--runs", "5", "-v", "my model.onnx"]),
        ("run --reshape my\t", ["run", "--reshape", "my model.onnx"]),
        ("compare my\tit\t", ["compare", "my model.onnx", "it's $x.tflite"]),
        ("diff a my\t", ["diff", "a", "my model.onnx"]),
        ("run --html=my\t", ["run", "--html=my model.onnx"]),
        ("run --labels f\t", ["run", "--labels", "folders"]),
        ("run --labels my\t", ["run", "--labels", "my model.onnx"]),
        ("run --dump y=my\t", ["run", "--dump", "y=my model.onnx"]),
        ("tune -o som\tnew", ["tune", "-o", "some photos/new"]),
        ("tune -o my\t", ["tune", "-o", "my"]),
        ("run -i @my\tx", ["run", "-i", "@my model.onnx", "x"]),
        ("run -i @it\t", ["run", "-i", "@it's $x.tflite"]),
        ("run -i @som\t\t", ["run", "-i", "@some photos/a cat.png"]),
        ("run -i @sol\t\t", ["run", "-i", "@sole/b.npy"]),
        ("run -i @out=\t", ["run", "-i", "@out=1.npy"]),
        ("run -i x=@som\t\t", ["run", "-i", "x=@some photos/a cat.png"]),
        ("run --expect=y:0=@my\t", ["run", "--expect=y:0=@my model.onnx"]),
        ('run -i "@my m\t', ["run", "-i", "@my model.onnx"]),
        ('run -i "@it\t', ["run", "-i", "@it's $x.tflite"]),
        ("run -i '@som\t\t", ["run", "-i", "@some photos/a cat.png"]),
        ("run -i @caf\t", ["run", "-i", "@café `id`!.npy"]),
        ("run -i my\t", ["run", "-i", "my"]),
        ("kit l\topenv\t", ["kit", "linux-arm64", "openvino"]),
        ("compat llama\t", ["compat", "llama-bench"]),
        ("completion z\t", ["completion", "zsh"]),
        ("exec -- my\t", ["exec", "--", "my model.onnx"]),
        ("unknown --\t", ["unknown", "--"]),
    ],
)
def test_tab(shell, keys, arguments):
    assert shell.arguments_after(keys) == arguments


def test_every_command_and_option_in_the_help_is_offered(shell):
    commands = re.findall(r"^  (\w+)  ", nnlap("--help").stdout, re.M)
    assert {"run", "completion"} <= set(commands)
    for command in commands:
        flags = re.findall(r"^  (?:-\w,)?(--[\w-]+)", nnlap(command, "--help").stdout, re.M)
        # One that starts as another does would not be completed, but listed.
        for flag in (f for f in flags if sum(g.startswith(f[:-1]) for g in flags) == 1):
            completed = shell.arguments_after(f"{command} {flag[:-1]}\t")
            assert [word.rstrip("=") for word in completed] == [command, flag]


def test_every_engine_is_offered(shell):
    for engine in json.loads((ROOT / "src/device/engine/manifest.json").read_text()):
        name = engine["name"]
        assert shell.arguments_after(f"run -b {name[:-1]}\t")[-1].rstrip(":") == name


def test_bash_keeps_a_name_inside_single_quotes():
    Path("it's $x").touch()
    with Shell("bash", Path.cwd(), f"source <('{NNLAP}' completion bash)") as shell:
        assert shell.arguments_after("run -i '@it\t") == ["run", "-i", "@it's $x"]


def test_zsh_loads_it_from_a_folder_of_functions():
    Path("_nnlap").write_text(nnlap("completion", "zsh").stdout)
    with Shell("zsh", Path.cwd(), f"fpath+=('{Path.cwd()}'); compinit -u -D") as shell:
        assert shell.arguments_after("prof\t") == ["profile"]


def test_another_shell_is_refused():
    assert "neither bash nor zsh" in nnlap("completion", "fish", status=2).stderr
