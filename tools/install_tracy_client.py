"""Installs conda-forge's Tracy client, which the tests of --tracy load, into a folder."""

import asyncio
import sys

import rattler

PACKAGE = "tracy-profiler-client ==0.13.1"


async def install(folder: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [PACKAGE], virtual_packages=machine)
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1]))
