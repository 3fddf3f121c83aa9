"""What `nnlap generate` makes of SmolLM2: its verdicts, and its answer at several depths."""

import dataclasses
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench import smollm
from bench.harness import Finding, document_of, output_of
from bench.llama_cpp import Bench, model_files
from examples.language import as_gguf, as_onnx
from examples.language.llama import Llama

SCREEN_LINES = 24
SCREEN_COLUMNS = 120
BRIEFLY = ["--prompt-tokens", 2, "--new-tokens", 1, "--runs", 1, "--warmup", 0, "--no-bandwidth"]


def faults(model: Llama) -> Iterator[tuple[str, Llama, str]]:
    """Mistakes that converters make, each with the type in which it is written."""

    def unpaired(weights: np.ndarray) -> np.ndarray:
        return weights.reshape(-1, model.head_size // 2, 2, model.width).swapaxes(1, 2)

    layers = model.layers
    misrotated = [
        dataclasses.replace(
            each,
            query=unpaired(each.query).reshape(each.query.shape),
            key=unpaired(each.key).reshape(each.key.shape),
        )
        for each in layers
    ]
    swapped = [dataclasses.replace(each, gate=each.up, up=each.gate) for each in layers]
    for kind in ("F16", "Q4_0"):
        yield "wrong pairs rotated", dataclasses.replace(model, layers=misrotated), kind
        yield "a tenth of the rotation's base", dataclasses.replace(model, rotation_base=1e4), kind
        yield (
            "a middle layer lost",
            dataclasses.replace(model, layers=layers[:15] + layers[16:]),
            kind,
        )
    yield "gate and up swapped", dataclasses.replace(model, layers=swapped), "Q4_0"


def honest_and_broken() -> Iterator[Finding]:
    model = smollm.load()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        files = model_files()
        for bits in (8, 4):
            path = Path(scratch, f"int{bits}/model.onnx")
            files[f"ONNX int{bits}"] = as_onnx.write(model, path, as_onnx.GroupedGraph, bits)
        honest = set(files)
        for index, (fault, broken, kind) in enumerate(faults(model)):
            files[f"{kind}, {fault}"] = as_gguf.write(broken, Path(scratch, f"{index}.gguf"), kind)
        arguments = [*files.values(), "-b", bench.backend, "--threads", "all", *BRIEFLY]
        results = document_of("generate", *arguments, program=bench.program)["results"]
    for name, result in list(zip(files, results, strict=True))[1:]:
        quality, status = result["generation"]["quality"], result["check"]["status"]
        measured = f"{status}: {quality['kl_divergence']:.3f} of {quality['kl_limit']:.2f}"
        target = "pass" if name in honest else "differs"
        subject = f"{name}, perplexity {quality['perplexity']:.1f}"
        yield Finding(subject, measured, target, status == target)


def float_against_four_bits() -> Iterator[Finding]:
    files = model_files()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        options = ["-b", bench.backend, "--threads", "all", "--depth", "0,512,2048"]
        start = time.perf_counter()
        screen = output_of(bench.program, "generate", files["F16"], files["Q4_0"], *options)
    print(screen)
    lines, columns = len(screen.splitlines()), max(map(len, screen.splitlines()))
    yield Finding(
        f"F16 against Q4_0 at three depths, in {time.perf_counter() - start:.0f} s",
        f"{lines} lines of {columns} columns",
        f"{SCREEN_LINES} of {SCREEN_COLUMNS}",
        lines <= SCREEN_LINES and columns <= SCREEN_COLUMNS,
    )
