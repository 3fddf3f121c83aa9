from nnlap._program import Error
from nnlap._results import Results


class CommandError(Error):
    """A command ended with a status other than 0."""

    results: Results | None


class CheckError(CommandError):
    """It was measured, but a check that was asked for failed."""


class UsageError(CommandError):
    """The arguments or the files are at fault."""


class EngineError(CommandError):
    """The engine or the device failed."""


class MeasurementWarning(UserWarning):
    """A reason to read a result with care."""
