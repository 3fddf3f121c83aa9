"""Installs a package that Debian lacks, or has too old, into a folder: FOLDER PACKAGE."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(folder: str, package: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, Path(folder).absolute(), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    # Rattler's threads may still call into Python as it shuts down, and crash it.
    os._exit(0)
