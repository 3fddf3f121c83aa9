"""Prints what users of nnlap install, every extra included, so that the tests run on the same."""

import tomllib
from pathlib import Path


def users_requirements() -> list[str]:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    return [requirement for group in groups for requirement in group]


if __name__ == "__main__":
    print(*users_requirements(), sep="\n")
