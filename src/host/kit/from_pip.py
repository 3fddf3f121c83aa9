"""Downloads the makers' arm64 wheels with pip, which knows the user's index and proxy."""

import contextlib
import importlib.util
import re
import shlex
import sys
from pathlib import Path

from .telling import ENGINE, KitError, excerpt, follow, note, progress

OLDEST_GLIBC = 17  # Of any arm64 wheel; its tag is also spelt manylinux2014.
OPTIONS = ["download", "--no-deps", "--only-binary=:all:", "--platform=manylinux2014_aarch64"]
UNITS = {"bytes": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}


def carried_glibc(base: Path) -> int:
    """The N of the glibc 2.N that a kit carries. A wheel that needs a newer one would not load."""
    library = (base / "lib/nnlap/system/libc.so.6").read_bytes()
    return max(int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", library))


def check_tags(wheel: Path, glibc: int) -> None:
    """Of a wheel that the user gave."""
    if "musllinux" in wheel.name:
        raise KitError(
            f"{wheel.name} is for musl, and a kit runs its engines on glibc",
            "give the manylinux wheel, for a device with musl too",
        )
    needs = min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name)), default=OLDEST_GLIBC)
    if needs > glibc:
        note(
            f"{wheel.name} may need glibc 2.{needs} and the kit carries 2.{glibc}, "
            "so it may load only on a device that has that glibc"
        )


def download(requirements: list[str], glibc: int, scratch: Path) -> dict[str, Path]:
    """By requirement, its wheel."""
    tags = f"--platform=manylinux_2_{{{OLDEST_GLIBC}..{glibc}}}_aarch64"
    by_hand = (
        f"in bash on a machine that is online, run `pip {shlex.join(OPTIONS)} {tags} "
        f"{shlex.join(requirements)}`; bring the files here, and run "
        "`nnlap kit linux-arm64 FILE.whl ...`"
    )
    if importlib.util.find_spec("pip") is None:
        message = f"{sys.executable} has no pip to download {', '.join(requirements)} with"
        hint = f"add it with `{shlex.quote(sys.executable)} -m ensurepip`. Or, {by_hand}"
        raise KitError(message, hint, ENGINE)

    pip = [sys.executable, "-P", "-m", "pip", *OPTIONS]
    pip += [f"--platform=manylinux_2_{n}_aarch64" for n in range(OLDEST_GLIBC, glibc + 1)]
    # With no retry at all, pip would not tell why it could not connect.
    pip += ["--retries=1", "--no-input", "--disable-pip-version-check", "--progress-bar=off"]
    wheels = {}
    for number, requirement in enumerate(requirements):
        folder = scratch / f"pip-{number}"
        watcher = Watcher(requirement.replace("==", " "), folder)
        ended = follow([*pip, "--dest", folder / "wheel", requirement], folder, watcher.look)
        if not ended.succeeded:
            causes = [line for line in ended.lines if line.startswith(("WARNING", "ERROR"))]
            if not causes or "ERROR: Exception:" in causes:  # A traceback ends with its cause.
                causes = ended.lines[-1:]
            message = f"pip could not download {requirement}{excerpt(causes)}"
            raise KitError(message, by_hand, ENGINE)
        [wheels[requirement]] = (folder / "wheel").glob("*.whl")
        watcher.finish(wheels[requirement])
    return wheels


class Watcher:
    """Follows a download by the growth of pip's temporary file, which every pip has."""

    def __init__(self, subject: str, folder: Path) -> None:
        self.subject = subject
        self.folder = folder

    def look(self, printed: str) -> None:
        if found := re.search(r"\.whl \(([\d.]+) (bytes|kB|MB|GB)\)", printed):
            size = float(found[1]) * UNITS[found[2]]
            with contextlib.suppress(OSError):  # pip has just moved it.
                sizes = [file.stat().st_size for file in self.folder.glob("pip-*/*.whl")]
                if sizes:
                    progress(self.label(size), min(max(sizes) / size, 0.99))

    def finish(self, wheel: Path) -> None:
        label = self.label(wheel.stat().st_size)
        progress(label, 1)
        note(f"downloaded {label}")

    def label(self, size: float) -> str:
        return f"{self.subject} ({size / UNITS['MB']:.1f} MB)"
