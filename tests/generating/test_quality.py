"""A broken model differs, and an honestly rounded one does not."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from examples.language import as_gguf, as_onnx, bytewise, llama
from tests.support.product import ROOT, nnlap, warning_codes

MODEL = llama.seeded()
BRIEF = "--prompt-tokens 4 --new-tokens 2 --runs 1 --warmup 0 --no-bandwidth".split()  # noqa: SIM905
# Its letters make no pairs, so each is a token.
TEXT = "".join(np.random.default_rng(0).choice(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), 200))


def as_file(model, name, style=as_onnx.GroupedGraph, bits=None):
    return as_onnx.write(model, Path(name, "model.onnx"), style, bits)


def judged(*arguments, status=0):
    return nnlap("generate", *arguments, *BRIEF, "--json", "-", status=status).document


def verdicts(document):
    return [result["check"]["status"] for result in document["results"]]


def log_probabilities(model, window):
    logits = model.logits(window)[len(window) // 2 : -1].astype(np.float64)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


def with_swapped_layers():
    model = llama.seeded()
    model.layers.reverse()
    return model


def with_another_rotation():
    model = llama.seeded()
    model.rotation_base = 100
    return model


def without_a_norms_scale():
    model = llama.seeded()
    model.final_norm = np.ones_like(model.final_norm)
    return model


def ignoring_the_tokens():
    model = llama.seeded()
    model.head = np.zeros_like(model.head)
    return model


def knowing_english(sharpness):
    """It has the passage's own frequencies of pairs of tokens."""
    ids = MODEL.tokenizer["model"]["vocab"]
    passage = (ROOT / "src/host/generator/passage.txt").read_bytes()
    tokens = [ids[bytewise.byte_names()[byte]] for byte in passage]
    counts = np.full((bytewise.VOCABULARY,) * 2, 1e-3)
    np.add.at(counts, (tokens[:-1], tokens[1:]), 1)
    width = 320
    model = llama.seeded(layers=1, width=width)
    model.tokenizer["model"]["merges"] = []
    model.embedding = np.eye(bytewise.VOCABULARY, width, dtype=np.float32)
    model.layers[0].output[:] = model.layers[0].down[:] = 0
    model.final_norm[:] = sharpness / width**0.5
    model.head = np.log(counts).T.astype(np.float32) @ model.embedding
    return model


class ForgetfulGraph(as_onnx.PlainGraph):
    """Each call counts its positions from 0, which is right only for a first prefill."""

    def node(self, kind, *inputs, **attributes):
        if inputs[1:] == ("position_ids",):
            least = super().node("ReduceMin", "position_ids")
            inputs = inputs[0], super().node("Sub", "position_ids", least)
        return super().node(kind, *inputs, **attributes)


class PeekingGraph(as_onnx.PlainGraph):
    """With an empty cache, each token sees the later ones too."""

    def node(self, kind, *inputs, **attributes):
        made = super().node(kind, *inputs, **attributes)
        if kind != "LessOrEqual":
            return made
        first = super().node("ReduceMin", "position_ids")
        return super().node("Or", made, super().node("Equal", first, self.constant(0)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_figures_are_numpys(encoding):
    Path("text.txt").write_text(TEXT, encoding)
    other = without_a_norms_scale()
    models = as_file(MODEL, "first"), as_file(other, "second")
    document = judged(*models, "--text", "text.txt", "--window", 96)
    quality = document["results"][1]["generation"]["quality"]

    tokens = [MODEL.tokenizer["model"]["vocab"][letter] for letter in TEXT]
    windows = tokens[:96], tokens[96:192]
    p, q = (np.concatenate([log_probabilities(m, w) for w in windows]) for m in (MODEL, other))
    truths = [token for window in windows for token in window[49:]]
    assert quality["scored_tokens"] == len(truths)
    assert quality["kl_divergence"] == pytest.approx((np.exp(p) * (p - q)).sum(1).mean(), 1e-3)
    assert quality["top_token_agreement"] == pytest.approx((p.argmax(1) == q.argmax(1)).mean())
    assert quality["perplexity"] == pytest.approx(math.exp(-q[range(len(q)), truths].mean()), 1e-3)


def test_honest_rounding_passes_in_any_format():
    narrow = [as_file(MODEL, f"int{bits}", bits=bits) for bits in (4, 8)]
    ggufs = [as_gguf.write(MODEL, Path(f"{kind}.gguf"), kind) for kind in ("Q4_0", "F16")]
    document = judged(*narrow, *ggufs, as_file(MODEL, "float"))
    assert verdicts(document) == ["pass"] * 5
    assert {each["check"]["against"] for each in document["results"][:4]} == {
        document["results"][4]["label"]
    }
    assert document["results"][0]["generation"]["quality"]["top_token_agreement"] < 0.95


@pytest.mark.parametrize(
    ("broken", "bits"),
    [
        (with_swapped_layers, None),
        (with_swapped_layers, 4),
        (with_another_rotation, None),
        (without_a_norms_scale, None),
        (ignoring_the_tokens, 4),
    ],
)
def test_a_broken_model_differs_and_never_wins(broken, bits):
    document = judged(as_file(MODEL, "right"), as_file(broken(), "wrong", bits=bits))
    assert verdicts(document) == ["unchecked", "differs"]
    assert "differs" in warning_codes(document["results"][1])
    assert document["winner"] == 0


@pytest.mark.parametrize("style", [ForgetfulGraph, PeekingGraph])
def test_wrong_positions_and_masks_show_with_no_second_model(style):
    (result,) = judged(as_file(MODEL, "wrong", style))["results"]
    assert result["check"]["status"] == "differs"
    assert "one by one" in result["check"]["reason"]


def test_a_model_does_not_vouch_for_itself():
    path = as_file(with_swapped_layers(), "wrong")
    assert verdicts(judged(path)) == ["unchecked"]
    assert verdicts(judged(path, "-b", "ort,threads=1/2")) == ["unchecked"] * 2


def test_a_broken_reference_gives_way_to_one_that_knows_the_text():
    wrong = as_file(knowing_english(sharpness=-1), "wrong")
    right = as_file(knowing_english(sharpness=1), "right", bits=8)
    assert verdicts(judged(wrong, right)) == ["differs", "unchecked"]


def test_with_no_tokenizer_the_text_is_one_that_the_model_expects():
    usual = knowing_english(sharpness=1)
    odd = knowing_english(sharpness=1)
    unseen = slice(130, 258)  # Bytes that English lacks.
    odd.head[:, unseen] = np.random.default_rng(0).normal(0, 5, odd.head[:, unseen].shape)
    models = as_file(usual, "usual"), as_file(odd, "odd", bits=4)
    for path in models:
        path.with_name("tokenizer.json").unlink()
    document = judged(*models)
    assert verdicts(document) == ["pass", "pass"]
    assert "perplexity" not in document["results"][1]["generation"]["quality"]


def test_two_as_precise_outvote_the_first():
    wrong = as_file(with_swapped_layers(), "wrong")
    right = as_file(MODEL, "right"), as_gguf.write(MODEL, Path("right.gguf"))
    assert verdicts(judged(wrong, *right)) == ["differs", "pass", "pass"]


@pytest.mark.parametrize("backends", [["-b", "ort", "-b", "openvino"], ["-b", "ort,threads=1/2"]])
def test_a_file_has_one_vote_on_any_number_of_backends(backends):
    wrong = as_file(with_swapped_layers(), "wrong")
    right = as_gguf.write(MODEL, Path("right.gguf")), as_gguf.write(MODEL, Path("q8.gguf"), "Q8_0")
    assert verdicts(judged(wrong, right[0], *backends)) == ["unchecked", "unchecked", "differs"]
    assert verdicts(judged(wrong, *right, *backends)) == ["differs", "differs", "pass", "pass"]


def test_a_coarse_model_that_agrees_with_both_sides_saves_neither():
    wrong = as_file(without_a_norms_scale(), "wrong")
    right = as_file(MODEL, "right"), as_gguf.write(MODEL, Path("right.gguf"))
    document = judged(wrong, *right, as_file(MODEL, "int4", bits=4))
    assert verdicts(document) == ["differs", "pass", "pass", "pass"]


def test_a_limit_of_the_users_own_is_a_gate():
    models = as_file(MODEL, "float"), as_file(MODEL, "int4", bits=4)
    divergence = judged(*models)["results"][1]["generation"]["quality"]["kl_divergence"]
    assert verdicts(judged(*models, "--max-kl", divergence * 1.01)) == ["pass", "pass"]
    assert verdicts(judged(*models, "--max-kl", divergence * 0.99, status=1))[1] == "differs"


def test_scores_that_are_not_numbers_get_no_timing():
    model = llama.seeded()
    model.head[7, 7] = math.nan
    outcome = nnlap("generate", as_file(model, "nan"), *BRIEF, "--json", "result.json", status=3)
    assert "NaN" in outcome.stderr
    assert "ttft_ms" not in json.loads(Path("result.json").read_text())["results"][0]["generation"]


def test_diff_does_not_take_an_edited_text_for_a_worse_model():
    path = as_file(knowing_english(sharpness=1), "model")
    for name, sentence in {
        "old": "the water in the river ",
        "new": "zqxj kvwy zqxj kvwy qq ",
    }.items():
        Path("text.txt").write_text(sentence * 4)
        Path(f"{name}.json").write_text(json.dumps(judged(path, "--text", "text.txt")))
    outcome = nnlap("diff", "old.json", "new.json", "--json", "-", status=None)
    assert "other texts or windows" in outcome.stdout


def test_diff_finds_a_tokenizer_that_broke():
    model = knowing_english(sharpness=1)
    Path("old.json").write_text(json.dumps(judged(as_file(model, "model"))))
    ids = model.tokenizer["model"]["vocab"]
    ids["e"], ids["q"] = ids["q"], ids["e"]
    Path("new.json").write_text(json.dumps(judged(as_file(model, "model"))))
    assert "the perplexity rose" in nnlap("diff", "old.json", "new.json", status=1).stdout
