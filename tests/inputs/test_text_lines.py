"""Lines of text as samples, through the real tokenizers package."""

import json
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from tests.support import models
from tests.support.product import refusal, run, warning_codes

WORDS = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "a", "cat", "sat", "#", "2024", "é"]
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    "model": {
        "type": "WordLevel",
        "vocab": {word: i for i, word in enumerate(WORDS)},
        "unk_token": "[UNK]",
    },
}
NAMES = ("attention_mask", "input_ids", "token_type_ids", "position_ids")


def encoder(text, folder=".", **settings):
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path("tokenizer.json").write_text(json.dumps(TOKENIZER))
    Path("tokenizer_config.json").write_text(json.dumps(settings))
    Path("lines.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    inputs = ", ".join(f"int64[1,n] {name}" for name in NAMES)
    graph = f"({inputs}) => (int64[1,n] y) {{ y = Mul(input_ids, attention_mask) }}"
    return [models.onnx_model(graph, f"{folder}/model.onnx"), "-i", "@lines.txt"]


def seen(name):
    return [np.load(file)[name][0].tolist() for file in sorted(Path("seen").iterdir())]


def test_each_line_is_padded_or_cut_to_the_length():
    text = "2024\r\n\r\n# é\r\na cat sat a cat\r\n".encode("utf-16")
    result = run(*encoder(text, "onnx"), "--dim", "n=5", "--dump-inputs", "seen/")
    assert seen("input_ids") == [[1, 8, 2, 3, 3], [1, 7, 9, 2, 3], [1, 4, 5, 6, 2]]
    assert seen("attention_mask") == [[1, 1, 1, 0, 0], [1, 1, 1, 1, 0], [1] * 5]
    assert seen("token_type_ids") == [[0] * 5] * 3
    assert seen("position_ids") == [[0, 1, 2, 3, 4]] * 3
    assert "lines.txt: 1 of 3 lines had to be cut to 5 tokens" in result["notes"]


def test_padding_may_go_first():
    run(*encoder("cat", padding_side="left"), "--dim", "n=5", "--dump-inputs", "seen/")
    assert seen("input_ids") == [[3, 3, 1, 5, 2]]
    assert seen("position_ids") == [[0, 0, 0, 1, 2]]


def test_a_free_length_follows_each_line_up_to_the_tokenizers_limit():
    model, *_ = encoder("cat\na cat sat\n", model_max_length=4)
    result = run(model, "-i", "input_ids=@lines.txt", "--dump-inputs", "seen/")
    assert seen("input_ids") == [[1, 5, 2], [1, 4, 5, 2]]
    assert seen("attention_mask") == [[1] * 3, [1] * 4]
    assert "mixed_shapes" in warning_codes(result)


def test_the_tokenizer_is_found_through_a_link():
    model, *arguments = encoder("cat")
    Path("far/away").mkdir(parents=True)
    Path("far/away/link.onnx").symlink_to(Path(model).absolute())
    run("far/away/link.onnx", *arguments, "--dump-inputs", "seen/")
    assert seen("input_ids") == [[1, 5, 2]]


@pytest.mark.parametrize("text", ["# mask, ids\n1 1\n7 8\n", "input_ids=1x2xi64=7 8\n"])
def test_a_list_of_literals_is_not_text(text):
    run(*encoder(text), "--dump-inputs", "seen.npz")
    assert np.load("seen.npz")["input_ids"].tolist() == [[7, 8]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("input_ids=seven eight", "'seven' is not a value"),
        ("1 1 l\n", "'l' is not a value"),
        ("a cat\nun café\n".encode("latin-1"), "line 2 is not UTF-8"),
    ],
)
def test_a_mistake_is_not_tokenised(text, cause):
    assert cause in refusal(*encoder(text))


def test_what_is_missing_is_named():
    arguments = encoder("a cat")
    Path("packages").mkdir()
    Path("packages/onnxruntime").symlink_to(Path(sysconfig.get_path("purelib"), "onnxruntime"))
    assert "pip install 'tokenizers" in refusal(*arguments, env={"NNLAP_ENGINE_PATH": "packages"})
    Path("tokenizer.json").write_text("{")
    assert "tokenizer.json could not tokenise it" in refusal(*arguments)
    Path("tokenizer.json").unlink()
    assert "the model has no tokenizer.json" in refusal(*arguments)
