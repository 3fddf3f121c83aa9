from subprocess import CompletedProcess

from nnlap._diffs import Diff
from nnlap._program import Error
from nnlap._results import Results


class CommandError(Error):
    """A command ended with a status other than 0."""

    results: Results | None


class CheckError(CommandError):
    """It was measured, but a check that was asked for failed."""


class RegressionError(CheckError):
    """`diff` found new results that are worse than the old."""

    def __init__(self, message: str, diff: Diff | None = None) -> None:
        super().__init__(message)
        self.diff = diff


class UsageError(CommandError):
    """The arguments or the files are at fault."""


class EngineError(CommandError):
    """The engine or the device failed."""


class MeasurementWarning(UserWarning):
    """A reason to read a result with care."""


def cause_in(messages: str) -> str:
    """The program's own words, without its notes and warnings."""
    kept = []
    keeping = False
    for line in messages.splitlines():
        if not line.startswith(" "):
            keeping = not line.startswith(("note: ", "warning: "))
        if keeping:
            kept.append(line.removeprefix("error: "))
    return "\n".join(kept) or messages.strip()


def error_of(done: CompletedProcess[str], results: Results | None = None) -> CommandError:
    kind = {1: CheckError, 2: UsageError}.get(done.returncode, EngineError)
    return kind(cause_in(done.stderr), results)
