"""`nnlap generate` on ONNX Runtime GenAI, against a bare loop on the same library."""

import dataclasses
import json
import statistics
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from bench import smollm
from bench.harness import (
    CPU,
    MODELS,
    PROGRAMS,
    Finding,
    alternate,
    document_of,
    pinned,
    rates_alike,
)
from examples.language import as_genai, llama

PACKAGES = Path(sysconfig.get_path("platlib"))
BITS = {"f32": None, "int8": 8, "int4": 4}
PROMPT = (
    "The lighthouse stood on a rock two miles from the harbour, and for forty years one family had "
    "kept its lamp burning. Each evening the keeper climbed the stairs, cleaned the lenses, wound "
    "the clockwork and wrote the weather in his log. On the night of the great storm, he"
)
NEW_TOKENS = 12
ROUNDS = 24
OWN_WORK_ROUNDS = 5
DEPTHS = (0, 2048)


@dataclass
class Job:
    folder: Path
    prompt: list[int]
    depth: int = 0
    runs: int = 2

    @property
    def context(self) -> int:
        return self.depth + len(self.prompt) + NEW_TOKENS + 1

    def on_nnlap(self) -> Any:
        work = ["--prompt-ids", ",".join(map(str, self.prompt)), "--new-tokens", NEW_TOKENS]
        work += ["--depth", self.depth, "--context", self.context]
        method = ["--runs", self.runs, "--warmup", 1, "--threads", 1, "--cpus", CPU]
        document = document_of(
            "generate", self.folder, *work, *method, "--no-check", "--no-bandwidth"
        )
        return document["results"][0]["generation"]

    def on_bare_loop(self, loop: str = "generate") -> Any:
        """With the keys that nnlap gives the same figures."""
        (runtime,) = PACKAGES.glob("onnxruntime/capi/libonnxruntime.so*")
        library = PACKAGES / "onnxruntime_genai/libonnxruntime-genai.so"
        program = ["env", f"ORT_LIB_PATH={runtime}", PROGRAMS / "bench-bare-genai", library]
        work = [self.context, self.depth, NEW_TOKENS, self.runs, *self.prompt]
        *runs, tokens = pinned(*program, self.folder, loop, *work).splitlines()
        prefill, decode = np.median([list(map(int, run.split())) for run in runs], axis=0) / 1e9
        return {
            "prefill_tokens_per_second": len(self.prompt) / prefill,
            "decode_tokens_per_second": (NEW_TOKENS - 1) / decode,
            "tokens": list(map(int, tokens.split())),
        }


def smollm_in(precision: str) -> Path:
    folder = MODELS / f"genai-{precision}"
    if not (folder / "genai_config.json").exists():
        as_genai.write(smollm.load(), folder, BITS[precision])
    return folder


def against_a_bare_loop(precision: str, job: Job) -> Iterator[Finding]:
    found: dict[str, Any] = alternate(ROUNDS, {"ours": job.on_nnlap, "bare": job.on_bare_loop})
    ours, bare = found["ours"], found["bare"]
    for phase in ("prefill", "decode"):
        rates = [[each[f"{phase}_tokens_per_second"] for each in side] for side in (ours, bare)]
        subject = (
            f"{precision}, {phase} at {statistics.median(rates[0]):.0f} tokens/s: over a bare loop"
        )
        yield rates_alike(subject, *rates)
    equal = sum(a["tokens"] == b["tokens"] for a, b in zip(ours, bare, strict=True))
    yield Finding("  rounds with the loop's tokens", f"{equal} of {ROUNDS}", "all", equal == ROUNDS)


def step_ms(generation: Any) -> float:
    return float(1e3 / generation["decode_tokens_per_second"])


def own_work(job: Job, hollow: Path) -> Finding:
    """What nnlap adds to the engine's call is lost in the noise of a real step. So it is measured
    on a model that has the same vocabulary and hardly any other work."""
    real = dataclasses.replace(job, runs=1).on_nnlap()
    light = dataclasses.replace(job, folder=hollow, prompt=job.prompt[:1], runs=50)
    steps = alternate(
        OWN_WORK_ROUNDS,
        {
            "ours": lambda: step_ms(light.on_nnlap()),
            "bare": lambda: step_ms(light.on_bare_loop("append")),
        },
    )
    around = statistics.median(a - b for a, b in zip(steps["ours"], steps["bare"], strict=True))
    share = (real["sampling_ms"] + max(around, 0)) / step_ms(real)
    measured = f"{share:.2%}: {1e3 * real['sampling_ms']:.0f} us and {1e3 * around:.0f} us"
    subject = f"sampling and other own work, in a step at depth {job.depth}"
    return Finding(subject, measured, "under 1%", share < 0.01)


def hollow_like(folder: Path) -> Path:
    facts = json.loads((folder / "genai_config.json").read_bytes())["model"]
    model = llama.seeded(layers=1, context=facts["context_length"])
    table = np.resize(model.embedding, (facts["vocab_size"], model.width))
    hollow = dataclasses.replace(model, embedding=table, head=table)
    return as_genai.write(hollow, MODELS / "genai-hollow", bits=4)


def generation() -> Iterator[Finding]:
    folders = {precision: smollm_in(precision) for precision in BITS}
    quickest = folders["int4"]
    prompt = list(
        Tokenizer.from_file(str(quickest / "tokenizer.json")).compile().encode(PROMPT).ids
    )
    for precision, folder in folders.items():
        yield from against_a_bare_loop(precision, Job(folder, prompt))
    hollow = hollow_like(quickest)
    for depth in DEPTHS:
        yield own_work(Job(quickest, prompt, depth), hollow)
