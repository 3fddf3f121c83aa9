"""Finds the processes that a test started, by a mark in their environment."""

from pathlib import Path


def marked_processes(value):
    def is_marked(folder):
        try:
            return value.encode() in (folder / "environ").read_bytes()
        except OSError:
            return False

    return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if is_marked(folder)]
