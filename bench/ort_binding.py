"""ONNX Runtime's recommended fast loop: ort_binding.py MODEL WARMUP RUNS prints a median in ms."""

import os
import statistics
import sys
import time

import numpy as np


def median_milliseconds(model: str, warmup: int, runs: int) -> float:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    binding = session.io_binding()
    image = np.random.default_rng(0).random(session.get_inputs()[0].shape, np.float32)
    binding.bind_cpu_input("image", image)
    binding.bind_output("scores")
    times = []
    for _ in range(warmup + runs):
        start = time.perf_counter()
        session.run_with_iobinding(binding)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[warmup:])


if __name__ == "__main__":
    print(median_milliseconds(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
