"""Small arm64 programs, which tests compile as they need them."""

import subprocess
from pathlib import Path


def cross_compile(source, name, *flags):
    subprocess.run(["aarch64-linux-gnu-gcc", source, "-o", name, *flags], check=True)
    return Path(name).absolute()
