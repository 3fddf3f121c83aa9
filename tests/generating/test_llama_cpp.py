"""llama.cpp through its real library: conda-forge's build, and Debian's."""

import json
import platform
import shutil
from pathlib import Path

import pytest

from bench.llama_builds import Build
from examples.language import as_gguf, bytewise, llama
from tests.support import ggufs
from tests.support.classic_litert import nnlap_for_c_library
from tests.support.product import ROOT, nnlap

MODEL = llama.seeded()
PROMPT = [5, 3, 8, 200, 41]
QUICKLY = ["--runs", 2, "--warmup", 0, "--no-bandwidth"]
WORK = ["--prompt-ids", ",".join(map(str, PROMPT)), "--new-tokens", 12, *QUICKLY]
EXPECTED = MODEL.greedy(PROMPT, 12)
CONDA = Build.of_conda_forge()


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return as_gguf.write(MODEL, tmp_path_factory.mktemp("llama") / "tiny.gguf")


class Setup:
    """A build, and an nnlap that can load it."""

    def __init__(self, build, **options):
        self.build, self.options = build, options

    def generate(self, model, *flags, settings=""):
        backend = f"llamacpp,lib={self.build.library}{settings}"
        return nnlap("generate", model, "-b", backend, *flags, "--json", "-", **self.options).result


@pytest.fixture
def debian():
    return Setup(Build.of_debian(), program=nnlap_for_c_library(".").absolute())


@pytest.fixture(params=["conda-forge", "Debian"])
def each(request):
    return request.getfixturevalue("debian") if request.param == "Debian" else Setup(CONDA)


def generated(model, *flags, **options):
    return nnlap("generate", model, *flags, "--json", "-", **options).result


def complaint(model, *flags, status, **options):
    outcome = nnlap("generate", model, *WORK, *flags, status=status, **options)
    assert "tokens/s" not in outcome.stdout
    return outcome.stderr


def test_the_tokens_are_numpys(each, tiny):
    result = each.generate(tiny, *WORK)
    assert result["generation"]["tokens"] == EXPECTED
    assert "agrees with itself" in result["check"]["reason"]


def test_the_tokens_are_those_of_a_loop_on_the_librarys_own_interface(each):
    model = as_gguf.write(MODEL, Path("model.gguf").absolute(), "Q4_0")
    result = each.generate(model, *WORK, settings=",threads=1,set.flash_attn=0")
    bare = each.build.greedy_tokens(model, PROMPT, 12, Path.cwd())
    assert result["generation"]["tokens"] == bare != EXPECTED


def test_each_run_starts_from_the_same_history(each, tiny):
    """The history is the start of nnlap's passage."""
    opening = (ROOT / "src/host/generator/passage.txt").read_text()[:200]
    told = each.generate(tiny, "--prompt", opening, "--new-tokens", 1, "--no-check", *QUICKLY)
    history = told["generation"]["prompt_ids"][:100]
    tokens = each.generate(tiny, *WORK, "--depth", 100, "--no-check")["generation"]["tokens"]
    assert tokens == MODEL.greedy(history + PROMPT, 12) != EXPECTED


def test_a_prompt_longer_than_a_batch_is_read_whole(tiny):
    prompt = [7 * i % 280 for i in range(100)]
    flags = ["--prompt-ids", ",".join(map(str, prompt)), "--new-tokens", 6, *QUICKLY]
    result = generated(tiny, "-b", "llamacpp,set.n_batch=32", *flags)
    assert result["generation"]["tokens"] == MODEL.greedy(prompt, 6)


def test_text_goes_through_the_files_tokenizer():
    model = llama.seeded()
    model.adds_start_token = True
    names = {index: name for name, index in model.tokenizer["model"]["vocab"].items()}
    path = as_gguf.write(model, Path("model.gguf"))
    found = generated(path, "--prompt", "then<|end|>", "--new-tokens", 24, *QUICKLY)["generation"]
    assert [names[token] for token in found["prompt_ids"]] == ["<|start|>", "th", "en", "<|end|>"]
    assert found["tokens"] == model.greedy(found["prompt_ids"], 24)
    byte_of = {name: byte for byte, name in enumerate(bytewise.byte_names())}
    spelled = bytes(byte_of[letter] for token in found["tokens"] for letter in names[token])
    assert found["text"] == spelled.decode(errors="replace")


def test_settings_reach_the_library(each, tiny):
    usual = each.generate(tiny, *WORK, "--context", 512, "--no-check")
    settings = {"n_batch": "128", "n_ubatch": "64", "flash_attn": "on", "mmap": "0"}
    settings |= {"type_k": "f32", "type_v": "f32"}
    words = ",threads=2" + "".join(f",set.{key}={value}" for key, value in settings.items())
    result = each.generate(tiny, *WORK, "--context", 512, "--no-check", settings=words)
    assert settings.items() <= result["backend"]["settings"].items()
    assert (result["backend"]["threads"], usual["backend"]["settings"]["mmap"]) == (2, "1")
    assert result["generation"]["tokens"] == EXPECTED
    assert result["generation"]["cache_bytes"] == 512 * 2 * 64 * 4
    assert usual["generation"]["cache_bytes"] == pytest.approx(512 * 2 * 64 * 2, rel=0.05)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("set.n_threads=2", "no setting named 'n_threads'"),
        ("set.n_batch=0", "from 1 on"),
        ("set.flash_attn=maybe", "on, off or auto"),
        ("set.type_k=q4_k", "one of f32, f16"),
        ("precision=f16", "no precision="),
    ],
)
def test_a_wrong_setting_is_refused(tiny, setting, words):
    assert words in complaint(tiny, "-b", f"llamacpp,{setting}", status=2)


def test_the_cpus_time_never_stands_under_a_gpus_name(tiny):
    hidden = {"VK_DRIVER_FILES": "/nowhere"}
    assert "finds no GPU" in complaint(tiny, "-b", "llamacpp:gpu", status=3, env=hidden)
    backend = generated(tiny, "-b", "llamacpp,set.n_gpu_layers=99", *WORK, env=hidden)["backend"]
    assert (backend["variant"], backend["settings"]["n_gpu_layers"]) == ("cpu", "0")


def test_a_gpu_takes_every_layer_and_is_named(tiny):
    software = {"VK_DRIVER_FILES": str(*ROOT.glob(".venv/mesa/share/vulkan/icd.d/*"))}
    software["GGML_VK_VISIBLE_DEVICES"] = "0"
    flags = ["--prompt-ids", 5, "--new-tokens", 4, "--no-check", *QUICKLY]
    result = generated(tiny, "-b", "llamacpp:gpu", *flags, env=software)
    assert result["generation"]["tokens"] == MODEL.greedy([5], 4)
    assert result["backend"]["settings"]["n_gpu_layers"] == str(len(MODEL.layers) + 1)
    assert result["backend"]["adapter"]["software"]
    assert result["generation"]["unused_instructions"] == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the builds differ so only on x86-64")
def test_instructions_that_a_build_lacks_are_told(debian, tiny):
    slow, fast = (
        s.generate(tiny, *WORK, "--no-check")["generation"] for s in (Setup(CONDA), debian)
    )
    assert ("SSE3" in slow["instructions"], "AVX2" in slow["unused_instructions"]) == (True, True)
    assert ("AVX2" in fast["instructions"], fast.get("unused_instructions", [])) == (True, [])


def test_a_sliding_window_is_read_again_once_its_tokens_are_gone():
    """The check holds the scores after a rewind to those before it."""
    shapes = {"token_embd.weight": (64, 32), "output_norm.weight": (32,)}
    for block in range(2):
        for name in ("attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm"):
            shapes[f"blk.{block}.{name}.weight"] = (32,)
        for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
            shapes[f"blk.{block}.{name}.weight"] = (32, 32)
    keys = {"context_length": 1024, "embedding_length": 32, "block_count": 2, "vocab_size": 64}
    keys |= {"feed_forward_length": 32, "attention.head_count": 1, "attention.sliding_window": 16}
    keys |= {"attention.layer_norm_rms_epsilon": 1e-5}
    keys = {f"gemma2.{key}": value for key, value in keys.items()} | {
        "tokenizer.ggml.model": "none"
    }
    path = ggufs.write("model.gguf", shapes, keys, architecture="gemma2")
    flags = ["-b", "llamacpp,set.n_ubatch=32", "--window", 800, "--windows", 1]
    result = generated(path, *flags, "--prompt-tokens", 4, "--new-tokens", 2, *QUICKLY)
    assert "agrees with itself" in result["check"]["reason"]


@pytest.mark.parametrize(
    ("mismatch", "words"),
    [
        ("LONGER", "does not know how this llama.cpp lays out its parameters"),
        ("SHIFTED", "does not know how this llama.cpp lays out its parameters"),
        ("HIDDEN", "did not take its context and threads"),
    ],
)
def test_a_library_with_other_structs_is_refused(tiny, mismatch, words):
    source = ROOT / "tests/support/mismatched_llama.c"
    library = CONDA.compile(source, Path("libother.so"), "-shared", "-fPIC", f"-D{mismatch}")
    backend = f"llamacpp,threads=1,lib={library.absolute()}"
    assert words in complaint(tiny, "-b", backend, status=3)


def test_the_doctor_fails_for_such_a_library_only_if_it_is_named():
    library = Path("site/llama.cpp/libllama.so").absolute()
    library.parent.mkdir(parents=True)
    CONDA.compile(
        ROOT / "tests/support/mismatched_llama.c", library, "-shared", "-fPIC", "-DLONGER"
    )

    def checks(*flags):
        env = {"NNLAP_ENGINE_PATH": str(library.parents[1])}
        printed = nnlap("doctor", *flags, "--json", "-", env=env, status=3).stdout
        return {check["name"]: check for check in json.loads(printed)["checks"]}

    found = checks()
    assert [name for name, check in found.items() if check["status"] == "fail"] == ["engines"]
    assert "lays out its parameters" in found["llamacpp:cpu"]["detail"]
    assert checks("-b", "llamacpp")["llamacpp:cpu"]["status"] == "fail"


def test_a_failure_to_load_has_the_librarys_own_cause_and_no_log(tiny):
    Path("model.gguf").write_bytes(tiny.read_bytes().replace(b"blk.1.ffn_up", b"blk.1.ffn_op"))
    message = complaint("model.gguf", status=3)
    assert "missing tensor 'blk.1.ffn_up.weight'" in message
    assert len(message.splitlines()) <= 3
    assert "llama_" not in nnlap("generate", tiny, *WORK).stderr


def test_the_library_is_found_where_its_users_put_it():
    """This copy of nnlap has no environment of its own."""
    Path("bin").mkdir()
    for name in ("nnlap", "nnlap-runner"):
        shutil.copy(ROOT / "build/bin" / name, "bin")

    def listed(**env):
        env = {"CONDA_PREFIX": "", "PATH": "/nowhere"} | env
        rows = nnlap("backends", "--json", "-", program="bin/nnlap", env=env).document["backends"]
        return next(row for row in rows if row["name"] == "llamacpp:cpu")

    assert "conda install -c conda-forge llama.cpp" in listed(NNLAP_ENGINE_PATH="/nowhere")["hint"]
    nnlap("compat", "--link", "links")
    path = f"{Path('links').absolute()}:{CONDA.prefix}/bin"
    for place in ({"CONDA_PREFIX": str(CONDA.prefix)}, {"PATH": path}):
        row = listed(**place)
        assert (Path(row["library"]).samefile(CONDA.library), row["version"]) == (True, "b9222")


def test_a_phone_runs_a_split_model_on_its_own_build(plugged_in, phone, tiny):
    assert "install it on the device" in complaint(tiny, "-d", "adb", status=3)
    (phone.folder / "bin/llama-bench").symlink_to(CONDA.prefix / "bin/llama-bench")
    split = [CONDA.prefix / "bin/llama-gguf-split", "--split-max-tensors", 8, tiny, "part"]
    nnlap(*split[1:], program=split[0])
    result = generated("part-00001-of-00003.gguf", "-d", "adb", *WORK)
    assert result["generation"]["tokens"] == EXPECTED
    assert sum(path.suffix == ".gguf" for path in phone.files()) >= 3


def test_a_build_is_staged_on_a_board_with_its_backends(board, debian, tiny, tmp_path):
    result = debian.generate(tiny, "-d", "ssh:board", *WORK)
    assert result["generation"]["tokens"] == EXPECTED
    staged = Path(result["backend"]["library"])
    assert staged.is_relative_to(tmp_path / "ssh/home")
    assert list(staged.parent.glob("ggml/backends*/libggml-cpu-*.so"))
