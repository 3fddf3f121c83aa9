"""Whether the output check catches spoilt models and backends, spares right ones, and is cheap."""

import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench import mutation
from bench.harness import PROGRAMS, ROOT, Finding, alternate, measure
from bench.trained import MODELS, Arrays, Trained, in_python, relative_error, with_photographs
from examples.tflite_writer import TfliteWriter

SEEDS = int(os.environ.get("SEEDS", "8"))
FAULTS = ("zeros", "stale", "swapped")
FAULTY_LITERT = f"litert,lib={ROOT}/build/tests/libfaulty-litert.so"
BACKENDS = {
    ".tflite": "litert:xnnpack litert:builtin litert:reference openvino onert:cpu onert:ruy iree",
    ".onnx": "ort openvino iree",
}

# Relative errors, in an engine's own Python interface.
HARMLESS = 1e-5
REAL = 1e-3


def results_of(*arguments: object, fault: str = "") -> Any:
    """Those of a command that may fail, and that times one run."""
    command = [PROGRAMS / "nnlap", *arguments, "--runs", 1, "--warmup", 0, "--json", "-"]
    done = subprocess.run(
        list(map(str, command)), capture_output=True, env=os.environ | {"FAULT": fault}
    )
    return json.loads(done.stdout).get("results", [{}])


def status_of(result: Any) -> str:
    return str(result.get("check", {}).get("status", "failed"))


def inputs_for(model: Trained) -> list[Arrays]:
    """nnlap's timed samples, and photographs."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [*model.flags, "--no-check", "--dump-inputs", f"{folder}/"]
        results_of("run", model.path, *flags)
        files = sorted(Path(folder).iterdir())
        return with_photographs([list(np.load(file).values()) for file in files])


def largest_error(
    actual: Callable[[Arrays], Arrays], reference: Callable[[Arrays], Arrays], inputs: list[Arrays]
) -> float:
    return max(relative_error(actual(sample), reference(sample)) for sample in inputs)


def with_channels_swapped(outputs: Arrays) -> Arrays:
    """As the faulty LiteRT does."""
    first = outputs[0].squeeze().copy()
    if first.ndim > 0:
        first[..., [0, 1]] = first[..., [1, 0]]
    return [first, *outputs[1:]]


@dataclass
class Count:
    statuses: Counter[str] = field(default_factory=Counter)
    notable: list[Finding] = field(default_factory=list)

    def add(self, case: str, status: str, usual: str) -> None:
        self.statuses[status] += 1
        if status != usual:
            self.notable.append(Finding(f"  {case}", status))


def try_mutants(model: Trained, count: Count) -> None:
    home = in_python(model.path, "")
    with tempfile.TemporaryDirectory() as folder:
        # One tensor may be both the last and the largest.
        files = {
            mutation.mutate(model.path, place, harm): Path(folder, f"{place}-{harm}")
            for place in mutation.PLACES
            for harm in mutation.HARMS
        }
        paths = [path.with_suffix(model.path.suffix) for path in files.values()]
        for data, path in zip(files, paths, strict=True):
            path.write_bytes(data)
        results = results_of("compare", model.path, *paths, *model.flags)
        for path, result in zip(paths, results[1:], strict=True):
            status = status_of(result)
            if status != "differs":
                error = largest_error(in_python(path, ""), home, inputs_for(model))
                status = "harmless" if error <= HARMLESS else status
            count.add(f"{model.path.stem}, {path.stem}", status, "differs")
    for fault in () if model.is_onnx else FAULTS:
        (result,) = results_of("run", model.path, *model.flags, "-b", FAULTY_LITERT, fault=fault)
        status = status_of(result)
        if status != "differs" and fault == "swapped":
            error = largest_error(lambda x: with_channels_swapped(home(x)), home, inputs_for(model))
            status = "harmless" if error <= HARMLESS else status
        count.add(f"{model.path.stem}, backend {fault}", status, "differs")


def mutants(models: Sequence[Trained] = MODELS) -> Iterator[Finding]:
    count = Count()
    for model in models:
        try_mutants(model, count)
    harmless = count.statuses.pop("harmless", 0)
    total, passed = count.statuses.total(), count.statuses["pass"]
    caught = count.statuses["differs"] / total
    yield Finding("cases", f"{total}, and {harmless} harmless", "at least 200", total >= 200)
    yield Finding("those that pass", str(passed), "none", passed == 0)
    yield Finding("those that differ", f"{caught:.1%}", "at least 98%", caught >= 0.98)
    yield from count.notable


def quantize_wraps(backend: str) -> bool:
    """Whether values beyond a tensor's range wrap round, which few pictures show in a model."""
    writer = TfliteWriter()
    x = writer.tensor([4])
    y = writer.operator("QUANTIZE", [x], writer.tensor([4], np.int8, quantization=(0.1, -128)))
    writer.end_graph([x], [y])
    with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
        Path(file.name).write_bytes(writer.serialize())
        (stored,) = in_python(Path(file.name), backend)([np.array([0, 20, 30, 40], np.float32)])
    return bool(stored[2:].min() != np.iinfo(np.int8).max)


def confirm(model: Trained, result: Any) -> str:
    """Rounding and ties part the home engine from the plainest too, so that is the yardstick."""
    plainest = "ort:cpu,set.optimization=none" if model.is_onnx else "litert:builtin"
    inputs = inputs_for(model)

    def distance(backend: str, against: str) -> float:
        actual, reference = in_python(model.path, backend), in_python(model.path, against)
        return float(np.median([relative_error(actual(x), reference(x)) for x in inputs]))

    error = distance(result["backend"]["spec"], result["check"]["against"])
    usual = distance("", plainest)
    in_tail = "makes of the same scores" in result["check"]["outputs"][0].get("through", "")
    if in_tail and not model.is_onnx and quantize_wraps(result["backend"]["spec"]):
        return "real: QUANTIZE wraps"
    real = error > max(REAL, 2 * usual)
    return f"real: {error:.2g} off, not {usual:.2g}" if real else "false alarm"


def try_backend(model: Trained, backend: str, seeds: int, count: Count) -> None:
    confirmed = ""
    for seed in range(seeds):
        (result,) = results_of("run", model.path, *model.flags, "-b", backend, "--seed", seed)
        status = status_of(result)
        if status == "failed":
            return
        if status == "differs":
            status = confirmed = confirmed or confirm(model, result)
        count.add(f"{model.path.stem} on {backend}, seed {seed}", status, "pass")


def false_alarms(models: Sequence[Trained] = MODELS) -> Iterator[Finding]:
    count = Count()
    for model in models:
        for backend in BACKENDS[model.path.suffix].split():
            try_backend(model, backend, SEEDS, count)
    false, passed = count.statuses["false alarm"], count.statuses["pass"]
    rest = passed + count.statuses["unchecked"]
    real = count.statuses.total() - rest - false
    yield Finding("runs that differ, and do so in Python", f"{real} of {count.statuses.total()}")
    yield Finding("false alarms", str(false), "none", false == 0)
    yield Finding("of the rest, pass", f"{passed} of {rest}", "at least 95%", passed >= 0.95 * rest)
    yield from count.notable


def seconds_to_run(*arguments: object) -> float:
    start = time.monotonic()
    results_of("run", *arguments)
    return time.monotonic() - start


def cost_of(model: Trained) -> Finding:
    arguments = [model.path, *model.flags]
    times = alternate(
        3,
        {
            "with": lambda: seconds_to_run(*arguments),
            "without": lambda: seconds_to_run(*arguments, "--no-check"),
        },
    )
    added = float(np.median(times["with"]) - np.median(times["without"]))
    against = results_of("run", *arguments)[0]["check"].get("against")
    if added <= 1 or against is None:
        return Finding(model.path.stem, f"{added:.2f} s", "at most 1 s", added <= 1)
    reference = measure(*arguments, "-b", against, "--no-check", "--runs", 5)
    runs = 1000 * added / reference["latency_ms"]["median"]
    return Finding(model.path.stem, f"{added:.2f} s, or {runs:.1f} runs", "10 runs", runs <= 10)


def cost() -> Iterator[Finding]:
    weightless = [Trained(f"onnx/light_{name}.onnx") for name in ("inception_v1", "resnet50")]
    yield from map(cost_of, [*MODELS, *weightless])
