"""Has LoadGen time queries that take the nanoseconds listed on stdin. Its logs go to the current
folder. replayed_clock.c must be preloaded."""

import ctypes
import json
import sys

import mlperf_loadgen as loadgen


def replay(times):
    pass_time = ctypes.CDLL(None).pass_time
    left = iter(times)

    def answer(queries):
        pass_time(ctypes.c_int64(next(left)))
        loadgen.QuerySamplesComplete([loadgen.QuerySampleResponse(q.id, 0, 0) for q in queries])

    settings = loadgen.TestSettings()
    settings.scenario = loadgen.TestScenario.SingleStream
    settings.mode = loadgen.TestMode.PerformanceOnly
    settings.min_duration_ms = 0
    settings.min_query_count = settings.max_query_count = len(times)
    system = loadgen.ConstructSUT(answer, lambda: None)
    library = loadgen.ConstructQSL(1, 1, lambda _: None, lambda _: None)
    loadgen.StartTest(system, library, settings)
    loadgen.DestroyQSL(library)
    loadgen.DestroySUT(system)


if __name__ == "__main__":
    replay(json.load(sys.stdin))
