"""Holds each folder's includes to the uses that src/CMakeLists.txt declares for it."""

import re
import sys
from pathlib import Path

MODULE = re.compile(r"nnlap_module\((\w+)(?:\s+USES((?:\s+[a-z_]+)+))?")
INCLUDE = re.compile(r'^#include "(\w+)/', re.MULTILINE)


def reachable_folders(build_file: str) -> dict[str, set[str]]:
    """A module is declared after those that it uses."""
    reach: dict[str, set[str]] = {}
    for folder, uses in MODULE.findall(build_file):
        reach[folder] = {folder}.union(*(reach[used] for used in uses.split()))
    return reach


def stray_includes(source: Path) -> list[str]:
    reach = reachable_folders((source / "CMakeLists.txt").read_text())
    return [
        f"{path}: {folder} may not use {used}"
        for path in sorted([*source.rglob("*.h"), *source.rglob("*.cc")])
        for folder in [path.relative_to(source).parts[0]]
        for used in INCLUDE.findall(path.read_text())
        if used not in reach.get(folder, set())
    ]


if __name__ == "__main__":
    sys.exit("\n".join(stray_includes(Path(__file__).parents[1] / "src")) or None)
