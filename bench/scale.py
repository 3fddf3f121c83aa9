"""Whether nnlap's time and memory grow faster than the work, at ten times the usual size."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper

from bench.harness import CPU, PROGRAMS, Finding, output_of
from bench.own_cost import ENGINES_PHASES
from examples.tflite_writer import TfliteWriter

MOST_GROWTH = 12  # For ten times the work; sorting and the caches account for the rest.
SEGMENT_LENGTH = 10  # Operators.
WEIGHT_SIDE = 8192
WEIGHT_COUNT = 12


@dataclass
class Cost:
    seconds: float  # Without the engine's, unless a function says otherwise.
    megabytes: float  # Of the largest process.


def cost_of(folder: Path, *arguments: object) -> Cost:
    """The quickest of three, since a ratio of two lone times is mostly noise."""
    return min((cost_once(folder, *arguments) for _ in range(3)), key=lambda cost: cost.seconds)


def cost_once(folder: Path, *arguments: object) -> Cost:
    """GNU time stands between, since a child of this process would start with its memory."""
    document, peak = folder / "result.json", folder / "peak"
    start = time.perf_counter()
    output_of("time", "-f%M", "-o", peak, PROGRAMS / "nnlap", *arguments, "--json", document)
    seconds = time.perf_counter() - start
    phases = json.loads(document.read_text()).get("results", [{}])[0].get("phases_ms", {})
    seconds -= sum(phases.get(name, 0) for name in ENGINES_PHASES) / 1000
    return Cost(seconds, int(peak.read_text()) / 1024)


def cost_of_profile(*arguments: object) -> Cost:
    """Of nnlap's own process, since no result tells the engine's time in the second pass."""
    command = [str(word) for word in (PROGRAMS / "nnlap", "profile", *arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak_kb = 0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        words = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
        peak_kb = int(words[0]) if words else peak_kb
        time.sleep(0.01)
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    if process.wait() != 0:
        raise RuntimeError(f"{command} failed")
    return Cost((int(user) + int(system)) / os.sysconf("SC_CLK_TCK"), peak_kb / 1024)


def growth(subject: str, usual: Cost, tenfold: Cost) -> Finding:
    times, memory = tenfold.seconds / usual.seconds, tenfold.megabytes / usual.megabytes
    measured = f"{tenfold.seconds:.2f} s ×{times:.1f}, {tenfold.megabytes:.0f} MB ×{memory:.1f}"
    return Finding(subject, measured, f"at most ×{MOST_GROWTH}", max(times, memory) <= MOST_GROWTH)


def tflite_chain(path: Path, length: int) -> Path:
    writer = TfliteWriter()
    first = x = writer.tensor([1, 4])
    for _ in range(length):
        x = writer.operator("NEG", [x], writer.tensor([1, 4]))
        writer.operators[-1].opcodeIndex = 0
    del writer.model.operatorCodes[1:]
    writer.end_graph([first], [x])
    path.write_bytes(writer.serialize())
    return path


def onnx_chain(path: Path, nodes: list[Any], width: int, weights: list[Any]) -> Path:
    first, last = (
        helper.make_tensor_value_info(f"v{i}", onnx.TensorProto.FLOAT, [1, width])
        for i in (0, len(nodes))
    )
    graph = helper.make_graph(nodes, "chain", [first], [last], weights)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 19)])
    path.write_bytes(model.SerializeToString())
    return path


def many_operators(folder: Path) -> Iterator[Finding]:
    def costs_at(length: int) -> dict[str, Cost]:
        nodes = [helper.make_node("Neg", [f"v{i}"], [f"v{i + 1}"]) for i in range(length)]
        graph = onnx_chain(folder / "chain.onnx", nodes, 4, [])
        chain = tflite_chain(folder / "chain.tflite", length)
        briefly = [chain, "-b", "litert:builtin", "--runs", 3, "--warmup", 0, "--no-check"]
        place = f"--place={length // 2}-=litert:reference"
        return {
            "inspect .onnx": cost_of(folder, "inspect", graph),
            "inspect .tflite": cost_of(folder, "inspect", chain),
            "run": cost_of(folder, "run", *briefly),
            "run --place": cost_of(folder, "run", *briefly, place),
            "profile": cost_of_profile(*briefly),
        }

    usual = costs_at(10_000)
    for name, tenfold in costs_at(100_000).items():
        yield growth(f"100,000 operators: {name}", usual[name], tenfold)


def many_kernels(folder: Path) -> Iterator[Finding]:
    def cost_at(length: int) -> Cost:
        chain = tflite_chain(folder / "chain.tflite", length)
        return cost_of_profile(
            chain, "-b", "litert:xnnpack", "--runs=1", "--warmup=0", "--no-check"
        )

    yield growth("40,000 XNNPACK kernels: profile", cost_at(4_000), cost_at(40_000))


def cost_of_start(folder: Path, model: Path, backend: str, segments: int) -> Cost:
    """Of a whole run in that many segments. The engine's time counts, since the cuts decide it."""
    odd = ",".join(
        f"{first}-{first + SEGMENT_LENGTH - 1}"
        for first in range(SEGMENT_LENGTH, segments * SEGMENT_LENGTH, 2 * SEGMENT_LENGTH)
    )
    # Neighbours on one backend would merge, so every other one names its CPU.
    placing = ["-b", f"{backend},threads=1", f"--place={odd}={backend},threads=1,cpus={CPU}"]

    def once() -> Cost:
        cost = cost_once(folder, "run", model, *placing, "--runs=1", "--warmup=0", "--no-check")
        (result,) = json.loads((folder / "result.json").read_text())["results"]
        if result["plan"]["segments"] != segments:
            raise RuntimeError(f"{backend} ran in {result['plan']['segments']} segments")
        engines = sum(result["phases_ms"].get(name, 0) for name in ENGINES_PHASES) / 1000
        return Cost(cost.seconds + engines, cost.megabytes)

    return min((once() for _ in range(3)), key=lambda cost: cost.seconds)


def many_segments(folder: Path, usual_count: int = 100) -> Iterator[Finding]:
    def costs_at(segments: int) -> dict[str, Cost]:
        length = segments * SEGMENT_LENGTH
        nodes = [helper.make_node("Neg", [f"v{i}"], [f"v{i + 1}"]) for i in range(length)]
        graph = onnx_chain(folder / "chain.onnx", nodes, 4, [])
        chain = tflite_chain(folder / "chain.tflite", length)
        models = {"litert": chain, "ort": graph, "openvino": graph, "onert": chain}
        return {
            name: cost_of_start(folder, model, name, segments) for name, model in models.items()
        }

    usual = costs_at(usual_count)
    for name, tenfold in costs_at(10 * usual_count).items():
        yield growth(f"{10 * usual_count:,} segments: run on {name}", usual[name], tenfold)


def many_samples(folder: Path) -> Iterator[Finding]:
    def costs_at(runs: int) -> dict[str, Cost]:
        model = tflite_chain(folder / "one.tflite", 1)
        run = cost_of(folder, "run", model, "-b", "litert:builtin", "--runs", runs)
        stored = (folder / "result.json").rename(folder / "stored.json")
        return {"run": run, "diff": cost_of(folder, "diff", stored, stored)}

    usual = costs_at(1_000_000)
    for name, tenfold in costs_at(10_000_000).items():
        yield growth(f"ten million samples: {name}", usual[name], tenfold)


def heavy_weights(folder: Path) -> Iterator[Finding]:
    matrix = np.eye(WEIGHT_SIDE, dtype=np.float32)
    weights = []
    with (folder / "weights").open("wb") as file:
        for i in range(WEIGHT_COUNT):
            weight = onnx.TensorProto(
                name=f"w{i}", dims=matrix.shape, data_type=onnx.TensorProto.FLOAT
            )
            weight.data_location = onnx.TensorProto.EXTERNAL
            for key, value in {"location": "weights", "offset": file.tell()}.items():
                weight.external_data.add(key=key, value=str(value))
            weights.append(weight)
            matrix.tofile(file)
    nodes = [
        helper.make_node("MatMul", [f"v{i}", f"w{i}"], [f"v{i + 1}"]) for i in range(WEIGHT_COUNT)
    ]
    model = onnx_chain(folder / "heavy.onnx", nodes, WEIGHT_SIDE, weights)
    look = cost_once(folder, "inspect", model)
    measured = f"{look.seconds:.2f} s, {look.megabytes:.0f} MB"
    yield Finding(
        "3 GB of weights: inspect",
        measured,
        "1 s, 100 MB",
        look.seconds < 1 and look.megabytes < 100,
    )

    # Without its packed copy, ONNX Runtime too computes from the file's own pages.
    in_place = "ort,set.session.disable_prepacking=1"
    size = WEIGHT_COUNT * matrix.nbytes / 2**20
    for name, more in {"run": [], "run --place": [f"--place=6-={in_place},threads=2"]}.items():
        run = cost_once(
            folder, "run", model, "-b", in_place, "--runs=2", "--warmup=0", "--no-check", *more
        )
        copies = run.megabytes / size
        measured = f"{copies:.2f}; own time {run.seconds:.1f} s"
        yield Finding(
            f"  {name}: peak RSS over the mapped weights", measured, "under 1.1", copies < 1.1
        )


def tenfold() -> Iterator[Finding]:
    for findings in (many_operators, many_kernels, many_segments, many_samples, heavy_weights):
        with tempfile.TemporaryDirectory() as folder:
            yield from findings(Path(folder))
