"""Folders for ONNX Runtime GenAI, on its real library."""

import dataclasses
import importlib.metadata
import itertools
import json
import shutil
import subprocess
from pathlib import Path

import onnxruntime_genai as og
import pytest
from tokenizers import Tokenizer

from examples.language import as_genai, as_onnx, llama
from tests.support.product import NNLAP, nnlap

MODEL = llama.seeded()
END = MODEL.end_token
PROMPT = [5, 3, 8, 200, 41]
NEW = 12
QUICKLY = ["--runs", 3, "--warmup", 0, "--no-bandwidth"]
CONFIG = Path("folder/genai_config.json")
SESSION = "model.decoder.session_options"
BYTES_PER_TOKEN = len(MODEL.layers) * 2 * MODEL.cache_heads * MODEL.head_size * 4


def folder(changes=None, model=MODEL, **options):
    """`changes` go into its configuration, by dotted paths."""
    as_genai.write(model, CONFIG.parent, **options)
    config = json.loads(CONFIG.read_text())
    for path, value in (changes or {}).items():
        *parents, key = path.split(".")
        place = config
        for parent in parents:
            place = place[parent]
        place[key] = value
    CONFIG.write_text(json.dumps(config, indent=2))
    return CONFIG.parent


def command(path, *arguments, prompt=PROMPT):
    given = (
        ["--prompt", prompt]
        if isinstance(prompt, str)
        else ["--prompt-ids", str(prompt)[1:-1].replace(" ", "")]
    )
    return ["generate", path, *given, "--new-tokens", NEW, *QUICKLY, *arguments]


def generate(path, *arguments, prompt=PROMPT, **options):
    return nnlap(*command(path, *arguments, prompt=prompt), "--json", "-", **options).result


def tokens_of(*arguments, **options):
    return generate(*arguments, **options)["generation"]["tokens"]


def refusal(path, *arguments, status=2, **options):
    outcome = nnlap(*command(path, *arguments, **options), status=status)
    assert "tokens/s" not in outcome.stdout
    return outcome.stderr


def own_greedy_loop(path):
    model = og.Model(str(path))
    params = og.GeneratorParams(model)
    params.set_search_options(max_length=len(PROMPT) + NEW)
    generator = og.Generator(model, params)
    generator.append_tokens(PROMPT)
    while not generator.is_done():
        generator.generate_next_token()
    return generator.get_sequence(0).tolist()[len(PROMPT) :]


class Watched:
    def __init__(self, library):
        self.backend = f"genai,lib={library}"

    def run(self, *arguments, options="", env=None):
        """In a network of its own, since the tests' own switch for telemetry is undone."""
        self.log = Path("log").absolute()
        self.log.unlink(missing_ok=True)
        words = command(*arguments, "-b", self.backend + options, "--json", "-")
        env = {"WATCH_LOG": str(self.log), "ORT_DISABLE_TELEMETRY": "0"} | (env or {})
        return nnlap("--map-root-user", "--net", NNLAP, *words, program="unshare", env=env).result

    def seen(self, name):
        lines = map(str.split, self.log.read_text().splitlines())
        return [int(number) for key, number in lines if key == name]


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    library = tmp_path_factory.mktemp("watched") / "libwatched.so"
    real = Path(og.__file__).with_name("libonnxruntime-genai.so")
    source = Path(__file__).with_name("watched_genai.c")
    linking = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}"]
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library, *linking], check=True)
    return Watched(library)


@pytest.mark.parametrize("bits", [None, 8, 4])
def test_the_tokens_are_those_of_genais_own_loop(bits):
    result = generate(folder(bits=bits))
    assert result["generation"]["tokens"] == own_greedy_loop("folder")
    assert result["backend"]["version"] == importlib.metadata.version("onnxruntime-genai")
    assert result["backend"]["precision"].startswith(f"int{bits}" if bits else "f32")


def test_folders_are_held_to_the_most_precise():
    others = [
        as_genai.write(MODEL, Path("int8"), 8),
        as_genai.write(llama.seeded(1), Path("wrong"), 8),
    ]
    words = command(folder(), "--depth", 20, "--json", "-")
    results = nnlap(*words[:2], *others, *words[2:], status=None).document["results"]
    assert [result["check"]["status"] for result in results] == ["pass", "pass", "differs"]


@pytest.mark.parametrize("style", [as_onnx.GroupedGraph, as_onnx.PlainGraph])
def test_no_token_has_a_special_meaning(style):
    """GenAI would stop at the end of text, and score the token before padding."""
    prompt = [END, 7, END, 9, END, END]
    expected = MODEL.greedy(prompt, NEW)
    ends = {"model.eos_token_id": [END, expected[0], expected[3]]}
    assert tokens_of(folder(ends, style=style), prompt=prompt) == expected
    assert tokens_of(folder({"model.pad_token_id": expected[2]}), prompt=prompt) == expected


def test_the_folders_sampling_does_not_matter():
    search = {"do_sample": True, "temperature": 9, "top_k": 5000, "repetition_penalty": 5}
    search |= {"num_beams": 3, "batch_size": 2, "min_length": 99, "max_length": 4}
    assert tokens_of(folder({"search": search})) == MODEL.greedy(PROMPT, NEW)


@pytest.mark.parametrize("style", [as_onnx.GroupedGraph, as_onnx.PlainGraph])
def test_the_history_stays_in_the_cache_or_is_read_again(watched, style):
    arguments = [folder(style=style), "--depth", 30, "--no-check"]
    cut = watched.run(*arguments)["generation"]["tokens"]
    start = sum(itertools.takewhile(lambda count: count != 30, watched.seen("append")))
    assert cut == MODEL.greedy(watched.seen("token")[start : start + 30] + PROMPT, NEW)
    fillings = watched.seen("append").count(30)
    assert watched.run(*arguments, env={"WATCH_NO_REWIND": "1"})["generation"]["tokens"] == cut
    assert watched.seen("append").count(30) > fillings


def test_telemetry_is_off_before_the_library_loads(watched):
    watched.run(folder(), "--no-check")
    assert set(watched.seen("telemetry_at_load")) == set(watched.seen("telemetry")) == {0}


def test_the_threads_are_the_backends_and_not_the_folders(watched):
    path, counts = folder({f"{SESSION}.intra_op_num_threads": 7}), []
    for threads in (1, 3):
        result = watched.run(path, "--no-check", options=f",threads={threads}")
        assert result["backend"]["threads"] == threads
        counts.append(max(watched.seen("threads")))
    assert counts[1] - counts[0] == 2


def test_every_prompt_goes_in_chunks(watched):
    result = watched.run(folder({"search.chunk_size": 3}), "--no-check")
    assert result["generation"]["tokens"] == MODEL.greedy(PROMPT, NEW)
    assert set(watched.seen("append")) == {3, 2, 1}


def test_the_cache_is_as_large_as_the_context_or_is_copied():
    shared = generate(folder(), "--context", 100, "--no-check")
    assert shared["generation"]["cache_bytes"] == 100 * BYTES_PER_TOKEN
    assert shared["generation"]["context_limit"] == MODEL.context
    apart = generate("folder", "-b", "genai,set.past_present_share_buffer=false", "--no-check")
    held = len(PROMPT) + NEW - 1
    assert apart["generation"]["cache_bytes"] == (2 * held - 1) * BYTES_PER_TOKEN
    assert apart["backend"]["settings"]["cache"] == "copied at each step"
    assert apart["generation"]["tokens"] == shared["generation"]["tokens"]


@pytest.mark.parametrize("starts", [False, True])
def test_a_text_goes_through_the_folders_tokenizer(starts):
    path = folder(model=dataclasses.replace(MODEL, adds_start_token=starts))
    tokenizer, text = (
        Tokenizer.from_file("folder/tokenizer.json").compile(),
        "the <|end|> of a café",
    )
    prompt = [MODEL.start_token] * starts + list(tokenizer.encode(text).ids)
    generation = generate(path, prompt=text)["generation"]
    assert generation["prompt_ids"] == prompt
    assert generation["tokens"] == MODEL.greedy(prompt, NEW)
    stream = og.Tokenizer(og.Model("folder")).create_stream()
    assert generation["text"] == "".join(map(stream.decode, generation["tokens"])) != ""


def test_tokens_need_no_tokenizer():
    (folder() / "tokenizer.json").unlink()
    assert tokens_of("folder") == MODEL.greedy(PROMPT, NEW)
    assert "tokenizer" in refusal("folder", prompt="the")


def test_a_configuration_as_windows_saves_it():
    folder()
    CONFIG.write_bytes(b"\xef\xbb\xbf\r\n" + CONFIG.read_bytes().replace(b"\n", b"\r\n"))
    assert tokens_of(CONFIG, "--no-check") == MODEL.greedy(PROMPT, NEW)


def test_options_that_write_files_or_leave_the_cpu_are_left_out():
    options = {
        "enable_profiling": str(Path("profile").absolute()),
        "provider_options": [{"cuda": {}}],
        "graph_optimization_level": "ORT_ENABLE_BASIC",
    }
    backend = generate(folder({SESSION: options}), "--no-check")["backend"]
    assert backend["settings"]["left_out"] == "enable_profiling, provider_options"
    assert not list(Path().glob("profile*"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model.type": "whisper", "model.encoder": {"filename": "e.onnx"}}, "part 'encoder'"),
        ({"model.vision": {"filename": "v.onnx"}}, "part 'vision'"),
        ({"model.decoder.pipeline": [{"head": {}}]}, "a pipeline"),
        ({"model.decoder.sliding_window": {"window_size": 64}}, "windows of a fixed size"),
        ({"model.decoder.inputs.block_table": "table"}, "paged"),
        ({f"{SESSION}.custom_ops_library": "ops.so"}, "would load code"),
        ({"model.decoder.inputs.past_key_names": "past.%s"}, "no other %"),
        ({"model.decoder.filename": "../model.onnx"}, "outside the model's folder"),
        ({"model.tokenizer_dir": "/"}, "outside the model's folder"),
        ({"model.decoder.filename": "absent.onnx"}, "absent.onnx"),
        ({"model.decoder.filename": "genai_config.json"}, "not an ONNX model"),
        ({"model.vocab_size": 100}, f"scores {MODEL.vocabulary} tokens"),
        ({"model.context_length": None}, "'context_length' is missing"),
        ({"model.context_length": 0}, "0 is not from 1"),
        ({f"{SESSION}.enable_mem_pattern": 3}, "neither true nor false"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_folder_is_refused_with_the_cause(changes, cause):
    assert cause in refusal(folder(changes))


def test_damaged_files_are_refused():
    Path("folder/tokenizer_module.json").parent.mkdir()
    Path("folder/tokenizer_module.json").write_text('{"tiktoken_file": "../words"}')
    assert "'../words' is outside the model's folder" in refusal(folder())
    Path("folder/model.onnx.data").write_bytes(b"short")
    assert "model.onnx.data is truncated" in refusal("folder")
    CONFIG.write_text(CONFIG.read_text()[:-20])
    assert "not valid JSON" in refusal("folder")


def test_other_json_is_no_model():
    assert "not a model" in refusal(folder() / "tokenizer.json")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("set.enable_profiling=x", "no setting named 'enable_profiling'"),
        ("set.graph_optimization_level=most", "ORT_ENABLE_ALL"),
        ("precision=f16", "takes no precision"),
    ],
)
def test_a_backend_is_refused_with_the_cause(option, cause):
    assert cause in refusal(folder(), "-b", f"genai,{option}")


def test_the_folders_files_are_hashed_and_spared():
    hashes = {generate(folder(), "--no-check")["model"]["hash"]}
    for name in ("model.onnx.data", "tokenizer.json"):
        with Path("folder", name).open("ab") as file:
            file.write(b" ")
        hashes.add(generate("folder", "--no-check")["model"]["hash"])
    assert len(hashes) == 3

    Path("twin").hardlink_to("folder/tokenizer.json")
    assert "would be overwritten" in refusal("folder", "--json", "twin")
    shutil.copytree("folder", "other")
    for name in ("genai_config.json", "tokenizer_config.json"):
        assert "would be overwritten" in refusal("other", "--json", f"folder/{name}")


def into_download_cache():
    """Each file is a link into a folder of its own, which ONNX Runtime would not follow."""
    snapshot = Path("hub/model/snapshots/1")
    snapshot.mkdir(parents=True)
    for index, file in enumerate(list(folder().iterdir())):
        blob = Path(f"hub/model/blobs/{index}/blob")
        blob.parent.mkdir(parents=True)
        (snapshot / file.name).symlink_to(file.rename(blob).absolute())
    return snapshot


def test_a_folder_in_a_download_cache():
    assert tokens_of(into_download_cache(), "--no-check") == MODEL.greedy(PROMPT, NEW)


def test_a_link_may_not_leave_the_folder():
    weights = folder() / "model.onnx.data"
    weights.symlink_to(weights.rename("private").absolute())
    assert "leads out of the model's folder" in refusal("folder")


def test_a_folder_is_staged_with_its_subfolders(plugged_in, phone):
    path = folder({"model.decoder.filename": "onnx/model.onnx", "model.tokenizer_dir": "words"})
    for subfolder, pattern in [("onnx", "model.*"), ("words", "tokenizer*")]:
        (path / subfolder).mkdir()
        for file in list(path.glob(pattern)):
            file.rename(path / subfolder / file.name)
    result = generate(path, "-d", "adb", prompt="the")
    assert result["generation"]["tokens"] == MODEL.greedy(result["generation"]["prompt_ids"], NEW)
    assert result["backend"]["version"] == importlib.metadata.version("onnxruntime-genai")
    assert "model.onnx.data" in {file.name for file in phone.files()}
