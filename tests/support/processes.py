"""Finds the processes that a test started, by a mark in their environment, and looks into them.

Any process or thread may end between being listed and being read.
"""

import contextlib
import os
from pathlib import Path


def unless_gone():
    return contextlib.suppress(FileNotFoundError, ProcessLookupError)


def marked_processes(value):
    def is_marked(folder):
        try:
            return value.encode() in (folder / "environ").read_bytes()
        except OSError:
            return False

    return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if is_marked(folder)]


def marked_files(value, name):
    """The text of /proc/PID/`name`, by process."""
    texts = {}
    for process in marked_processes(value):
        with unless_gone():
            texts[process] = Path(f"/proc/{process}/{name}").read_text()
    return texts


def thread_masks(process, name=""):
    """The CPUs that each thread may use, for those whose names begin so."""
    masks = []
    with unless_gone():
        for task in Path(f"/proc/{process}/task").iterdir():
            with unless_gone():
                if (task / "comm").read_text().startswith(name):
                    masks.append(os.sched_getaffinity(int(task.name)))
    return masks


def onert_masks(process):
    return thread_masks(process, "nnlap-onert")
