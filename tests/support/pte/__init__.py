"""Small ExecuTorch programs. `export.py` makes them with PyTorch, which no test needs."""

import shutil
from pathlib import Path

FOLDER = Path(__file__).parent


def program(name: str) -> str:
    """Copies NAME.pte, and any file of its weights, into the current folder."""
    for file in FOLDER.glob(f"{name}.pt[ed]"):
        shutil.copyfile(file, file.name)
    return f"{name}.pte"
