"""The device's end of adb's wire protocol, on loopback, in front of a made-up phone."""

import contextlib
import os
import queue
import signal
import socket
import stat
import struct
import subprocess
import threading

VERSION, LARGEST_PAYLOAD = 0x01000001, 1 << 20
STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN = range(5)


def in_background(function, *arguments):
    def guarded():
        with contextlib.suppress(EOFError, OSError):
            function(*arguments)

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    return thread


class Stream:
    def __init__(self, link, own, theirs):
        self.link, self.ids = link, (own, theirs)
        self.incoming, self.pending = queue.Queue(), bytearray()
        self.may_write = threading.Semaphore()
        self.closed = False

    def read(self, count=None):
        while len(self.pending) < (1 if count is None else count):
            if (data := self.incoming.get()) is None:
                raise EOFError
            self.pending += data
        data = bytes(self.pending[:count])
        del self.pending[:count]
        return data

    def write(self, data):
        self.may_write.acquire()
        if self.closed:
            self.may_write.release()
            raise EOFError
        self.link.send(b"WRTE", *self.ids, data)

    def end(self):
        self.closed = True
        self.incoming.put(None)
        self.may_write.release()


class Link:
    """One connection from an adb server."""

    def __init__(self, device, connection):
        self.device, self.connection = device, connection
        self.lock, self.streams = threading.Lock(), {}

    def send(self, command, first, second, payload=b""):
        check = struct.unpack("<I", command)[0] ^ 0xFFFFFFFF
        with self.lock:
            header = struct.pack("<4s5I", command, first, second, len(payload), 0, check)
            self.connection.sendall(header + payload)

    def serve(self):
        try:
            with self.connection.makefile("rb") as reader:
                while len(header := reader.read(24)) == 24:
                    command, first, second, size = struct.unpack("<4s3I8x", header)
                    self.answer(command, first, second, reader.read(size))
        finally:
            for stream in self.streams.values():
                stream.end()

    def answer(self, command, theirs, own, payload):
        if command == b"CNXN" and self.device.authorised:
            self.send(b"CNXN", VERSION, LARGEST_PAYLOAD, b"device::features=shell_v2")
        elif command == b"CNXN" or (command == b"AUTH" and theirs == 2):
            self.send(b"AUTH", 1, 0, bytes(20))
        elif command == b"OPEN":
            stream = self.streams[theirs] = Stream(self, theirs, theirs)
            self.send(b"OKAY", *stream.ids)
            in_background(self.run_service, stream, payload.rstrip(b"\0").decode())
        elif stream := self.streams.get(own):
            if command == b"WRTE":
                stream.incoming.put(payload)
                self.send(b"OKAY", *stream.ids)
            elif command == b"OKAY":
                stream.may_write.release()
            elif command == b"CLSE":
                stream.end()

    def run_service(self, stream, service):
        kind, _, argument = service.partition(":")
        try:
            getattr(self.device, "serve_" + kind.split(",")[0])(stream, argument)
        finally:
            self.send(b"CLSE", *stream.ids)


class AdbDevice:
    def __init__(self, phone, authorised=True):
        self.phone, self.authorised = phone, authorised
        self.connections, self.pushed = [], []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.serial = f"127.0.0.1:{self.listener.getsockname()[1]}"
        in_background(self.accept)

    def accept(self):
        while True:
            connection, _ = self.listener.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.connections.append(connection)
            in_background(Link(self, connection).serve)

    def unplug(self):
        for one in [self.listener, *self.connections]:
            with contextlib.suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def serve_shell(self, stream, command):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.phone.start_shell(command, bufsize=0, **pipes)

        def feed():
            try:
                while True:
                    kind, size = struct.unpack("<BI", stream.read(5))
                    data = stream.read(size)
                    if kind == CLOSE_STDIN:
                        process.stdin.close()
                    while kind == STDIN and data:
                        data = data[process.stdin.write(data) :]
            finally:
                process.send_signal(signal.SIGHUP)
                process.stdin.close()

        def relay(kind, pipe):
            with pipe:
                while data := pipe.read(1 << 16):
                    stream.write(struct.pack("<BI", kind, len(data)) + data)

        in_background(feed)
        relays = [
            in_background(relay, STDOUT, process.stdout),
            in_background(relay, STDERR, process.stderr),
        ]
        status = process.wait()
        for thread in relays:
            thread.join()
        stream.write(struct.pack("<BIB", EXIT, 1, status if status >= 0 else 128 - status))

    def serve_sync(self, stream, _):
        def request():
            return struct.unpack("<4sI", stream.read(8))

        for verb, size in iter(request, (b"QUIT", 0)):
            name = stream.read(size).decode()
            if verb == b"STAT":
                path = self.phone.path(name)
                mode = os.lstat(path).st_mode if os.path.lexists(path) else 0
                stream.write(struct.pack("<4s3I", b"STAT", mode, 0, 0))
                continue
            name, _, mode = name.rpartition(",")
            contents = []
            while (piece := request())[0] == b"DATA":
                contents.append(stream.read(piece[1]))
            try:
                self.receive(name, int(mode), b"".join(contents))
                stream.write(struct.pack("<4sI", b"OKAY", 0))
            except OSError as error:
                stream.write(
                    struct.pack("<4sI", b"FAIL", len(error.strerror)) + error.strerror.encode()
                )

    def receive(self, name, mode, contents):
        self.phone.require_writable(name)
        path = self.phone.path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if stat.S_ISLNK(mode):
            path.symlink_to(os.fsdecode(contents.rstrip(b"\0")))
        else:
            self.pushed.append(path.write_bytes(contents))
            path.chmod((mode >> 6 & 0o7) * 0o111)  # adbd gives everyone the owner's rights.

    def serve_tcp(self, stream, port):
        with socket.create_connection(("127.0.0.1", int(port))) as inner:

            def pass_on():
                try:
                    while True:
                        inner.sendall(stream.read())
                finally:
                    inner.shutdown(socket.SHUT_WR)

            in_background(pass_on)
            while data := inner.recv(1 << 16):
                stream.write(data)
