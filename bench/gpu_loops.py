"""The makers' Python APIs on a GPU: gpu_loops.py MODEL RUNS prints a median in ms.

Each run takes an input from ordinary memory and brings the outputs back.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

WARMUP = 50


def litert_run(path: str) -> Callable[[], object]:
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator
    from ai_edge_litert.options import Options

    options = Options(hardware_accelerators=HardwareAccelerator.GPU | HardwareAccelerator.CPU)
    options.gpu_options.enforce_f32 = True
    model = CompiledModel.from_file(path, options=options)
    (source,), results = model.create_input_buffers(0), model.create_output_buffers(0)
    image = np.random.default_rng(0).random(source.get_tensor_details()["shape"], np.float32)
    sizes = [int(np.prod(result.get_tensor_details()["shape"])) for result in results]

    def run() -> object:
        source.write(image)
        model.run_by_index(0, [source], results)
        return [result.read(n, np.float32) for result, n in zip(results, sizes, strict=True)]

    return run


def ort_run(path: str) -> Callable[[], object]:
    os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}
    import onnxruntime
    import onnxruntime_ep_webgpu as webgpu

    onnxruntime.register_execution_provider_library("webgpu", webgpu.get_library_path())
    devices = [d for d in onnxruntime.get_ep_devices() if d.ep_name == webgpu.get_ep_name()]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_provider_for_devices(devices[:1], {})
    session = onnxruntime.InferenceSession(path, options)
    (port,) = session.get_inputs()
    inputs = {port.name: np.random.default_rng(0).random(port.shape, np.float32)}
    return lambda: session.run(None, inputs)


def median_milliseconds(path: str, runs: int) -> float:
    run = litert_run(path) if path.endswith(".tflite") else ort_run(path)
    times = []
    for _ in range(WARMUP + runs):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[WARMUP:])


if __name__ == "__main__":
    print(median_milliseconds(sys.argv[1], int(sys.argv[2])))
