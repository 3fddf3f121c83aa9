"""Runs ONNX models while their variants are made."""

import os
from collections.abc import Sequence
from typing import Any

import onnx
import onnxruntime

from .graph import Constants, Runner

Level = onnxruntime.GraphOptimizationLevel
onnxruntime.set_default_logger_severity(4)


def options_at(level: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    # With no count, ONNX Runtime pins threads to CPUs that it was not given.
    options.intra_op_num_threads = min(4, len(os.sched_getaffinity(0)))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def runner(
    model: onnx.ModelProto,
    inputs: Sequence[str],
    fed: Constants | None = None,
    level: Any = Level.ORT_DISABLE_ALL,
) -> Runner:
    """`fed` are further inputs, the same in every run."""
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options_at(level), ["CPUExecutionProvider"]
    )
    return lambda sample: session.run(
        None, {**(fed or {}), **dict(zip(inputs, sample, strict=True))}
    )
