"""Runs each page's commands in order, as written, on small models of the names they use."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image

from examples.language import as_genai, as_gguf, as_onnx, as_tflite, llama
from tests.support import models, pte
from tests.support.devices import write_script
from tests.support.product import BRIEFLY, NNLAP, ROOT, nnlap

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Only the time that they take is changed.
SOONER = f"""case "$1 $*" in
  *--budget*) ;;
  plan* | tune*) set -- "$@" --budget 4 ;;
  generate*) set -- "$@" --runs 1 --warmup 0 ;;
  run* | compare* | profile*) set -- "$@" --time 0.2 ;;
esac
exec '{NNLAP}' "$@" """


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    """Those with --tracy need a capture, which test_traces.py and test_exec.py provide."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("nnlap ") and "--tracy" not in line]


def write_models(examples):
    Path("models").mkdir()
    shutil.copy(pte.FOLDER / "features.pte", "model.pte")
    for name in ("model", "float", "int8", "models/a"):
        shutil.copy(examples / "small.tflite", f"{name}.tflite")
    body = " ".join(f"v{i + 1} = {['Neg', 'Sin'][i % 2]}(v{i})" for i in range(44))
    head = '["head/mean"] y = GlobalAveragePool(v44)'
    graph = f"(float[batch,3,8,8] v0) => (float[batch,3,1,1] y) {{ {body} {head} }}"
    for name in ("model", "old", "new", "detector"):
        models.onnx_model(graph, f"{name}.onnx")
    models.onnx_model("(float[batch,seq] x) => (float[batch,seq] y) { y = Neg(x) }", "encoder.onnx")
    models.onnx_model(
        """(float[1,n] input, float[2] state) => (float[1,n] y, float[2] stateN)
        { y = Neg(input) stateN = Cos(state) }""",
        "silero_vad.onnx",
    )
    models.onnx_model(
        """(float[1,4] x, float[past_seq_len,4] past_0) => (float[total,4] present_0)
        { present_0 = Concat<axis = 0>(past_0, x) }""",
        "gpt2.onnx",
    )


def write_language_models():
    model = llama.seeded()
    for name, matrix_type in {"model": "F32", "f16": "F16", "q4_0": "Q4_0"}.items():
        as_gguf.write(model, Path(f"{name}.gguf"), matrix_type)
    as_onnx.write(model, Path("decoder/model.onnx"))
    as_tflite.write(model, Path("decoder/model.tflite"))
    as_genai.write(model, Path("genai-folder"))


@pytest.fixture
def desk(examples, plugged_in, board, monkeypatch):
    write_models(examples)
    write_language_models()
    Path("photos").mkdir()
    for name in ("photo.jpg", "photos/a.jpg"):
        Image.new("RGB", (8, 8), "teal").save(name)
    Path("labels.csv").write_text("a.jpg,0\n")
    for colour in ("blue", "green", "red"):
        Path("classes", colour).mkdir(parents=True)
        Image.new("RGB", (8, 8), colour).save(f"classes/{colour}/a.png")
    nnlap("run", "model.onnx", *BRIEFLY, "-i", "@photo.jpg", "--dump", "scores.npy")
    folders = ("old", "new", "main-results", "branch-results", "nightly/a")
    for name in ("old.json", "new.json", *(f"{folder}/result.json" for folder in folders)):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "tests/format_1/result.json", name)
    (suite,) = blocks(ROOT / "docs/suites.md", "toml")
    Path("suite.toml").write_text(suite)
    write_script(Path("bin/nnlap"), SOONER)
    for carrier in ("docker", "srun"):
        write_script(Path("bin", carrier), "exec sh")
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")
    monkeypatch.setenv("VK_DRIVER_FILES", str(*ROOT.glob(".venv/mesa/share/vulkan/icd.d/*")))
    monkeypatch.setenv("HOME", str(Path.cwd()))


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.stem)
def test_the_commands_work(page, desk):
    for command in commands(page):
        outcome = nnlap("-c", command, program="sh", status=None)
        allowed = (0, 1) if "--fail-if-slower" in command else (0,)
        assert outcome.status in allowed, f"{command}\n{outcome.stderr}"


def test_the_python_example_works(examples):
    write_models(examples)
    (script,) = blocks(ROOT / "docs/python.md", "python")
    env = {"NNLAP_PROGRAM": str(NNLAP), "PYTHONPATH": str(ROOT / "python")}
    assert "[45 rows" in nnlap("-c", script, program=sys.executable, env=env).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
