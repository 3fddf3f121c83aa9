from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nnlap._results import Results


class Error(Exception):
    """`results` has whatever was measured all the same."""

    def __init__(self, message: str, results: "Results | None" = None) -> None:
        super().__init__(message)
        self.results = results


class CheckError(Error):
    """It was measured, but a check that was asked for failed."""


class UsageError(Error):
    """The arguments or the files are at fault."""


class EngineError(Error):
    """The engine or the device failed."""


class MeasurementWarning(UserWarning):
    """A reason to read a result with care."""
