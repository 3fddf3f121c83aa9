"""Generations in stored results: reports, diffs and suites."""

import copy
import csv
import json
import math
import re
import shutil
from pathlib import Path

import pytest
from nnlap import Results

from examples.language import as_gguf, llama
from tests.history.test_reports import HELPERS
from tests.history.test_round_trip import assert_survives, has_key
from tests.support.browser import ask
from tests.support.product import nnlap

MODEL = llama.seeded()
QUICKLY = ["--runs", 6, "--warmup", 0, "--no-bandwidth"]
SCORING = ["--window", 32, "--windows", 2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generations")
    for name, matrix_type in (("float", "F32"), ("int8", "Q8_0")):
        as_gguf.write(MODEL, folder / f"{name}.gguf", matrix_type)
    return folder


@pytest.fixture(scope="module")
def measured(folder):
    work = ["--prompt", "It was a dark night", "--new-tokens", 6, "--depth", "0,16"]
    arguments = ["float.gguf", "int8.gguf", *work, *SCORING, *QUICKLY[:-1], "--json", "-"]
    environment = {"NNLAP_CACHE": str(folder / "cache"), "NNLAP_LOCK": str(folder / "lock")}
    return nnlap("generate", *arguments, cwd=folder, env=environment).document


def set_times(result, prefill_ms, decode_ms):
    """Makes it a steady measurement of those times."""

    def around(value):
        return [value * 0.99, value * 1.01]

    whole = prefill_ms + decode_ms
    figures = result["generation"]
    for key, value in {
        "ttft_ms": prefill_ms,
        "prefill_tokens_per_second": 1000 * figures["prompt_tokens"] / prefill_ms,
        "decode_tokens_per_second": 1000 * (figures["new_tokens"] - 1) / decode_ms,
    }.items():
        figures |= {key: value, f"{key}_ci95": around(value)}
    figures["prefill_samples_ns"] = [round(prefill_ms * 1e6)] * 6
    figures["decode_samples_ns"] = [round(decode_ms * 1e6)] * 6
    result["latency_ms"] |= dict.fromkeys(("median", "mean", "min", "max"), whole)
    result["latency_ms"]["median_ci95"] = around(whole)
    result |= {"samples_ns": [round(whole * 1e6)] * 6, "cpu_ms": whole, "warnings": []}
    result["inferences_per_second"] = 1000 / whole


@pytest.fixture
def sweep(measured):
    """Float, then int8, at each depth. At 0 int8 only decodes faster, and at 16 it is slower."""
    document = copy.deepcopy(measured)
    times = [(1000, 20), (2000, 10), (1000, 25), (2000, 50)]
    for result, pair in zip(document["results"], times, strict=True):
        set_times(result, *pair)
    for pair in document["comparisons"]:
        for index, part in enumerate(("prefill", "decode")):
            ratio = times[pair["b"]][index] / times[pair["a"]][index]
            pair[part] |= {"ratio": ratio, "ratio_ci95": [ratio * 0.99, ratio * 1.01]}
    return document


@pytest.fixture
def lone(sweep):
    return {"schema": 1, "nnlap": sweep["nnlap"], "results": [sweep["results"][1]]}


def saved(document, name="result.json"):
    Path(name).write_text(json.dumps(document))
    return name


def changed(document, **figures):
    document = copy.deepcopy(document)
    document["results"][0]["generation"] |= figures
    return document


def diffed(old, new, *flags, status):
    files = saved(old, "old.json"), saved(new, "new.json")
    outcome = nnlap("diff", *files, *flags, status=status)
    cells = nnlap("diff", *files, *flags, "--json", "-", status=status).document["diff"]["cells"]
    return cells, outcome.stdout


def test_a_generation_reads_back_as_it_was_written(measured):
    for key in ("text", "kl_divergence_ci95", "memory_bytes_per_second", "decode", "cache_bytes"):
        assert has_key(measured, key)
    assert_survives(measured)


def test_so_do_a_lone_token_and_a_broken_models_quality(folder, lone):
    flags = ["--new-tokens", 1, "--no-check", *QUICKLY, "--json", "-"]
    document = nnlap("generate", folder / "float.gguf", *flags).document
    assert document["results"][0]["generation"]["decode_tokens_per_second"] is None
    assert_survives(document)
    assert "Decode" not in nnlap("report", saved(document)).stdout

    quality = lone["results"][0]["generation"]["quality"]
    quality |= {"perplexity": None, "kl_divergence": None}
    assert_survives(lone)


@pytest.mark.parametrize(
    ("key", "value"), [("depth", "deep"), ("decode_tokens_per_second", 0), ("ttft_ms", -1)]
)
def test_a_malformed_figure_is_refused(lone, key, value):
    assert key in nnlap("report", saved(changed(lone, **{key: value})), status=2).stderr


def test_tables_tell_settings_and_parts_apart(sweep):
    sweep["results"][0]["warnings"] = [{"code": "slow_build", "message": "", "remedy": ""}]
    nnlap("report", saved(sweep), "--csv", "table.csv", "--markdown", "summary.md")
    advice, shallow, deep, *_ = Path("summary.md").read_text().split("\n\n")
    assert advice == "**Choose by the setting: none decodes fastest at every one.**"
    assert re.search(r"int8 decodes fastest, at 500 .* float prefills fastest", shallow)
    assert re.search(r"At depth 16: float decodes fastest, at 200 .* 2.00 times as long", deep)
    assert "vector instructions: float at depth 0." in Path("summary.md").read_text()

    table = nnlap("report", "result.json").stdout
    assert re.search("TTFT +Prefill +Decode +Peak memory +Perplexity +KL +Outputs\n", table)
    assert re.search(r"SLOW BUILD.* 1.00 s ±1% .* 250/s ±1% ", table)

    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert [(row["depth"], row["decode_tokens_per_second"]) for row in rows] == [
        ("0", "250"),
        ("0", "500"),
        ("16", "200"),
        ("16", "100"),
    ]
    quality = sweep["results"][1]["generation"]["quality"]
    assert float(rows[1]["kl_divergence"]) == pytest.approx(quality["kl_divergence"])


def test_a_wrong_model_is_never_called_fastest(sweep):
    sweep["results"][1]["check"]["status"] = "differs"
    nnlap("report", saved(sweep), "--markdown", "summary.md")
    summary = Path("summary.md").read_text()
    assert not re.search(r"int8\S* (decodes|prefills) fastest", summary)
    assert "Wrong outputs: int8 at depth 0" in summary


@pytest.mark.parametrize(
    ("status", "words"), [("unchecked", "is unchecked"), ("differs", "its outputs are wrong")]
)
def test_a_faster_rival_that_did_not_pass_is_named_as_such(sweep, status, words):
    sweep["results"][1]["check"]["status"] = status
    nnlap("report", saved(sweep), "--markdown", "summary.md")
    shallow = Path("summary.md").read_text().split("\n\n")[1]
    assert re.search(r"float\S* decodes fastest of those that passed, at 250 tokens/s\.", shallow)
    assert re.search(rf"int8\S* decodes at 500 tokens/s, but {words}\.", shallow)
    assert "prefills fastest, at" in shallow


def test_no_leader_is_named_where_no_race_could_tell(sweep):
    for pair in sweep["comparisons"]:
        pair["decode"]["ratio_ci95"] = [0.3, 3]
    assert nnlap("report", saved(sweep)).stdout.startswith("None decodes clearly fastest.\n")

    # To be the only one left at a setting is no win.
    del sweep["results"][3]["generation"]["ttft_ms"]
    assert nnlap("report", saved(sweep)).stdout.startswith("None decodes clearly fastest.\n")


def test_the_page_shows_one_settings_rivals_and_keeps_text_as_text(sweep):
    text = "</script><img src=x onerror=alert(1)>\ufffd"
    sweep["results"][2]["generation"]["text"] = text
    nnlap("report", saved(sweep), "--html", "page.html")
    page = ask(
        "page.html",
        HELPERS
        + """all("#results tbody tr")[2].click();
        return {charts: drawn(), figures: texts("#details .report > p"), text: texts("#text"),
                ratios: texts("#decode-ratios .number"), title: texts("#details h2")[0]};""",
    )
    assert page["ratios"] == ["1.00×", "2.00×"]
    assert page["charts"]["Decode rate by depth"] == [
        [{"x": 0, "y": 250}, {"x": 16, "y": 200}],
        [{"x": 0, "y": 500}, {"x": 16, "y": 100}],
    ]
    assert "depth 16" in page["title"]
    assert "  200 tokens a second (198 to 202) in decoding" in page["figures"]
    assert page["text"] == [text]


def test_pythons_records(sweep):
    results = Results(sweep)
    assert [(each.depth, each.ttft_ms) for each in results[1:3]] == [(0, 2000), (16, 1000)]
    assert results[0].kl_divergence is None
    assert results[1].kl_divergence > 0
    assert results.winner is None


@pytest.mark.parametrize(
    ("old_times", "new_times", "part"),
    [((2000, 10), (2000, 15), "decode"), ((10, 2000), (15, 1500), "prefill")],
)
def test_one_slower_part_regresses_whatever_the_other_does(lone, old_times, new_times, part):
    new = copy.deepcopy(lone)
    set_times(lone["results"][0], *old_times)
    set_times(new["results"][0], *new_times)
    (cell,), printed = diffed(lone, new, status=1)
    assert cell["regressions"] == [part]
    assert cell["ratio"] < 1.01
    assert cell[part]["ratio"] == pytest.approx(1.5)
    assert f"its {part} takes 1.50×" in printed

    # Other programs cannot have held up one part alone.
    new["results"][0]["warnings"] = [{"code": "busy", "message": "", "remedy": ""}]
    assert diffed(lone, new, status=1)[0][0]["regressions"] == [part]


def test_a_sweep_is_paired_setting_by_setting(sweep):
    new = copy.deepcopy(sweep)
    del new["comparisons"]
    new["results"].reverse()
    cells, _ = diffed(sweep, new, status=0)
    assert [cell["decode"]["verdict"] for cell in cells] == ["same"] * 4


@pytest.mark.parametrize("key", ["depth", "prompt_tokens", "new_tokens", "context", "prompt_ids"])
def test_another_setting_is_another_cell(lone, key):
    value = lone["results"][0]["generation"][key]
    new = changed(lone, **{key: value[::-1] if key == "prompt_ids" else value + 1})
    cells, _ = diffed(lone, new, status=1)
    assert [(cell["regressions"], "ratio" in cell) for cell in cells] == [
        (["missing"], False),
        ([], False),
    ]


def test_a_failure_is_paired_by_its_setting_and_a_plain_run_never(lone):
    (result,) = lone["results"]
    setting = ("depth", "prompt_tokens", "new_tokens", "context")
    failure = {key: result[key] for key in ("label", "model", "device", "backend")}
    failure |= {"status": "failed", "error": "it broke"}
    failure["generation"] = {key: result["generation"][key] for key in setting}
    (cell,), _ = diffed(lone, lone | {"results": [failure]}, status=1)
    assert cell["regressions"] == ["failed"]

    plain = copy.deepcopy(lone)
    del plain["results"][0]["generation"]
    for new in (result, failure):
        cells, _ = diffed(plain, lone | {"results": [new]}, status=1)
        assert not any("old" in cell and "new" in cell for cell in cells)


def test_other_tokens_show_and_are_no_failure(lone):
    tokens = lone["results"][0]["generation"]["tokens"]
    (cell,), printed = diffed(lone, changed(lone, tokens=[*tokens[:2], 999, 998]), status=0)
    assert cell["outputs"]["status"] == "same"
    assert f"new token 3, the first to differ: {tokens[2]} → 999" in printed


def test_a_worse_quality_fails(lone):
    quality = lone["results"][0]["generation"]["quality"]

    def scaled(factor, **more):
        perplexity = factor and quality["perplexity"] * factor
        return changed(lone, quality=quality | {"perplexity": perplexity, **more})

    def outputs(new, *flags, status):
        return diffed(lone, new, *flags, status=status)[0][0]["outputs"]["status"]

    assert "the perplexity rose" in diffed(lone, scaled(1.1), status=1)[1]
    assert outputs(scaled(None), status=1) == "changed"
    assert outputs(scaled(1.1), "--accept-outputs", status=0) == "changed"
    assert outputs(scaled(0.9), status=0) == "changed"
    assert outputs(scaled(1.01), status=0) == "same"
    assert outputs(scaled(1.1, window=64), status=0) == "not_compared"
    assert "→ 0.5000" in diffed(lone, scaled(1, kl_divergence=0.5), status=0)[1]

    wrong = copy.deepcopy(lone)
    wrong["results"][0]["check"] |= {"status": "differs", "reason": "it forgets its cache"}
    assert "it forgets its cache" in diffed(lone, wrong, "--accept-outputs", status=1)[1]


def cells_in(folder):
    """Each cell's results, by the name of its model."""
    documents = [json.loads(path.read_text()) for path in Path(folder).glob("*/result.json")]
    return {each["results"][0]["model"]["name"]: each["results"] for each in documents}


def waiting(command):
    printed = nnlap("suite", "--resume", "--dry-run", *command).stdout
    return re.findall(r"^ +generate +(\S+) .* to do$", printed, re.M)


def test_a_suite_sweeps_and_measures_again_what_changed(folder):
    Path("suite").mkdir()
    for name in ("float.gguf", "int8.gguf"):
        shutil.copy(folder / name, "suite")
    Path("suite/suite.toml").write_text(
        """models = "*.gguf"
        backends = ["llamacpp", "iree"]
        threads = 2
        depth = [0, 16]
        prompt_ids = [5, 3, 8]
        new_tokens = 4"""
    )
    Path("story.txt").write_text("It was a dark and stormy night. " * 10)
    command = ["suite/suite.toml", "--", "--text", "story.txt", *SCORING, *QUICKLY]
    assert "tokens/s" in nnlap("suite", *command).stdout
    cells = cells_in("suite-results")
    assert [each["generation"]["depth"] for each in cells["int8.gguf"]] == [0, 16]
    result = cells["float.gguf"][0]
    assert result["generation"]["tokens"] == MODEL.greedy([5, 3, 8], 4)
    assert result["backend"]["threads"] == 2
    assert math.isfinite(result["generation"]["quality"]["perplexity"])
    stamp = next(Path("suite-results").glob("*/command.txt")).read_text()
    assert result["backend"]["library"] in stamp

    assert waiting(command) == []
    shutil.copy("suite/float.gguf", "suite/int8.gguf")
    assert waiting(command) == ["int8.gguf"]
    Path("story.txt").write_text("The rain fell in torrents. " * 10)
    assert waiting(command) == ["float.gguf", "int8.gguf"]


def test_each_models_own_tokenizer_is_a_source_of_its_cell(folder):
    for name in ("a", "b"):
        Path("models", name).mkdir(parents=True)
        shutil.copy(folder / "float.gguf", f"models/{name}/model.gguf")
        Path("models", name, "tokenizer.json").write_text(json.dumps(MODEL.tokenizer))
    Path("suite.toml").write_text('models = "models"\ntasks = "generate"\nshapes = ["1x4", "1x8"]')
    Path("home").touch()
    prompt = ["--prompt", "me@home"]
    command = ["suite.toml", "--", *prompt, "--new-tokens", 2, "--no-check", *QUICKLY]
    nnlap("suite", *command)
    (result,) = cells_in("suite-results")["models/b/model.gguf"]
    assert result["generation"]["prompt_tokens"] <= len("me@home") + 1

    with Path("models/b/tokenizer.json").open("a") as tokenizer:
        tokenizer.write("\n")
    assert waiting(command) == ["models/b/model.gguf"]
