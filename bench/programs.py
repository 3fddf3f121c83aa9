"""ExecuTorch's programs: nnlap's median over a bare loop's, and what a profile blames."""

from collections.abc import Iterator

from bench.harness import (
    CPU,
    PROGRAMS,
    ROOT,
    Finding,
    Ratio,
    alternate,
    document_of,
    measure,
    pinned,
)

FOLDER = ROOT / "tests/support/pte"
METHODS = ("first", "second", "third")  # Each is named for its large convolution.
ROUNDS = 15
ROUND_MS = 300
WARMUP = 5


def shape_of(height: int) -> list[int]:
    return [1, 8, height, height // 8]


def arguments_for(program: str, method: str, height: int) -> list[object]:
    shape = "x".join(map(str, shape_of(height)))
    return [FOLDER / f"{program}.pte", "--signature", method, "--shape", shape, "--cpus", CPU]


def against_a_bare_loop(program: str, height: int) -> Finding:
    common = [*arguments_for(program, "second", height), "--no-check", "--warmup", WARMUP]
    milliseconds = measure(*common, "--time", 0.2)["latency_ms"]["median"]
    runs = max(round(ROUND_MS / milliseconds), 10)
    bare = [PROGRAMS / "bench-bare-executorch", FOLDER / f"{program}.pte", "second", WARMUP, runs]
    medians = alternate(
        ROUNDS,
        {
            "ours": lambda: measure(*common, "--runs", runs)["latency_ms"]["median"],
            "bare": lambda: float(pinned(*bare, *shape_of(height))),
        },
    )
    ratio = Ratio.of(medians["ours"], medians["bare"])
    subject = f"{program}, {milliseconds:.2f} ms: over a bare loop"
    return Finding(subject, str(ratio), "0.98 to 1.02", abs(ratio.median - 1) <= 0.02)


def blame(program: str, height: int) -> Iterator[Finding]:
    for place, method in enumerate(METHODS, start=1):
        arguments = arguments_for(program, method, height)
        (result,) = document_of("profile", *arguments, "--time", 0.5)["results"]
        slowest = max(result["operators"], key=lambda row: row["time_ms"])
        blamed = slowest["name"].lower().endswith(f"convolution #{place}")
        measured = f"blames {slowest['name'].removeprefix('aten::')}, at {slowest['share']:.0%}"
        yield Finding(f"{program}, with convolution {place} large", measured, "that one", blamed)
        explained = 1 - result["profile"]["unaccounted_ms"] / result["profile"]["run_ms"]
        met = abs(explained - 1) <= 0.1
        yield Finding("  operators' share of the run", f"{explained:.1%}", "90 to 110%", met)


def executorch() -> Iterator[Finding]:
    for program, height in [("lopsided", 416), ("lopsided", 1024), ("lopsided_portable", 64)]:
        yield against_a_bare_loop(program, height)
    yield from blame("lopsided", 576)
    yield from blame("lopsided_portable", 64)
