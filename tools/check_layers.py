"""Holds each module's includes to the uses that src/CMakeLists.txt declares for it, and its types
to names that no other module has."""

import re
import sys
from pathlib import Path

MODULE = re.compile(r"nnlap_module\(([\w/]+)(?:\s+USES((?:\s+[a-z_]+)+))?")
INCLUDE = re.compile(r'^#include "(\w+/[^"]+)"', re.MULTILINE)
NAMESPACE = re.compile(r"^namespace (\S+) \{", re.MULTILINE)
TYPE = re.compile(r"^(?:struct|class|enum class) (\w+)[^;\n]*\{", re.MULTILINE)


def reachable_folders(build_file: str) -> dict[Path, set[Path]]:
    """A module is declared after those that it uses, and is named by its folder's last part."""
    reach: dict[Path, set[Path]] = {}
    for folder, uses in MODULE.findall(build_file):
        used = [folders for module, folders in reach.items() if module.name in uses.split()]
        reach[Path(folder)] = {Path(folder)}.union(*used)
    return reach


def stray_includes(source: Path) -> list[str]:
    reach = reachable_folders((source / "CMakeLists.txt").read_text())

    def module_of(file: Path) -> Path:
        return next((folder for folder in file.parents if folder in reach), file.parent)

    return [
        f"{path}: {module} may not use {used}"
        for path in sorted([*source.rglob("*.h"), *source.rglob("*.cc")])
        for module in [module_of(path.relative_to(source))]
        for used in (module_of(Path(name)) for name in INCLUDE.findall(path.read_text()))
        if used not in reach.get(module, set())
    ]


def clashing_types(source: Path) -> list[str]:
    """The linker would take one's inline functions for the other's, and say nothing."""
    first: dict[tuple[str, str], Path] = {}
    return [
        f"{path}: {first[space, name]} defines {name} too"
        for path in sorted(source.rglob("*.h"))
        for space in NAMESPACE.findall(path.read_text())[-1:]
        for name in TYPE.findall(path.read_text())
        if first.setdefault((space, name), path) != path
    ]


if __name__ == "__main__":
    SOURCE = Path(__file__).parents[1] / "src"
    sys.exit("\n".join(stray_includes(SOURCE) + clashing_types(SOURCE)) or None)
