"""Finds the processes that a test started, by a mark in their environment."""

import os
from pathlib import Path


def marked_processes(value):
    def is_marked(folder):
        try:
            return value.encode() in (folder / "environ").read_bytes()
        except OSError:
            return False

    return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if is_marked(folder)]


def onert_masks(process):
    """The CPUs that each of onert's own threads may use."""
    tasks = Path(f"/proc/{process}/task").iterdir()
    own = [task for task in tasks if (task / "comm").read_text() == "nnlap-onert\n"]
    return [os.sched_getaffinity(int(task.name)) for task in own]
