"""Release 1 of nnlap, as a peer."""

from pathlib import Path

from bench.harness import ROOT, TOOLS, output_of

COMMIT = "3fd5d24"
FOLDER = ROOT / "build/release-1"


def release_1() -> Path:
    """Its program, built from this repository's history the first time."""
    source, build = FOLDER / "source", FOLDER / "build"
    program = build / "bin/nnlap"
    if not program.exists():
        source.mkdir(parents=True, exist_ok=True)
        output_of("git", "-C", ROOT, "archive", COMMIT, "--output", FOLDER / "source.tar")
        output_of("tar", "--extract", "--file", FOLDER / "source.tar", "--directory", source)
        output_of(
            "cmake", "-S", source, "-B", build, "-GNinja", f"-DPython_EXECUTABLE={TOOLS}/python"
        )
        output_of("cmake", "--build", build, "--target", "nnlap", "nnlap-runner")
    return program
