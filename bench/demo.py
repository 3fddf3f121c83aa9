"""`make demo` on a new Debian, beside release 1's. It needs root, and about twenty minutes."""

import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench import release_1
from bench.debian_root import DebianRoot
from bench.harness import ROOT, Finding, output_of

# How the commands that `make` echoes begin. Each part lasts until another's command.
PARTS = {
    "installing": ("tools/install-", "python3 -m venv", ".venv/bin/python -m pip"),
    "compiling": ("cmake ",),
    "running": (".venv/bin/python -m examples", "build/bin/nnlap "),
}


def new_machine(folder: Path, commit: str) -> DebianRoot:
    """With the commit's files in /nnlap, and nothing installed or cached for them."""
    root = DebianRoot(folder / "root", "apt", ["git", "make", "ca-certificates"])
    root.let_it_install()
    output_of("git", "-C", ROOT, "archive", "--prefix=nnlap/", "-o", folder / "source.tar", commit)
    output_of("tar", "--extract", "--file", folder / "source.tar", "--directory", root.folder)
    return root


def seconds_by_part(command: list[str]) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    part, since, printed = "installing", time.perf_counter(), []
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as make:
        for line in make.stdout or []:
            printed.append(line)
            now = time.perf_counter()
            seconds[part] += now - since
            since = now
            part = next((name for name, starts in PARTS.items() if line.startswith(starts)), part)
    seconds[part] += time.perf_counter() - since
    if make.returncode != 0:
        raise RuntimeError(f"make failed:\n{''.join(printed[-40:])}")
    return seconds


def from_cold() -> Iterator[Finding]:
    totals = []
    # HEAD goes first, so that any cache of packages between here and Debian favours release 1.
    for name, commit in [("HEAD", "HEAD"), ("release 1", release_1.COMMIT)]:
        with tempfile.TemporaryDirectory() as folder:
            root = new_machine(Path(folder), commit)
            seconds = seconds_by_part(root.command("make", "-C", "/nnlap", "demo"))
        totals.append(sum(seconds.values()))
        yield Finding(f"make demo from cold, {name}", f"{totals[-1]:.0f} s")
        for part in PARTS:
            yield Finding(f"  {part}", f"{seconds[part]:.0f} s")
    ratio = totals[0] / totals[1]
    yield Finding("HEAD over release 1", f"{ratio:.2f}", "at most 0.5", ratio <= 0.5)
