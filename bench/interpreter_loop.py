"""Prints the median of a bare loop on LiteRT's Interpreter, in ms: MODEL INPUT RUNS [LIBRARY].

With a library it calls that library's C API, and otherwise the wheel's Python.
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

WARMUP = 10


def on_the_wheel(model: str, image: NDArray[np.float32]) -> Callable[[], object]:
    interpreter = Interpreter(model, num_threads=1)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image)
    return partial(interpreter.invoke)


def on_the_c_api(model: str, image: NDArray[np.float32], path: str) -> Callable[[], object]:
    library = ctypes.CDLL(path)

    def made_by(name: str, *arguments: object) -> ctypes.c_void_p:
        function = getattr(library, name)
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    options = made_by("TfLiteInterpreterOptionsCreate")
    library.TfLiteInterpreterOptionsSetNumThreads(options, 1)
    loaded = made_by("TfLiteModelCreateFromFile", model.encode())
    interpreter = made_by("TfLiteInterpreterCreate", loaded, options)
    if library.TfLiteInterpreterAllocateTensors(interpreter):
        sys.exit("the model cannot be allocated")
    tensor = made_by("TfLiteInterpreterGetInputTensor", interpreter, 0)
    library.TfLiteTensorCopyFromBuffer(tensor, image.tobytes(), ctypes.c_size_t(image.nbytes))
    return partial(library.TfLiteInterpreterInvoke, interpreter)


def main(model: str, image_file: str, runs: str, library: str = "") -> None:
    image = np.load(image_file)
    invoke = on_the_c_api(model, image, library) if library else on_the_wheel(model, image)
    times = []
    for _ in range(WARMUP + int(runs)):
        start = time.perf_counter_ns()
        failed = invoke()
        times.append(time.perf_counter_ns() - start)
        if failed:
            sys.exit("the model cannot be run")
    print(statistics.median(times[WARMUP:]) / 1e6)


if __name__ == "__main__":
    main(*sys.argv[1:])
