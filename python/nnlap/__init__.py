"""How fast a neural network runs, on the engines that people ship.

Each function runs the `nnlap` program, and takes any of that command's options as a keyword:
`runs=50`, `check=False`, `dim={"batch": 4}`.
"""

from nnlap._commands import compare, plan, profile, run, tune
from nnlap._errors import CheckError, EngineError, MeasurementWarning, UsageError
from nnlap._program import Error
from nnlap._results import Operator, Record, Results

__all__ = [
    "CheckError",
    "EngineError",
    "Error",
    "MeasurementWarning",
    "Operator",
    "Record",
    "Results",
    "UsageError",
    "compare",
    "plan",
    "profile",
    "run",
    "tune",
]
