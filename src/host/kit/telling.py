"""What the gathering tells nnlap, as one JSON object to a line, and how it hears other programs."""

import contextlib
import ctypes
import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

USAGE, ENGINE = 2, 3  # nnlap's exit statuses.
PR_SET_PDEATHSIG = 1


@dataclass
class KitError(Exception):
    message: str
    hint: str = ""
    status: int = USAGE


def as_json(value: object, indent: int | None = None) -> bytes:
    """In UTF-8, which a file's name need not be."""
    return f"{json.dumps(value, ensure_ascii=False, indent=indent)}\n".encode(errors="replace")


def tell(**event: object) -> None:
    sys.stdout.buffer.write(as_json(event))
    sys.stdout.buffer.flush()


def note(text: str) -> None:
    tell(note=text)


def progress(subject: str, done: float) -> None:
    tell(progress=subject, done=min(done, 1.0))


@dataclass
class Ended:
    succeeded: bool
    lines: list[str]


def follow(
    command: Sequence[str | Path], scratch: Path, watch: Callable[[str], None] = lambda _: None
) -> Ended:
    """Runs a program to its end, and shows `watch` all that it has printed, ten times a second.

    Its temporary files go to `scratch`, where a kill does not leave them for ever.
    """
    scratch.mkdir(exist_ok=True)
    log = scratch / "printed.log"
    variables = os.environ | {"TMPDIR": str(scratch), "PYTHONUNBUFFERED": "1"}
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=variables,
            preexec_fn=die_with_parent,
        )
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
        printed = log.read_text(errors="replace")
        watch(printed)
        if process.returncode is not None:
            lines = [line.strip() for line in printed.splitlines()]
            return Ended(process.returncode == 0, [line for line in lines if line])


def die_with_parent() -> None:
    """The kernel ends this script when nnlap is killed, and so must end what the script started."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def without_secrets(text: str) -> str:
    """Its URLs lose their logins and their queries."""
    return re.sub(r"(://)(?:[^/\s]*@)?([^?\s]*)(?:\?[^\s)]*)?", r"\1\2", text)


def excerpt(lines: Sequence[str]) -> str:
    """The first few, to follow a message."""
    return "".join(f"\n{without_secrets(line)[:600]}" for line in lines[:4])
