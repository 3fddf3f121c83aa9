"""An arm64 board with a C library of its own, reached as a cmd: device."""

import shlex
import shutil

from tests.support.arm64.root import DEBIAN, OLD_GLIBC, Root

# The folders that make up each C library: where they are here, and where the board has them.
C_LIBRARIES = {
    "glibc 2.28": {OLD_GLIBC / "lib64": "/lib64"},
    "glibc 2.36": {
        DEBIAN / "lib/aarch64-linux-gnu": "/lib/aarch64-linux-gnu",
        DEBIAN / "usr/lib/aarch64-linux-gnu": "/usr/lib/aarch64-linux-gnu",
    },
    "musl": {DEBIAN / "lib/aarch64-linux-musl": "/lib/aarch64-linux-musl"},
}
LOADERS = {
    "glibc 2.28": ("/lib/ld-linux-aarch64.so.1", "/lib64/ld-linux-aarch64.so.1"),
    "glibc 2.36": ("/lib/ld-linux-aarch64.so.1", "/lib/aarch64-linux-gnu/ld-linux-aarch64.so.1"),
    "musl": ("/lib/ld-musl-aarch64.so.1", "/lib/aarch64-linux-musl/libc.so"),
}
HOME = "/home/it's a:b;$x"  # A loader would split this in a search path.


class Board(Root):
    def __init__(self, folder, c_library):
        super().__init__(folder, "/opt/tools", [HOME, "/tmp"])
        self.environment["HOME"] = HOME
        for source, name in C_LIBRARIES[c_library].items():
            shutil.copytree(
                source, self.path(name), symlinks=True, ignore=shutil.ignore_patterns("gconv")
            )
        loader, target = LOADERS[c_library]
        self.path("/lib").mkdir(exist_ok=True)
        self.path(loader).symlink_to(target)

    @property
    def device(self):
        """What -d takes."""
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return "cmd:" + shlex.join(["exec", "env", "-i", *settings, *self.command("/bin/sh")])
