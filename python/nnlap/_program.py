import os
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class Error(Exception):
    """The base of this package's errors. `results` has whatever was measured all the same."""

    def __init__(self, message: str, results: Any = None) -> None:
        super().__init__(message)
        self.results = results


def find_program() -> str:
    """NNLAP_PROGRAM, or the one installed with this package, or one on the PATH."""
    site = Path(__file__).parents[1]
    folders = [sysconfig.get_path("scripts"), str(site / "bin")]
    if str(site) == sysconfig.get_path("platlib", "posix_user"):
        folders.insert(0, sysconfig.get_path("scripts", "posix_user"))
    search = os.pathsep.join([*folders, os.environ.get("PATH", "")])
    program = os.environ.get("NNLAP_PROGRAM") or shutil.which("nnlap", path=search)
    if program is None:
        raise Error("the nnlap program is not installed; name it in NNLAP_PROGRAM")
    return program


def call(arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [find_program(), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
