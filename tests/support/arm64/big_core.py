"""A big core that is paused while the phone is idle, as Qualcomm's core_ctl pauses it."""

import enum
import os
import threading
import time
from pathlib import Path

from tests.support.devices import BIG
from tests.support.processes import unless_gone

LITTLE_CORES = os.sched_getaffinity(0) - {BIG}
SECONDS_TO_WAKE, SECONDS_TO_PAUSE = 0.3, 0.5
# A phone that works less than this in SECONDS_TO_PAUSE is idle.
SECONDS_OF_NOISE = 0.05


class Waking(enum.Enum):
    WHEN_BUSY = enum.auto()
    # The worst case: work counts only once a task has been refused the core.
    AFTER_A_REFUSAL = enum.auto()
    NEVER = enum.auto()


class Tasks:
    """The threads of the phone's shells and of their descendants, orphans included."""

    def __init__(self):
        self.processes, self.demand = set(), {}

    def survey(self):
        """Returns the seconds of CPU time that they have asked for since the last survey.

        Time spent waiting for a CPU counts, so a loaded machine wakes the core no later.
        """
        earlier, self.demand = self.demand, {}
        waiting, self.processes = self.processes, set()
        while waiting:
            process = waiting.pop()
            with unless_gone():
                for task in list(Path(f"/proc/{process}/task").iterdir()):
                    self.processes.add(process)
                    with unless_gone():
                        ran, waited, _ = map(int, (task / "schedstat").read_text().split())
                        self.demand[int(task.name)] = (ran + waited) / 1e9
                        children = map(int, (task / "children").read_text().split())
                        waiting |= set(children) - self.processes
        return sum(max(total - earlier.get(task, 0), 0) for task, total in self.demand.items())


class BigCore:
    """Tasks that may use other cores too keep their masks, as they do on a real kernel."""

    def __init__(self):
        self.tasks, self.lock = Tasks(), threading.RLock()
        self.refusals = self.evictions = 0
        self.pause()

    def pause(self, waking=Waking.WHEN_BUSY):
        with self.lock:
            self.is_paused, self.waking = True, waking
            self.tasks.survey()
            self.work = self.recent_work = 0
            self.last_busy = time.monotonic()
            self.evict()

    def pause_if_in_use(self, waking):
        """Returns whether a task was pinned to it, and so was moved."""
        with self.lock:
            if in_use := bool(self.pinned_tasks()):
                self.pause(waking)
            return in_use

    def adopt(self, shell):
        with self.lock:
            self.tasks.processes.add(shell)

    def pinned_tasks(self):
        pinned = []
        with self.lock:
            for task in self.tasks.demand:
                with unless_gone():
                    if os.sched_getaffinity(task) == {BIG}:
                        pinned.append(task)
        return pinned

    def evict(self):
        for task in self.pinned_tasks():
            with unless_gone():
                os.sched_setaffinity(task, LITTLE_CORES)
                self.evictions += 1

    def follow_the_load(self):
        with self.lock:
            work = self.tasks.survey()
            self.recent_work += work
            if self.waking == Waking.WHEN_BUSY:
                self.work += work
            if self.recent_work > SECONDS_OF_NOISE:
                self.recent_work, self.last_busy = 0, time.monotonic()
            if time.monotonic() - self.last_busy > SECONDS_TO_PAUSE:
                self.pause(self.waking)
            elif self.work > SECONDS_TO_WAKE:
                self.is_paused = False
            else:
                self.evict()  # A task may have forked as the core was paused.

    def visible_cpus(self, task):
        with self.lock:
            cpus = os.sched_getaffinity(task)
            return (cpus - {BIG} or LITTLE_CORES) if self.is_paused else cpus

    def pin(self, task, cpus):
        """Raises what sched_setaffinity would."""
        with self.lock:
            if self.is_paused and BIG in cpus and not cpus & LITTLE_CORES:
                self.refusals += 1
                if self.waking == Waking.AFTER_A_REFUSAL:
                    self.pause()
                cpus = set()
            os.sched_setaffinity(task, cpus)
