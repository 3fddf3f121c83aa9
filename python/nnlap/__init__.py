"""How fast a neural network runs, on the engines that people ship.

Each function runs the `nnlap` program, and takes any of that command's options as a keyword:
`runs=50`, `check=False`, `dim={"batch": 4}`.
"""

from nnlap._diffs import Change, Diff
from nnlap._errors import (
    CheckError,
    EngineError,
    MeasurementWarning,
    RegressionError,
    UsageError,
)
from nnlap._history import diff, report, suite
from nnlap._inspecting import ModelSummary, OperatorCount, Port, Signature, inspect
from nnlap._measuring import compare, generate, plan, profile, run, tune
from nnlap._options import (
    CompareOptions,
    DiffOptions,
    GenerateOptions,
    InspectOptions,
    PlanOptions,
    ProfileOptions,
    ReportOptions,
    RunOptions,
    SuiteOptions,
    TuneOptions,
)
from nnlap._program import Error
from nnlap._records import Advice, Module, Operator, Record
from nnlap._results import Results, SuiteResults
from nnlap._types import Samples

__all__ = [
    "Advice",
    "Change",
    "CheckError",
    "CompareOptions",
    "Diff",
    "DiffOptions",
    "EngineError",
    "Error",
    "GenerateOptions",
    "InspectOptions",
    "MeasurementWarning",
    "ModelSummary",
    "Module",
    "Operator",
    "OperatorCount",
    "PlanOptions",
    "Port",
    "ProfileOptions",
    "Record",
    "RegressionError",
    "ReportOptions",
    "Results",
    "RunOptions",
    "Samples",
    "Signature",
    "SuiteOptions",
    "SuiteResults",
    "TuneOptions",
    "UsageError",
    "compare",
    "diff",
    "generate",
    "inspect",
    "plan",
    "profile",
    "report",
    "run",
    "suite",
    "tune",
]
