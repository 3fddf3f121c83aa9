"""What `nnlap generate` does on any engine."""

import json
import statistics
from pathlib import Path

import pytest

from examples.language import as_gguf, as_onnx, bytewise, llama
from tests.support.models import onnx_model
from tests.support.product import nnlap, warning_codes

MODEL = llama.seeded()
ONCE = ["--runs", "1", "--warmup", "0", "--no-bandwidth"]
BRIEF = ["--prompt-tokens", "8", "--new-tokens", "4", *ONCE]


@pytest.fixture
def onnx():
    return as_onnx.write(MODEL, Path("float/model.onnx"), as_onnx.GroupedGraph)


def generated(*arguments):
    return nnlap("generate", *arguments, "--json", "-").document


def refused(*arguments, status=2):
    outcome = nnlap("generate", *arguments, status=status)
    assert outcome.stdout == ""
    return outcome.stderr


def test_the_figures_follow_their_definitions(onnx):
    options = "--prompt-ids 5,3,8 --new-tokens 9 --runs 12 --cpus 0 --trace trace.json"
    (result,) = generated(onnx, *options.split())["results"]
    figures = result["generation"]
    assert figures["tokens"] == MODEL.greedy([5, 3, 8], 9)
    prefill, decode = (
        statistics.median(figures[f"{part}_samples_ns"]) for part in ("prefill", "decode")
    )
    assert figures["prefill_tokens_per_second"] == pytest.approx(3e9 / prefill)
    assert figures["decode_tokens_per_second"] == pytest.approx(8e9 / decode)
    assert prefill < figures["ttft_ms"] * 1e6 < prefill + decode / 2
    low, high = figures["decode_tokens_per_second_ci95"]
    assert low < figures["decode_tokens_per_second"] < high
    assert figures["weight_bytes_per_second"] == pytest.approx(
        figures["decode_tokens_per_second"] * figures["weight_bytes_per_token"]
    )
    gaps = figures["between_tokens_ms"]
    assert gaps["median"] < gaps["p90"] < gaps["p90_ci95"][1]
    assert figures["load_ms_ci95"][0] < figures["load_ms"] < figures["load_ms_ci95"][1]
    assert 1e8 < figures["memory_bytes_per_second"] < 1e12
    assert (figures["context"], figures["context_limit"]) == (12, MODEL.context)

    names = [event["name"] for event in json.loads(Path("trace.json").read_text())["traceEvents"]]
    assert names.count("decode") >= 8 * 12
    assert names.count("prefill") >= 12


def test_an_end_of_text_token_does_not_shorten_a_run():
    ending = llama.seeded()
    ending.end_token = MODEL.greedy([5, 3, 8], 2)[-1]
    path = as_gguf.write(ending, Path("ending.gguf"))
    (result,) = generated(path, "--prompt-ids", "[5, 3, 8]", "--new-tokens", 6, *ONCE)["results"]
    assert result["generation"]["tokens"] == MODEL.greedy([5, 3, 8], 6)


def test_a_prompt_goes_through_the_tokenizer_and_text_comes_out(onnx):
    ids = MODEL.tokenizer["model"]["vocab"]
    gguf = as_gguf.write(MODEL, Path("model.gguf"))
    results = generated(onnx, gguf, "--prompt", "then", "--new-tokens", 5, *ONCE)["results"]
    prompt = [ids["th"], ids["en"]]
    names = bytewise.byte_names()
    spelt = "".join(list(ids)[token] for token in MODEL.greedy(prompt, 5))
    text = bytes(map(names.index, spelt)).decode(errors="replace")
    for result in results:
        assert result["generation"]["prompt_ids"] == prompt
        assert result["generation"]["text"] == text
        assert result["generation"]["tokenizing_ms"] > 0


def test_a_sweep_is_raced_setting_by_setting_and_fits_a_screen(onnx):
    narrow = as_onnx.write(MODEL, Path("int4/model.onnx"), as_onnx.GroupedGraph, 4)
    options = "--depth 0,16,256 --prompt-tokens 8 --new-tokens 4 --runs 8 --json sweep.json"
    screen = nnlap("generate", onnx, narrow, *options.split()).stdout.splitlines()
    assert len(screen) <= 24
    assert max(map(len, screen)) <= 120

    document = json.loads(Path("sweep.json").read_text())
    depths = [result["generation"]["depth"] for result in document["results"]]
    assert depths == [0, 0, 16, 16, 256, 256]
    assert [(pair["a"], pair["b"]) for pair in document["comparisons"]] == [(0, 1), (2, 3), (4, 5)]
    assert document.get("winner") is None
    assert len({tuple(result["generation"]["tokens"]) for result in document["results"][::2]}) == 3


def test_the_ratios_tell_which_is_slower(onnx):
    deep = as_onnx.write(llama.seeded(layers=16), Path("deep/model.onnx"), as_onnx.GroupedGraph)
    options = "--prompt-tokens 32 --new-tokens 8 --runs 24 --no-check --no-bandwidth"
    document = generated(onnx, deep, *options.split())
    (pair,) = document["comparisons"]
    assert min(pair["prefill"]["ratio"], pair["decode"]["ratio"]) > 2
    assert document["winner"] == 0


def test_a_sustained_load_times_one_after_another(onnx):
    options = "--prompt-tokens 8 --new-tokens 4 --sustained 0.2 --warmup 0 --no-bandwidth"
    document = generated(onnx, "-b", "ort", "-b", "openvino", *options.split())
    assert document["comparisons"][0]["decode"]["ratio"] > 0
    assert all(sum(result["samples_ns"]) > 1e8 for result in document["results"])
    assert all("unpaired" in warning_codes(result) for result in document["results"])


def test_defaults_shrink_to_a_small_context():
    path = as_onnx.write(llama.seeded(context=48), Path("short/model.onnx"))
    (result,) = generated(path, *ONCE)["results"]
    assert (result["generation"]["prompt_tokens"], result["generation"]["new_tokens"]) == (32, 16)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--prompt-tokens 500 --new-tokens 13", "make 513, which is past the context limit"),
        ("--depth 0,512", "a depth of 512"),
        ("--prompt " + "x" * 600, "a prompt of 600 tokens"),
        ("--context 513", "--context 513 is past the context limit"),
        ("--context 16 --prompt-tokens 16", "past --context, 16"),
        ("--prompt-ids 5,288", "288 is past the vocabulary"),
        ("--prompt-ids 5,,8", "lacks a number"),
        ("--depth 2,048", "not thousands"),
        ("--max-kl 0.1", "no reference"),
        ("--windows 500", "the text has only"),
        ("-b litert", "cannot generate from a model in onnx format"),
    ],
    ids=lambda text: text[:24],
)
def test_what_cannot_be_done_gets_no_timing(onnx, options, cause):
    assert cause in refused(onnx, *options.split())


def test_a_model_that_is_no_decoder_is_refused():
    onnx_model("(float[1,4] x) => (float[1,4] y) { y = Neg(x) }", "plain.onnx")
    assert "decoder" in refused("plain.onnx")


def test_a_model_too_large_for_the_memory_is_refused():
    path = as_gguf.write(llama.seeded(width=512), Path("wide.gguf"))
    assert "its weights take 19 MB" in refused(path, "--memory-limit", "16M", status=3)
    path = as_gguf.write(llama.seeded(context=1 << 24), Path("long.gguf"))
    assert "its cache" in refused(path, "--context", 1 << 24, "--memory-limit", "1G", status=3)


def test_vocabularies_that_differ_are_refused_unless_only_speed_is_asked(onnx):
    smaller = llama.seeded()
    smaller.embedding, smaller.head = smaller.embedding[:256], smaller.head[:256]
    small = as_onnx.write(smaller, Path("small/model.onnx"))
    small.with_name("tokenizer.json").unlink()
    assert "has 288 tokens, and small/model.onnx has 256" in refused(onnx, small, *BRIEF)
    results = generated(onnx, small, *BRIEF, "--no-check")["results"]
    assert [each["generation"]["prompt_source"] for each in results] == ["passage", "random"]

    renamed = llama.seeded()
    ids = renamed.tokenizer["model"]["vocab"]
    ids["a"], ids["b"] = ids["b"], ids["a"]
    other = as_gguf.write(renamed, Path("renamed.gguf"))
    assert "read them as different texts" in refused(onnx, other, *BRIEF)


def test_text_needs_a_tokenizer(onnx):
    Path("elsewhere").mkdir()
    moved = onnx.with_name("tokenizer.json").rename("elsewhere/tokenizer.json")
    assert "--tokenizer" in refused(onnx, "--prompt", "then")
    (result,) = generated(onnx, "--prompt", "then", "--tokenizer", moved, *ONCE)["results"]
    assert result["generation"]["prompt_tokens"] == 2


def test_no_output_replaces_what_is_read(onnx):
    Path("story.txt").write_text("Once upon a time. " * 40)
    for file in ("story.txt", "float/tokenizer.json", "float/config.json"):
        before = Path(file).read_bytes()
        refused(onnx, "--text", "story.txt", "--json", file)
        assert Path(file).read_bytes() == before


def test_it_generates_on_a_phone(onnx, plugged_in):
    options = ["-d", "adb", "--prompt-ids", "5,3,8", "--new-tokens", 4, "--runs", 1]
    (result,) = generated(onnx, *options)["results"]
    assert result["device"]["name"].startswith("adb")
    assert result["generation"]["tokens"] == MODEL.greedy([5, 3, 8], 4)
    assert result["generation"]["quality"]["scored_tokens"] == 254
