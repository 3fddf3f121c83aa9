"""Builds the base of the Android kit from nnlap's source, with the user's NDK."""

import os
import re
import shutil
import sys
from pathlib import Path

from .telling import ENGINE, KitError, excerpt, follow, note, progress

PRESET = "android-arm64"


def require_tools(source: Path, version: str) -> None:
    """Refuses now what would fail only after the downloads."""
    header = source / "src/core/base/version.h"
    if not header.is_file():
        raise KitError(f"{source} is not nnlap's source folder", "name that with --source FOLDER")
    if f'"{version}"' not in header.read_text(errors="replace"):
        raise KitError(
            f"{source} is the source of another version of nnlap than this one, {version}",
            "name this version's with --source FOLDER",
        )
    ndk = os.environ.get("ANDROID_NDK")
    if not ndk or not Path(ndk, "build/cmake/android.toolchain.cmake").is_file():
        problem = f"{ndk}, which is not an Android NDK" if ndk else "not set"
        raise KitError(f"ANDROID_NDK is {problem}", "set it to the folder of NDK r27 or later")
    os.environ["ANDROID_NDK"] = str(Path(ndk).absolute())
    for program in ("cmake", "ninja"):
        if shutil.which(program) is None:
            hint = f"run {source}/tools/install-debian-packages"
            raise KitError(f"there is no {program} to build the runner with", hint, ENGINE)


def build(source: Path, scratch: Path) -> Path:
    """Returns the base. The source folder is only read."""
    note(f"building the runner from {source}, with the NDK in {os.environ['ANDROID_NDK']}")
    objects, base = scratch / "build", scratch / "base"

    def look(printed: str) -> None:
        if steps := re.findall(r"^\[(\d+)/(\d+)\]", printed, re.MULTILINE):
            progress("the runner", int(steps[-1][0]) / int(steps[-1][1]))

    commands: list[list[str | Path]] = [
        ["-S", source, "-B", objects, "--preset", PRESET, f"-DPython_EXECUTABLE={sys.executable}"],
        ["--build", objects],
        ["--install", objects, "--strip", "--prefix", base],
    ]
    for arguments in commands:
        ended = follow(["cmake", *arguments], scratch / "cmake", look)
        if not ended.succeeded:
            errors = (n for n, line in enumerate(ended.lines) if re.search(r"\b[Ee]rror[: ]", line))
            raise KitError(
                f"the runner did not build{excerpt(ended.lines[next(errors, -1) :])}",
                f"`make kit PLATFORM={PRESET}` in {source} shows the whole build",
                ENGINE,
            )
    return base
