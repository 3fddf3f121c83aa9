"""The engines of a kit, and where each came from, as kit.json records them."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .catalog import Engine

ENGINES_FOLDER = "lib/nnlap/engines"
UNRECORDED = "the earlier kit's files"


@dataclass
class Part:
    """An engine or a plug-in. A kit has one part in each slot."""

    slot: str
    choice: str | None  # None if it came from the user, and so cannot be downloaded again.
    packages: list[str]  # What it was unpacked from.
    files: dict[str, Path]  # By their paths in the kit's folder of engines.

    def checksum(self, engines: list[Engine]) -> int:
        """Of the engine's library, by which one that the user has overwritten is told."""
        libraries = [name for name in self.files if any(e.is_library(name) for e in engines)]
        return sum(zlib.crc32(self.files[name].read_bytes()) for name in libraries)

    def record(self, engines: list[Engine]) -> dict[str, Any]:
        return {
            "name": self.slot,
            "choice": self.choice,
            "packages": self.packages,
            "files": sorted(self.files),
            "checksum": self.checksum(engines),
        }


@dataclass
class Contents:
    parts: dict[str, Part]  # By slot.
    strays: dict[str, Path]  # Files that the user put there, and that belong to no part.

    def files(self) -> dict[str, Path]:
        """Where two parts have the same file, the user's own is taken."""
        files = dict(self.strays)
        for part in sorted(self.parts.values(), key=lambda part: part.choice is None):
            files |= part.files
        return files


def read_contents(kit: Path, records: list[dict[str, Any]], engines: list[Engine]) -> Contents:
    """An engine with no record, as in release 1's kits, may be the user's and is taken to be."""
    root = kit / ENGINES_FOLDER
    paths = (
        Path(folder, name) for folder, _, names in os.walk(root, followlinks=True) for name in names
    )
    present = {str(path.relative_to(root)): path for path in paths if path.is_file()}

    parts = {}
    for record in records:
        files = {name: present[name] for name in record["files"] if name in present}
        part = Part(record["name"], record["choice"], record["packages"], files)
        if part.checksum(engines) not in (record["checksum"], 0):
            part.choice, part.packages = None, [UNRECORDED]
        elif part.choice and len(files) < len(record["files"]):
            part.packages = []  # It has lost a file, and so must be downloaded again.
        if files or part.choice:
            parts[part.slot] = part

    recorded = {name for part in parts.values() for name in part.files}
    strays = {name: path for name, path in present.items() if name not in recorded}
    for engine in engines:
        if any(map(engine.is_library, strays)):
            names = [name for name in strays if engine.installed(name)]
            files = parts[engine.name].files if engine.name in parts else {}
            files |= {name: strays.pop(name) for name in names}
            parts[engine.name] = Part(engine.name, None, [UNRECORDED], files)
    return Contents(parts, strays)
