"""The engines that nnlap knows, and where their makers publish them for arm64."""

import json
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any


@dataclass(frozen=True)
class Engine:
    """An entry of the manifest. Its paths are relative to a folder laid out as site-packages."""

    name: str
    wheel: str
    patterns: list[str]  # The library's comes first.
    aar_libraries: list[str]
    older_aar_library: str | None  # What the library was called in earlier releases.

    @property
    def distribution(self) -> str:
        return self.wheel.replace("-", "_")

    @property
    def library_folder(self) -> PurePosixPath:
        return PurePosixPath(self.patterns[0]).parent

    def is_library(self, path: str) -> bool:
        return fnmatchcase(path, self.patterns[0])

    def needs(self, path: str) -> bool:
        """A pattern that names a folder stands for all that the folder holds."""
        return any(fnmatchcase(path, p) or fnmatchcase(path, f"{p}/*") for p in self.patterns)

    def installed(self, path: str) -> bool:
        """Whether a file came with the engine's own package, as a plug-in's did not."""
        top = path.partition("/")[0]
        is_record = fnmatchcase(top, f"{self.distribution}-*.dist-info")
        return is_record or top == self.library_folder.parts[0]


@dataclass(frozen=True)
class Choice:
    """A build of an engine that can be downloaded, by the name that the user gives it."""

    name: str
    engine: str
    packages: list[str]  # pip's requirements, or Maven's coordinates.
    repository: str | None = None  # In words, where the downloader does not look by itself.
    is_default: bool = True


class Catalog:
    def __init__(self, folder: Path, android: bool) -> None:
        manifest = json.loads((folder / "manifest.json").read_text())
        entries = [entry for entry in manifest if entry["files"]]
        self.engines = [engine_of(entry) for entry in entries]
        pins = read_pins(folder / "pyproject.toml")
        choices = [aars_of(entry) if android else wheels_of(entry, pins) for entry in entries]
        self.choices = {choice.name: choice for some in choices for choice in some}

    def defaults(self) -> list[Choice]:
        return [choice for choice in self.choices.values() if choice.is_default]

    def needed_by(self, slots: Collection[str]) -> list[Choice]:
        """The other engines whose libraries these run on, as GenAI does on ONNX Runtime's."""
        patterns = {p for e in self.engines if e.name in slots for p in e.patterns[1:]}
        needed = [engine.name for engine in self.engines if engine.patterns[0] in patterns]
        return [self.choices[name] for name in needed if name in self.choices]


def engine_of(entry: dict[str, Any]) -> Engine:
    patterns = entry["files"] + entry["accelerator_files"] + entry["bundled_files"]
    aar = entry["aar"] or {"libraries": []}
    return Engine(
        entry["name"], entry["wheel"], patterns, aar["libraries"], aar.get("older_library")
    )


def read_pins(pyproject: Path) -> dict[str, str]:
    """By distribution, the requirement that this machine's own engine was installed by."""
    settings = tomllib.loads(pyproject.read_text())
    project = settings["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    groups.append(settings["tool"]["nnlap"]["without-dependencies"])
    return {pin.partition("==")[0]: pin for group in groups for pin in group}


def wheels_of(entry: dict[str, Any], pins: dict[str, str]) -> list[Choice]:
    name, offered = entry["name"], entry["arm64_wheel"]
    if not offered:
        return []
    return [Choice(name, name, [pins[entry["wheel"]]], is_default=offered != "if named")]


def aars_of(entry: dict[str, Any]) -> list[Choice]:
    aar = entry["aar"] or {"choices": {}}
    return [
        Choice(name, entry["name"], artifacts, aar["repository"], name == entry["name"])
        for name, artifacts in aar["choices"].items()
    ]
