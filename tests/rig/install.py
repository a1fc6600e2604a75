"""`python -m tests.rig.install PACKAGE FOLDER` installs a conda-forge package with no conda tool."""

import asyncio
import os
import sys

import rattler


async def install(package, prefix):
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    # rattler's native threads can crash an interpreter that is shutting down, after the work is done.
    os._exit(0)
