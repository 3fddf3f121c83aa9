"""SmolLM2 on Debian's llama.cpp: nnlap beside that build's own tools and a bare loop."""

import json
import os
import random
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench import smollm
from bench.harness import CPU, MODELS, ROOT, Finding, document_of, output_of, rates_alike
from bench.llama_builds import Build
from examples.language import as_gguf
from tests.support.classic_litert import nnlap_for_c_library

TYPES = ("F16", "Q8_0", "Q4_0")
TEXT = Path("/usr/share/common-licenses/GPL-3")
# A shared core's speed changes from second to second, so the rounds are many and short.
ROUNDS = 40
RUNS = 2
PROMPT_TOKENS = {"F16": 32, "Q8_0": 32, "Q4_0": 128}
DECODED_TOKENS = 16
# llama-perplexity scores a window at once, and nnlap token by token. Quantised kernels round those
# differently, which moves the perplexity of 250 tokens by over 1%.
WINDOW = 256
WINDOWS = 12
DEPTHS = (0, 2048)
TWO_CPUS = ",".join(map(str, sorted(os.sched_getaffinity(0))[-2:]))


def model_files() -> dict[str, Path]:
    paths = {kind: MODELS / f"smollm2-{kind.lower()}.gguf" for kind in TYPES}
    if missing := {kind: path for kind, path in paths.items() if not path.exists()}:
        MODELS.mkdir(parents=True, exist_ok=True)
        model = smollm.load()
        for kind, path in missing.items():
            as_gguf.write(model, path.with_suffix(".draft"), kind).rename(path)
    return paths


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.build = Build.of_debian()
        self.program = nnlap_for_c_library(scratch)
        self.backend = f"llamacpp,lib={self.build.library}"

    def generation(self, model: Path, backend: str, *flags: object) -> Any:
        arguments = [model, "-b", backend, "--no-bandwidth", *flags]
        (result,) = document_of("generate", *arguments, program=self.program)["results"]
        return result["generation"]

    def our_rates(self, model: Path, prompt: int, cpus: str, threads: int) -> list[float]:
        work = ["--prompt-tokens", prompt, "--new-tokens", DECODED_TOKENS + 1]
        how = ["--cpus", cpus, "--runs", RUNS, "--warmup", 0, "--no-check"]
        found = self.generation(model, f"{self.backend},threads={threads}", *work, *how)
        return [found["prefill_tokens_per_second"], found["decode_tokens_per_second"]]

    def their_rates(self, model: Path, prompt: int, cpus: str, threads: int) -> list[float]:
        """nnlap decodes after its prompt, so llama-bench decodes at that depth."""
        command = ["taskset", "--cpu-list", cpus, *self.build.tool("llama-bench"), "-m", model]
        command += ["-t", threads, "-r", RUNS, "-o", "json"]
        prefill = ["-p", prompt, "-n", 0]
        decode = ["-p", 0, "-n", DECODED_TOKENS, "-d", prompt]
        tests = [json.loads(output_of(*command, *work))[0] for work in (prefill, decode)]
        return [statistics.median(test["samples_ts"]) for test in tests]

    def rates(self, kind: str, model: Path, cpus: str) -> Iterator[Finding]:
        threads = len(cpus.split(","))
        ours: list[list[float]] = []
        theirs: list[list[float]] = []
        turns = [(ours, self.our_rates), (theirs, self.their_rates)]
        order = random.Random(0)
        for _ in range(ROUNDS):
            for rates, measure in order.sample(turns, len(turns)):
                rates.append(measure(model, PROMPT_TOKENS[kind], cpus, threads))
        for i, phase in enumerate(("prefill", "decode")):
            our_rates = [rates[i] for rates in ours]
            rate = statistics.median(our_rates)
            subject = f"{kind}, threads={threads}, {phase} at {rate:.0f}/s: over llama-bench"
            yield rates_alike(subject, our_rates, [rates[i] for rates in theirs])

    def tokens(self, kind: str, model: Path) -> Finding:
        flags = ["--prompt", "The capital of France is", "--new-tokens", 48]
        flags += ["--runs", 1, "--warmup", 0, "--no-check"]
        found = self.generation(model, f"{self.backend},threads=1,set.flash_attn=off", *flags)
        bare = self.build.greedy_tokens(model, found["prompt_ids"], 48, self.scratch)
        same = sum(a == b for a, b in zip(found["tokens"], bare, strict=True))
        subject = f"{kind}: tokens equal to a bare loop's"
        return Finding(subject, f"{same} of {len(bare)}", "all", same == len(bare))

    def perplexity(self, kind: str, model: Path) -> Finding:
        threads = len(TWO_CPUS.split(","))
        flags = ["--text", TEXT, "--window", WINDOW, "--windows", WINDOWS]
        flags += ["--prompt-tokens", 4, "--new-tokens", 2, "--runs", 1, "--warmup", 0]
        found = self.generation(model, f"{self.backend},threads={threads}", *flags)
        ours = found["quality"]["perplexity"]
        command = [*self.build.tool("llama-perplexity"), "-m", model, "-f", TEXT, "-t", threads]
        command += ["-c", WINDOW, "--chunks", WINDOWS]
        log = subprocess.check_output(list(map(str, command)), stderr=subprocess.STDOUT, text=True)
        (theirs,) = map(float, re.findall(r"Final estimate: PPL = ([\d.]+)", log))
        subject = f"{kind}: perplexity of {ours:.2f} over llama-perplexity's"
        return Finding(
            subject, f"{ours / theirs:.4f}", "0.99 to 1.01", abs(ours / theirs - 1) <= 0.01
        )

    def own_work(self, kind: str, model: Path, depth: int) -> Finding:
        """All the time from the library's scores to its next call, with the sampling."""
        times = self.scratch / f"steps-{depth}"
        watcher = self.build.compile(
            ROOT / "bench/watched_llama.c", self.scratch / "libwatched.so", "-shared", "-fPIC"
        )
        command = ["env", f"STEP_TIMES={times}", self.program, "generate", model, "--no-bandwidth"]
        command += ["-b", f"llamacpp,lib={watcher}", "--threads", len(TWO_CPUS.split(","))]
        work = ["--depth", depth, "--prompt-tokens", 8, "--new-tokens", 64]
        output_of(*command, *work, "--runs", 2, "--warmup", 0, "--no-check")
        steps = [list(map(int, line.split())) for line in times.read_text().splitlines()]
        between, within = (statistics.median(column) for column in zip(*steps, strict=True))
        share = between / (between + within)
        subject = f"{kind}, depth {depth}: nnlap's share of a step"
        return Finding(subject, f"{share:.2%}, {between / 1000:.1f} us", "under 1%", share < 0.01)


def against_its_own_tools() -> Iterator[Finding]:
    models = model_files()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        for kind, model in models.items():
            yield from bench.rates(kind, model, CPU)
            yield bench.tokens(kind, model)
            yield bench.perplexity(kind, model)
        # The fastest model shows nnlap's own cost most.
        yield from bench.rates("Q4_0", models["Q4_0"], TWO_CPUS)
        for depth in DEPTHS:
            yield bench.own_work("Q4_0", models["Q4_0"], depth)
