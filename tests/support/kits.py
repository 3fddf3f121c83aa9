"""An installed nnlap with made-up kit bases, and a server of made-up packages on loopback."""

import contextlib
import hashlib
import http.server
import io
import json
import os
import shutil
import sysconfig
import threading
import zipfile
from pathlib import Path

from tests.support.devices import write_script
from tests.support.product import NNLAP, ROOT, nnlap

ARM64, X86_64, HEXAGON = 183, 62, 164


def library(text, machine=ARM64):
    """Enough of an ELF header to tell its machine."""
    return b"\x7fELF".ljust(18, b"\0") + machine.to_bytes(2, "little") + text.encode()


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in entries.items():
            archive.writestr(name, contents)
    return buffer.getvalue()


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def stand_in_ndk():
    """The environment that names it."""
    toolchain = Path("ndk/build/cmake/android.toolchain.cmake").absolute()
    toolchain.parent.mkdir(parents=True)
    toolchain.write_text(f'include("{ROOT}/tests/support/stand_in_ndk.cmake")\n')
    return {"ANDROID_NDK": str(toolchain.parents[2])}


class Installation:
    """It has no source folder, and at first no base. Its kits are in the test's cache."""

    def __init__(self, prefix):
        self.prefix, self.program = prefix, prefix / "bin/nnlap"
        self.kits = Path(os.environ["NNLAP_CACHE"], "kits")
        self.program.parent.mkdir(parents=True)
        shutil.copy(NNLAP, self.program)
        (prefix / "bin/nnlap-runner").symlink_to(NNLAP.with_name("nnlap-runner"))
        (prefix / "lib/nnlap").mkdir(parents=True)
        (prefix / "lib/nnlap/engines").symlink_to(sysconfig.get_path("purelib"))

    def add_base(self, platform, name="first"):
        """Its runner says which it is, and ends."""
        base = self.prefix / "lib/nnlap/kit-bases" / platform
        write_script(base / "bin/nnlap-runner", f"echo {name} {platform} runner >&2; exit 1")
        if platform == "linux-arm64":
            (base / "lib/nnlap/system").mkdir(parents=True, exist_ok=True)
            (base / "lib/nnlap/system/libc.so.6").write_text("GLIBC_2.17 GLIBC_2.36 GLIBC_2.9")
        return base

    def __call__(self, *arguments, **options):
        return nnlap(*arguments, program=self.program, **options)

    def engines(self, platform):
        return snapshot(self.kits / platform / "lib/nnlap/engines")

    def change_record(self, platform, **changes):
        record = self.kits / platform / "kit.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | changes))


class Registry(http.server.ThreadingHTTPServer):
    """Serves `files` by their paths, and the folder `fallback`, each with Maven's checksum."""

    def __init__(self, fallback=None):
        super().__init__(("127.0.0.1", 0), Request)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.fallback, self.requests = {}, fallback, []
        # While `flowing` is clear, a wheel stops halfway and sets `stalled`.
        self.flowing, self.stalled = threading.Event(), threading.Event()
        self.flowing.set()

    def find(self, path):
        if path in self.files:
            return self.files[path]
        if path.endswith(".sha1") and (signed := self.find(path.removesuffix(".sha1"))):
            return hashlib.sha1(signed).hexdigest().encode()
        if self.fallback and (file := self.fallback / path.lstrip("/")).is_file():
            return file.read_bytes()
        return None

    def fetched(self, suffix):
        return sorted(path.rpartition("/")[2] for path in self.requests if path.endswith(suffix))


class Request(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if (body := self.server.find(self.path)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header(
            "Content-Type", "text/html" if self.path.endswith("/") else "application/zip"
        )
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2])
            if self.path.endswith(".whl") and not self.server.flowing.is_set():
                self.server.stalled.set()
                self.server.flowing.wait()
            self.wfile.write(body[len(body) // 2 :])

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def registry(fallback=None):
    with Registry(fallback) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.flowing.set()
            server.shutdown()
