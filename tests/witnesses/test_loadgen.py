"""MLPerf's LoadGen gives nnlap's percentiles from the same times."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.product import nnlap

HERE = Path(__file__).parent
THEIRS = {"min": "min", "max": "max", "p90": "90.00_percentile", "p99": "99.00_percentile"}


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    library = tmp_path_factory.mktemp("clock") / "clock.so"
    command = ["cc", "-shared", "-fPIC", "-o", library, HERE / "replayed_clock.c"]
    subprocess.run(command, check=True)
    return library


def by_loadgen(times, clock):
    script, env = HERE / "replay_to_loadgen.py", {"LD_PRELOAD": str(clock)}
    nnlap(script, program=sys.executable, env=env, input=json.dumps(times))
    lines = Path("mlperf_log_detail.txt").read_text().splitlines()
    entries = (json.loads(line.removeprefix(":::MLLOG")) for line in lines)
    log = {entry["key"]: entry["value"] for entry in entries}
    assert log["result_query_count"] == len(times)
    return lambda figure: log[f"result_{figure}_latency_ns"]


def measured(examples, runs):
    """The times, and the figures that nnlap makes of them, in nanoseconds."""
    arguments = ["--runs", runs, "--no-check", "--json", "-"]
    result = nnlap("run", examples / "small.onnx", *arguments).result
    latency = result["latency_ms"]
    keys = latency.keys() & {*THEIRS, "median", "mean"}
    return result["samples_ns"], {key: latency[key] * 1e6 for key in keys}


# Either side of where each percentile starts, and where its rank is a whole number.
@pytest.mark.parametrize("runs", [63, 64, 100, 661, 662, 1000, 1001])
def test_the_figures_agree(examples, clock, runs):
    times, ours = measured(examples, runs)
    theirs = by_loadgen(times, clock)
    for key in ours.keys() & THEIRS.keys():
        assert ours[key] == pytest.approx(theirs(THEIRS[key]), abs=1e-3), key
    assert ours["mean"] == pytest.approx(theirs("mean") + 0.5, abs=0.501)  # It rounds down.

    # Of two times in the middle, LoadGen takes the upper, and a median is their mean.
    lower = sorted(times)[(runs - 1) // 2]
    assert ours["median"] == pytest.approx((lower + theirs("50.00_percentile")) / 2, abs=1e-3)

    summary = Path("mlperf_log_summary.txt").read_text()
    for percent in (90, 99):
        assert (f"p{percent}" in ours) == (f"{percent}.0th percentile estimate:" in summary)


def test_loadgen_goes_by_the_times_that_it_is_given(clock):
    theirs = by_loadgen([1000 * n for n in range(1000, 0, -1)], clock)
    assert [theirs(name) for name in THEIRS.values()] == [1000, 1_000_000, 901_000, 991_000]
