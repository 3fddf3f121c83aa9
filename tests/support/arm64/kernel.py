"""Answers the system calls that a retail phone's kernel answers differently from this machine's.

hand_over_calls.c chooses the calls. No other waits for Python, so timed runs are not slowed.
"""

import contextlib
import fcntl
import os
import select
import signal
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

from tests.support.arm64.big_core import BigCore
from tests.support.processes import unless_gone
from tests.support.product import ROOT

HAND_OVER_CALLS = ROOT / "build/bin/hand-over-calls"
SECONDS_BETWEEN_SURVEYS = 0.05

# The structures and requests of seccomp_unotify(2).
CALL, ANSWER, NEW_DESCRIPTOR = map(struct.Struct, ["=QI4xi12x6Q", "=QqiI", "=Q4I"])
RECEIVE, SEND, ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
CARRY_ON, AS_THE_ANSWER = 1, 2


class Call:
    """A system call that is waiting for its answer."""

    def __init__(self, listener):
        self.listener = listener
        fields = CALL.unpack(fcntl.ioctl(listener, RECEIVE, bytes(CALL.size)))
        self.id, self.task, self.number, *self.arguments = fields

    def memory(self):
        return Path(f"/proc/{self.task}/mem").open("r+b", buffering=0)

    def answer(self, value=0, error=0, flags=0):
        fcntl.ioctl(self.listener, SEND, ANSWER.pack(self.id, value, -error, flags))

    def answer_with_file(self, descriptor, flags):
        request = NEW_DESCRIPTOR.pack(self.id, AS_THE_ANSWER, descriptor, 0, flags)
        fcntl.ioctl(self.listener, ADD_DESCRIPTOR, request)


class Kernel:
    def __init__(self):
        self.big_core = BigCore()
        self.listeners, self.arrivals = {}, select.epoll()
        self.is_running = True
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def start(self, command, **options):
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                process = subprocess.Popen(
                    [HAND_OVER_CALLS, str(theirs.fileno()), *command],
                    pass_fds=[theirs.fileno()],
                    **options,
                )
            numbers, (listener,), _, _ = socket.recv_fds(ours, 16, 1)
        handlers = [self.create_memfd, self.start_appending, self.get_affinity, self.set_affinity]
        self.listeners[listener] = dict(zip(struct.unpack("4i", numbers), handlers, strict=True))
        self.big_core.adopt(process.pid)
        self.arrivals.register(listener, select.EPOLLIN)
        return process

    def processes(self):
        with self.big_core.lock:
            self.big_core.follow_the_load()
            return set(self.big_core.tasks.processes)

    def halt(self):
        for process in self.processes():
            with unless_gone():
                os.kill(process, signal.SIGKILL)
        self.is_running = False
        self.thread.join()
        self.arrivals.close()
        for listener in self.listeners:
            os.close(listener)

    def serve(self):
        next_survey = 0
        while self.is_running:
            for listener, events in self.arrivals.poll(SECONDS_BETWEEN_SURVEYS):
                if events & select.EPOLLIN:
                    with unless_gone():
                        self.handle(Call(listener))
                elif events & select.EPOLLHUP:
                    self.arrivals.unregister(listener)
            if time.monotonic() > next_survey:
                self.big_core.follow_the_load()
                next_survey = time.monotonic() + SECONDS_BETWEEN_SURVEYS

    def handle(self, call):
        try:
            self.listeners[call.listener][call.number](call)
        except OSError as error:
            call.answer(error=error.errno)

    def create_memfd(self, call):
        """With no permissions, it can be used through its descriptor but not opened by a path."""
        flags = call.arguments[1] & 0xFFFFFFFF
        descriptor = os.memfd_create("phone", flags | os.MFD_ALLOW_SEALING | os.MFD_CLOEXEC)
        with os.fdopen(descriptor):
            os.fchmod(descriptor, 0)
            call.answer_with_file(descriptor, os.O_CLOEXEC if flags & os.MFD_CLOEXEC else 0)

    def start_appending(self, call):
        """As under SELinux, setting O_APPEND on a memfd succeeds, and the writes after it fail."""
        path = Path(f"/proc/{call.task}/fd/{call.arguments[0] & 0xFFFFFFFF}")
        if str(path.readlink()).startswith("/memfd:"):
            with opened_for_a_moment(path) as file:
                fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_GROW)
        call.answer(flags=CARRY_ON)

    def get_affinity(self, call):
        task, size, address = call.arguments[:3]
        mask = sum(1 << cpu for cpu in self.big_core.visible_cpus(task or call.task))
        if mask.bit_length() > 8 * size:
            return call.answer(flags=CARRY_ON)
        with call.memory() as memory:
            os.pwrite(memory.fileno(), mask.to_bytes(size, "little"), address)
        return call.answer(size)

    def set_affinity(self, call):
        task, size, address = call.arguments[:3]
        with call.memory() as memory:
            mask = int.from_bytes(os.pread(memory.fileno(), size, address), "little")
        cpus = {cpu for cpu in range(mask.bit_length()) if mask >> cpu & 1}
        self.big_core.pin(task or call.task, cpus)
        call.answer()


@contextlib.contextmanager
def opened_for_a_moment(path):
    """Only root could open it without changing its permissions."""
    mode = path.stat().st_mode
    path.chmod(0o600)
    with path.open("r+b") as file:
        path.chmod(mode)
        yield file
