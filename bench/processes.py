"""The programs that a measurement starts."""

import asyncio
import os
import shutil
import socket
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil

ROOT = Path(__file__).parents[1]
BELLPULL = str(Path(sys.executable).with_name("bellpull"))


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"This measurement needs {name}: apt install {name}")


def free_port() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@asynccontextmanager
async def running(
    *command: str, env: Mapping[str, str] = {}, port: str | None = None
) -> AsyncIterator[psutil.Process]:
    """With a `port`, the block begins once that takes connections."""
    process = await asyncio.create_subprocess_exec(
        *command, env={**os.environ, **env}, stdout=DEVNULL
    )
    try:
        async with asyncio.timeout(60):
            while port and not _is_open(port):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        yield psutil.Process(process.pid)
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


def _is_open(port: str) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(port))) == 0


async def output(*command: str, env: Mapping[str, str] = {}) -> str:
    process = await asyncio.create_subprocess_exec(*command, env={**os.environ, **env}, stdout=PIPE)
    said = (await process.communicate())[0].decode()
    if process.returncode:
        raise RuntimeError(f"{command[0]} failed: {said}")
    return said


def cpu_seconds(*processes: psutil.Process) -> float:
    return sum(process.cpu_times().user + process.cpu_times().system for process in processes)
