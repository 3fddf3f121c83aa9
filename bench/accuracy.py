"""nnlap's median over a bare C loop's, and over that of the engine's own tool."""

from collections.abc import Iterator

from bench.harness import CPU, Finding, Ratio, alternate, measure
from bench.peers import WARMUP, Subject, bare_loop, makers_tool

ROUNDS = 15
ROUND_MS = 300


def against_peers() -> Iterator[Finding]:
    for engine in ("litert", "ort", "openvino"):
        for size in (24, 64, 224):
            yield from compare(Subject(engine, size))


def compare(subject: Subject) -> Iterator[Finding]:
    common = [subject.path, "-b", subject.engine, "--cpus", CPU, "--no-check", "--warmup", WARMUP]
    trial = measure(*common, "--time", 0.2)
    milliseconds = trial["latency_ms"]["median"]
    runs = round(ROUND_MS / milliseconds)
    medians = alternate(
        ROUNDS,
        {
            "ours": lambda: measure(*common, "--runs", runs)["latency_ms"]["median"],
            "bare": lambda: bare_loop(subject, trial["backend"]["library"], runs)[0],
            "maker": lambda: makers_tool(subject, runs),
        },
    )
    name = f"{subject.engine}, {milliseconds:.2f} ms"
    bare = Ratio.of(medians["ours"], medians["bare"])
    yield Finding(
        f"{name}: over a bare C loop", str(bare), "0.98 to 1.02", abs(bare.median - 1) <= 0.02
    )
    maker = Ratio.of(medians["ours"], medians["maker"])
    yield Finding(f"{name}: over the maker's tool", str(maker), "at most 1", maker.median <= 1)
