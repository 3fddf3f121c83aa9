"""Times a module's dispatches. It is compiled into nnlap-runner as text.

IREE's Python bindings have no profiler, so this runs the benchmark program from the same wheel.
"""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import iree._runtime_libs

TOOLS = Path(iree._runtime_libs.__file__).parent
UNCOUNTED_RUNS = 2


def run_tool(name: str, *arguments: str) -> str:
    done = subprocess.run([TOOLS / name, *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{name} could not profile the module: {done.stderr[-500:]}")
    return done.stdout


def dispatches_in(exported: str) -> Iterator[tuple[int, int, str]]:
    for record in map(json.loads, exported.splitlines()):
        if record["record_type"] == "host_execution_event" and record["op"] == "dispatch":
            yield record["start_host_time_ns"], record["duration_ns"], record["key"]
        elif record["record_type"] == "dispatch_event" and record["derived_time_available"]:
            yield record["start_driver_host_cpu_time_ns"], record["duration_ns"], record["key"]


def profile(folder: str, runs: int, arguments: str) -> str:
    """A line "run START DURATION" for each run, then "NAME START DURATION" for each dispatch."""
    bundle = Path(folder) / "dispatches.ireeprof"
    # A run lasts until the next begins, so there is one more.
    made = UNCOUNTED_RUNS + runs + 1
    kind = "host-execution" if "--device=local" in arguments else "dispatch-events"
    run_tool(
        "iree-benchmark-module",
        *arguments.splitlines(),
        f"--benchmark_min_time={made}x",
        f"--device_profiling_mode={kind},executable-metadata",
        f"--device_profiling_output={bundle}",
    )
    exported = run_tool(
        "iree-profile", "export", "--format=ireeperf-jsonl", "--output=-", str(bundle)
    )
    dispatches = sorted(dispatches_in(exported))
    if not dispatches or len(dispatches) % made != 0:
        raise RuntimeError(f"its {len(dispatches)} dispatches cannot be divided among {made} runs")
    each = len(dispatches) // made
    lines = []
    for first in range(UNCOUNTED_RUNS * each, (made - 1) * each, each):
        began = dispatches[first][0]
        lines.append(f"run {began} {dispatches[first + each][0] - began}")
        lines += [
            f"{name} {start - began} {time}"
            for start, time, name in dispatches[first : first + each]
        ]
    return "\n".join(lines)
