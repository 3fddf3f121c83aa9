"""Keeps the files that the user has added to a kit, when that kit is made again."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from .parts import ENGINES_FOLDER
from .telling import KitError

RECORD = "kit.json"


def require_kit_or_nothing(folder: Path) -> None:
    """Release 1's kits have no record."""
    is_kit = (folder / RECORD).exists() or (folder / ENGINES_FOLDER).is_dir()
    if not is_kit and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise KitError(
            f"{folder} is not a kit, and would be replaced",
            "move it away, or set NNLAP_KITS to another folder",
        )


def outside_engines(kit: Path) -> list[str]:
    """The files and links of a kit, by their paths within it."""
    found = []
    for folder, subfolders, files in os.walk(kit):
        if Path(folder) == (kit / ENGINES_FOLDER).parent and "engines" in subfolders:
            subfolders.remove("engines")
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        found += [str(Path(folder, name).relative_to(kit)) for name in files + links]
    return sorted(found)


def carry_over(earlier: Path, made_by_nnlap: Collection[str], draft: Path) -> None:
    for name in outside_engines(earlier):
        target = draft / name
        if name != RECORD and name not in made_by_nnlap and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(earlier / name, target, follow_symlinks=False)
