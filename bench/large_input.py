"""Loading a 1 GB .npy file, against reading it."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

from bench.harness import Finding, Ratio, alternate, measure

FLOATS = 1 << 28
FIRST_ELEMENT = """<ir_version: 9, opset_import: ["" : 19]>
    main (float[n] x) => (float y) { zero = Constant<value = int64 {0}>() y = Gather(x, zero) }"""


def gigabyte() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory() as folder:
        model, large, tiny = (
            Path(folder, name) for name in ("model.onnx", "large.npy", "tiny.npy")
        )
        onnx.save(onnx.parser.parse_model(FIRST_ELEMENT), model)
        np.save(large, np.ones(FLOATS, np.float32))
        np.save(tiny, np.ones(1, np.float32))

        def seconds_to_run(file: Path) -> float:
            start = time.perf_counter()
            measure(model, "-i", f"@{file}", "--runs", 1, "--warmup", 0, "--no-check")
            return time.perf_counter() - start

        def seconds_to_read() -> float:
            start = time.perf_counter()
            np.fromfile(large, np.uint8)
            return time.perf_counter() - start

        seconds = alternate(
            7,
            {"ours": lambda: seconds_to_run(large) - seconds_to_run(tiny), "read": seconds_to_read},
        )
        ratio = Ratio.of(seconds["ours"], seconds["read"])
        yield Finding(
            "time to load, over numpy.fromfile's", str(ratio), "at most 2", ratio.median <= 2
        )

        def peak_kb(file: Path) -> int:
            return int(measure(model, "-i", f"@{file}", "--runs", 1)["memory_kb"]["peak_rss"])

        copies = (peak_kb(large) - peak_kb(tiny)) * 1024 / (4 * FLOATS)
        yield Finding(
            "peak RSS in copies, with the mapped file", f"{copies:.2f}", "at most 2", copies < 2.05
        )
