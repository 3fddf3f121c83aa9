"""Which cells a suite gives to the language models that it comes upon, and what they rest on."""

import json
import re
import shutil
from pathlib import Path

import onnxruntime_genai
import pytest

from bench.llama_builds import Build
from examples.language import as_genai, as_gguf, llama
from tests.support import ggufs
from tests.support.product import BRIEFLY, NNLAP, nnlap

MODEL = llama.seeded()
CONDA = Build.of_conda_forge()
EMBEDDING = {"token_embd.weight": (8, 32)}
WORK = ["--", "--prompt-ids", 5, "--new-tokens", 2, "--runs", 1, "--no-check", "--no-bandwidth"]


@pytest.fixture
def models(examples):
    Path("models").mkdir()
    shutil.copy(examples / "small.onnx", "models")
    return Path("models")


def suite(keys="", entry="models"):
    Path("suite.toml").write_text(f'models = "{entry}"\n{keys}')
    return "suite.toml"


def cells(*command, **options):
    """Those still to do, each as its task, its model and any engine; and the notes."""
    outcome = nnlap("suite", "--dry-run", *command, **options)
    rows = re.findall(r"^ +(\w+) +(?:models/)?(\S+) +(\w+).* to do$", outcome.stdout, re.M)
    found = {" ".join(row).removesuffix(" its") for row in rows if not row[0].isdigit()}
    return found, " ".join(outcome.stderr.split())


@pytest.mark.parametrize("entry", ["models", "models/*"])
def test_only_a_decoders_first_file_gets_a_cell(models, entry):
    layers = {f"blk.{i}.ffn_up.weight": (4, 32) for i in range(4)}
    ggufs.write(models / "m.gguf", EMBEDDING | layers, split_max_tensors=2)
    ggufs.write(models / "mmproj.gguf", EMBEDDING, architecture="clip")
    ggufs.write(models / "lora.gguf", EMBEDDING, {"general.type": "adapter"})
    ggufs.write(models / "words.gguf", {})
    found, notes = cells(suite(entry=entry))
    assert found == {"generate m-00001-of-00003.gguf", "run small.onnx"}
    assert all(word in notes for word in ("projector", "LoRA", "vocabulary"))

    assert cells(suite(entry="models/lora.gguf"))[0] == {"generate lora.gguf"}
    (models / "m-00001-of-00003.gguf").unlink()
    assert "generate m-00002-of-00003.gguf" in cells(suite(entry=entry))[0]


def test_a_model_that_is_found_gets_only_the_tasks_that_suit_it(models):
    ggufs.write(models / "m.gguf", EMBEDDING)
    found, _ = cells(suite('tasks = ["profile", "generate"]'))
    assert found == {"generate m.gguf", "profile small.onnx"}
    (models / "small.onnx").unlink()
    assert "can only generate" in nnlap("suite", suite('tasks = "profile"'), status=2).stderr


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("", {"generate text"}),
        ('tasks = "generate"', {"generate text"}),
        ('tasks = "profile"', {"profile text/model.onnx"}),
        ('backends = "ort"', {"run text/model.onnx ort"}),
        ('backends = ["ort", "genai"]', {"run text/model.onnx ort", "generate text genai"}),
    ],
)
def test_a_genai_folders_file_takes_what_the_folder_cannot(keys, expected):
    as_genai.write(MODEL, Path("models/text"))
    assert cells(suite(keys))[0] == expected


def test_a_genai_folder_of_another_kind_is_searched_and_a_damaged_one_fails(models):
    config = models / "genai_config.json"
    text = json.dumps({"model": {"type": "whisper", "encoder": {"filename": "a"}, "decoder": {}}})
    config.write_text(text)
    found, notes = cells(suite())
    assert found == {"run small.onnx"}
    assert "has a part 'encoder'" in notes
    config.write_text(text[:-1])
    assert cells(suite())[0] == {"generate models"}


def test_a_truncated_gguf_fails_with_its_own_cause(models):
    whole = ggufs.write(models / "m.gguf", EMBEDDING)
    whole.write_bytes(whole.read_bytes()[:-8])
    assert "truncated" in nnlap("suite", suite("new_tokens = 32\nruns = 12"), status=2).stderr
    assert cells(suite('backends = "ort"'))[0] == {"run small.onnx ort"}


def test_a_search_does_not_fail_for_an_engine_that_was_not_asked_for(models):
    ggufs.write(models / "m.gguf", EMBEDDING)
    Path("site").mkdir()
    Path("site/onnxruntime").symlink_to(Path(onnxruntime_genai.__file__).parents[1] / "onnxruntime")
    only_ort = {"NNLAP_ENGINE_PATH": str(Path("site").absolute())}
    assert "conda install" in nnlap("suite", "models", "--", *BRIEFLY, env=only_ort).stderr

    as_genai.write(MODEL, models / "text")
    plain = {"run small.onnx", "run text/model.onnx"}
    assert cells(suite(), env=only_ort)[0] == cells(suite('devices = "adb"'))[0] == plain
    for keys in ('tasks = "generate"', "new_tokens = 4"):
        assert "generate m.gguf" in cells(suite(keys), env=only_ort)[0]


def assert_resuming_sees(changes, command, **options):
    for path in changes:
        nnlap("suite", "--resume", *command, **options)
        assert not cells("--resume", *command, **options)[0]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        assert cells("--resume", *command, **options)[0], path


@pytest.mark.parametrize("is_named", [False, True])
def test_ggmls_libraries_are_sources(is_named):
    """The copies find the rest of their libraries by the variable."""
    folder = Path("prefix/lib").absolute()
    folder.mkdir(parents=True)
    for name in ("libllama.so", "libggml-cpu.so.0"):
        shutil.copy(CONDA.library.with_name(name), folder)
    for name in ("nnlap", "nnlap-runner"):
        shutil.copy(NNLAP.with_name(name), ".")
    as_gguf.write(MODEL, Path("m.gguf"))
    env = {"LD_LIBRARY_PATH": str(CONDA.library.parent)}
    env["CONDA_PREFIX"] = "" if is_named else str(folder.parent)
    backend = f"llamacpp,lib={folder}/libllama.so" if is_named else "llamacpp"
    changes = [folder / "libggml-cpu.so.0", folder / "../bin/libggml-cpu-haswell.so"]
    command = [suite(entry="m.gguf"), "-b", backend, *WORK]
    assert_resuming_sees(changes, command, program=Path("nnlap").absolute(), env=env)


@pytest.mark.parametrize("place", ["genai", "onnxruntime/capi"])
def test_genais_runtime_is_a_source(place):
    real = Path(onnxruntime_genai.__file__).with_name("libonnxruntime-genai.so")
    runtime = next(real.parents[1].glob("onnxruntime/capi/libonnxruntime.so*"))
    for folder in ("genai", place):
        Path("site", folder).mkdir(parents=True, exist_ok=True)
    Path("site/genai", real.name).symlink_to(real)
    copy = Path(shutil.copy(runtime, Path("site", place)))
    as_genai.write(MODEL, Path("models/text"))
    assert_resuming_sees([copy], [suite(), "-b", f"genai,lib=site/genai/{real.name}", *WORK])
