"""Runs a command and takes its Tracy stream as a capture would: tracy_capture.py COMMAND...

The client broadcasts, so this refuses to run outside a network namespace with nothing but loopback.
It leaves the stream in `stream.bin`, and the addresses that listened in `listening.txt`.
"""

import fcntl
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import lz4.block

PROTOCOL = 76
PORT = 8086
WELCOME_BYTES = 1170
FRAME_BYTES = 256 * 1024
ASK_PLOT_NAME, ASK_FRAME_NAME = 4, 5
TEMPERATURE = 54.321


def bring_up_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


def listening_addresses():
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    rows = [line.split() for table in tables if table.exists() for line in table.open()]
    return [row[1] for row in rows if row[3] == "0A"]


def address_in(process, text):
    """Of a string constant, by which the stream names a frame."""
    start, _, program = Path(f"/proc/{process.pid}/maps").read_text().split("\n")[0].partition("-")
    return int(start, 16) + Path(program.split()[-1]).read_bytes().index(text + b"\0")


class Capture:
    def __init__(self):
        self.link = socket.create_connection(("127.0.0.1", PORT), timeout=60)
        self.link.sendall(b"TracyPrf" + struct.pack("<I", PROTOCOL))
        self.reader = self.link.makefile("rb")
        assert self.reader.read(1) == b"\1"
        self.reader.read(WELCOME_BYTES)
        self.stream = b""

    def read_until(self, wanted):
        while wanted not in self.stream:
            (size,) = struct.unpack("<I", self.reader.read(4))
            frame = self.reader.read(size)
            self.stream += lz4.block.decompress(frame, FRAME_BYTES, dict=self.stream[-65536:])
        return self.stream.index(wanted)

    def ask(self, question, address):
        self.link.sendall(struct.pack("<BQI", question, address, 0))


def capture(process):
    while not listening_addresses():
        assert process.poll() is None
        time.sleep(0.01)
    Path("listening.txt").write_text(" ".join(listening_addresses()))
    frame_name = address_in(process, b"block of runs")
    taken = Capture()
    # A plot's value follows its name's address and its time.
    value = taken.read_until(struct.pack("<d", TEMPERATURE))
    taken.ask(ASK_PLOT_NAME, struct.unpack_from("<Q", taken.stream, value - 16)[0])
    taken.read_until(struct.pack("<Q", frame_name))
    taken.ask(ASK_FRAME_NAME, frame_name)
    for wanted in (b"temperature", b"block of runs", b"operator"):
        taken.read_until(wanted)
    taken.read_until(b"scores")
    Path("stream.bin").write_bytes(taken.stream)
    taken.link.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    bring_up_loopback()
    with subprocess.Popen(sys.argv[1:]) as child:
        try:
            capture(child)
            sys.exit(child.wait(60))
        finally:
            child.kill()
