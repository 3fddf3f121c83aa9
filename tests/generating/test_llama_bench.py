"""`nnlap compat llama-bench`, beside the real one."""

import csv
import json
import os
import re
import statistics
import time

import pytest

from examples.language import as_gguf, llama
from tests.support.product import ROOT, nnlap

REAL = ROOT / ".venv/llama.cpp/bin/llama-bench"
MASK = hex(1 << min(os.sched_getaffinity(0)))
SWEEP = ["-p", "4-8*2", "-n", 3, "-pg", "4,2", "-d", 0, "--n-depth", 5, "-t", 1, "-r", 3]
VARIED = ["-p", 8, "-n", 0, "-r", 2, "-t", 1, "-b", 64, "-ub", "16,32", "-ctk", "bf16"]
VARIED += ["-ctv", "bf16", "-fa", 1, "-mmp", 0, "-C", MASK]
# Measured, or in nnlap's own words.
DIFFERENT = {"test_time", "avg_ns", "stddev_ns", "avg_ts", "stddev_ts", "samples_ns", "samples_ts"}
DIFFERENT |= {"build_commit", "build_number", "cpu_info", "backends", "model_type"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return as_gguf.write(llama.seeded(), tmp_path_factory.mktemp("bench") / "tiny.gguf", "Q8_0")


def ours(*arguments, **options):
    return nnlap("compat", "llama-bench", *arguments, **options)


def theirs(*arguments):
    return nnlap(*arguments, program=REAL, env={"GGML_DISABLE_VULKAN": "1"})


def settled(rows):
    """Every key in order, with its value or else its type."""
    return [[(key, type(v) if key in DIFFERENT else v) for key, v in row.items()] for row in rows]


@pytest.mark.parametrize("flags", [SWEEP, VARIED])
def test_json_and_csv_are_the_real_ones(model, flags):
    mine, real = (tool("-m", model, *flags, "-o", "json", "-oe", "csv") for tool in (ours, theirs))
    assert settled(json.loads(mine.stdout)) == settled(json.loads(real.stdout))

    def layout(text):
        return re.sub(r"\d+(?=\.\d{6},)|(?<=\[ ).*(?= \])", "", text).splitlines()

    for line, real_line in zip(layout(mine.stdout), layout(real.stdout), strict=True):
        assert line == real_line or line.split('"')[1] in DIFFERENT

    def table(text):
        return csv.DictReader(re.findall(r'^(?:build_commit|").*', text, re.M))

    assert settled(table(mine.stderr)) == settled(table(real.stderr))


@pytest.mark.parametrize("flags", [SWEEP, VARIED])
def test_the_table_is_the_real_one(model, flags):
    mine, real = (tool("-m", model, *flags).stdout.splitlines() for tool in (ours, theirs))
    assert mine[:2] == real[:2]
    for row, real_row in zip(mine[2:-2], real[2:-2], strict=True):
        cells, real_cells = row.split("|"), real_row.split("|")
        assert cells[2:4] + cells[5:-2] == real_cells[2:4] + real_cells[5:-2]
        assert re.fullmatch(r" llama \S+ Q8_0 +", cells[1])
        assert re.fullmatch(r" +\d+\.\d\d ± \d+\.\d\d ", cells[-2])
        assert len(row) == len(mine[0]) or len(cells[-2]) > 22
    assert mine[-2:] == ["", "build: unknown (9222)"]


@pytest.mark.parametrize("flags", [[], ["--no-warmup"]])
def test_the_figures_follow_from_the_samples(model, flags):
    work = ["-p", 0, "-n", "2,128", "-pg", "2,128", "-t", 1, "-r", 5, *flags]
    outcome = ours("-m", model, *work, "-o", "jsonl", "--progress")
    rows = [json.loads(line) for line in outcome.stdout.splitlines()]
    for row in rows:
        rates = [1e9 * (row["n_prompt"] + row["n_gen"]) / each for each in row["samples_ns"]]
        assert len(rates) == 5
        assert row["samples_ts"] == pytest.approx(rates, rel=1e-5)
        assert row["avg_ts"] == pytest.approx(statistics.mean(rates))
        assert row["stddev_ts"] == pytest.approx(statistics.stdev(rates))
        assert row["avg_ns"] == int(statistics.mean(row["samples_ns"]))
    short, *long = (min(row["samples_ns"]) for row in rows)
    assert min(long) > 8 * short
    assert "llama-bench: benchmark 3/3: starting" in outcome.stderr
    assert outcome.stderr.count("this build of") <= 1


def test_a_test_makes_exactly_its_steps(model):
    """The context of 512 has room for no more. A last new token is chosen, but never read."""
    for fits, flag, past in [(511, "-p", 512), (511, "-n", 512), ("500,11", "-pg", "500,12")]:
        work = ["-m", model, "-p", 0, "-n", 0, "-t", 1, "-r", 1, flag]
        ours(*work, fits)
        assert "past the context limit" in ours(*work, past, status=1).stderr


def test_through_a_link_with_a_delay(model):
    nnlap("compat", "--link", "tools")
    start = time.monotonic()
    work = ["-p", 4, "-n", 0, "-r", 1, "--delay", 1, "--poll", 50, "-o", "json"]
    (row,) = json.loads(nnlap("-m", model, *work, program="tools/llama-bench").stdout)
    assert time.monotonic() - start > 1
    assert 1 <= row["n_threads"] <= len(os.sched_getaffinity(0))
    assert row["stddev_ts"] == 0


def test_the_environment_names_another_library(model):
    environment = {"NNLAP_BACKEND_llamacpp": "llamacpp,lib=absent.so"}
    assert "absent.so" in ours("-m", model, "-p", 4, env=environment, status=1).stderr


@pytest.mark.parametrize("option", ["threads=2", "cpus=0", "set.n_batch=64"])
def test_the_environment_may_not_set_what_a_flag_does(model, option):
    environment = {"NNLAP_BACKEND_llamacpp": f"llamacpp,{option}"}
    outcome = ours("-m", model, "-p", 4, "-n", 0, env=environment, status=1)
    assert "only as its own flags" in outcome.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--numa", "isolate"], "cannot honour --numa"),
        (["-hf", "some/model"], "cannot honour -hf"),
        (["-nkvo", 1, "-nkvo", 0], "cannot honour --no-kv-offload"),
        (["-o", "sql"], "not 'sql'"),
        (["-p", "0-8*2"], "never ends"),
        (["-p", "8-4"], "'4' is not a whole number from 8"),
        (["-p", "1-9999", "-d", "0-9999"], "over 10000 tests"),
        (["-p", 0, "-n", 0], "nothing would be measured"),
        (["-pg", 8], "PROMPT,GENERATED"),
        (["-C", "0xZ"], "not a mask"),
        (["-r"], "-r needs a value"),
        (["-m", "absent.gguf"], "absent.gguf"),
        (["-m", ROOT / "tests/format_1/face.onnx"], "not a GGUF file"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_measured(model, flags, words):
    outcome = ours("-m", model, *flags, status=1)
    assert words in outcome.stderr
    assert outcome.stdout == ""
