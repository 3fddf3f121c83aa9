"""The commands that make and read stored results."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from nnlap._arguments import flags, listed, merged
from nnlap._diffs import Diff
from nnlap._errors import RegressionError, UsageError, error_of
from nnlap._measuring import issue_warnings
from nnlap._options import DiffOptions, ReportOptions, SuiteOptions
from nnlap._program import call
from nnlap._results import Results, SuiteResults
from nnlap._staging import Stage, staging
from nnlap._types import File, Names

Stored = Results | File  # A file or a folder.


def suite(
    path: File,
    output: File,
    backends: Names | None = None,
    *,
    devices: Names | None = None,
    against: Stored | None = None,
    cell_options: Mapping[str, object] | None = None,
    **options: Unpack[SuiteOptions],
) -> SuiteResults:
    """Measures a TOML file's cells, or a folder's models, into the folder `output`.

    `cell_options` are keywords for every cell, such as `{"runs": 50}`.
    """
    if dict(options).get("dry_run"):
        raise UsageError("a dry run has no results; use the nnlap program to list the work")
    with staging() as stage:
        old = None if against is None else path_of(against, stage)
        keywords = merged(options, output=output, backend=backends, device=devices, against=old)
        # Here, what follows -- is for the cells, so a name that starts with - needs another guard.
        arguments = [str(Path(path).absolute()), *flags("suite", keywords, stage)]
        done = call(["suite", *arguments, "--", *flags("run", cell_options or {}, stage)])
    # If the suite printed no table, it was refused or cut short, and the folder's results are old.
    if not done.stdout:
        raise error_of(done)
    results = SuiteResults(output)
    if done.returncode != 0:
        done.stderr += done.stdout  # Only the table tells of a regression.
        raise error_of(done, results)
    issue_warnings(results.document["results"], stacklevel=2)
    return results


def path_of(stored: Stored, stage: Stage) -> str:
    if not isinstance(stored, Results):
        return os.fspath(stored)
    stored.save(path := stage.new_path())
    return str(path)


def diff(old: Stored, new: Stored, *, gate: bool = True, **options: Unpack[DiffOptions]) -> Diff:
    """Compares two sets of results, and raises `RegressionError` if the new are worse.

    With `gate=False` it returns all the same; see `Diff.regressed`.
    """
    with staging() as stage:
        sides = [path_of(old, stage), path_of(new, stage)]
        done = call(["diff", "--json=-", *flags("diff", options, stage), "--", *sides])
    if done.returncode not in (0, 1):
        raise error_of(done)
    changes = Diff(json.loads(done.stdout))
    if gate and done.returncode == 1:
        causes = [
            f"{cell.model} at {cell.shapes} on {cell.backend}, {cell.device}, regressed: "
            + ", ".join(cell.regressions)
            for cell in changes.regressed
        ]
        raise RegressionError("\n".join(causes), changes)
    return changes


def report(
    results: Stored | Sequence[Stored], output: File, **options: Unpack[ReportOptions]
) -> None:
    """Writes a page to `output`, or a table if its name ends in .csv or .md."""
    with staging() as stage:
        sources = [results] if isinstance(results, Results) else listed(results)
        paths = [path_of(stored, stage) for stored in sources]
        done = call(
            ["report", *flags("report", merged(options, output=output), stage), "--", *paths]
        )
    if done.returncode != 0:
        raise error_of(done)
