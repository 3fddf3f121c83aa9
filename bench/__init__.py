"""Benchmarks of nnlap against its targets. docs/benchmarks.md has the method and the figures."""

import os
import sys

# The engines' Python packages must not report their use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# OpenVINO falls back to a stub that sends nothing if this package cannot be imported.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
