"""print_pins.py [with-dependencies | without-dependencies | EXTRA]

Prints what users of nnlap install, every extra included, so that the tests run on the same.
"""

import sys
import tomllib
from pathlib import Path
from typing import Any


def read_settings() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())


def read_pins() -> dict[str, list[str]]:
    settings = read_settings()
    project = settings["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    return {
        "with-dependencies": [requirement for group in groups for requirement in group],
        "without-dependencies": settings["tool"]["nnlap"]["without-dependencies"],
    }


if __name__ == "__main__":
    pins = read_pins()
    groups = read_settings()["project"]["optional-dependencies"] | pins
    for kind in sys.argv[1:] or pins:
        for requirement in groups[kind]:
            print(requirement)
