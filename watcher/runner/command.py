"""Running the user's command once."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from subprocess import PIPE
from typing import cast

# More than the broker takes in one request, so a longer output could not be an answer anyway.
_KEPT_BYTES = 2**20
_GRACE_SECONDS = 3
# How long to read on after its exit, in case it left a child behind that holds the pipe open.
_DRAIN_SECONDS = 1


class CommandFailed(Exception):
    """Callers see this text, so it holds nothing of the command's own output."""


class _Watching(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = bytearray()
        self.exited, self.output_ended = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output += data[: _KEPT_BYTES - len(self.output)]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.output_ended.set()

    def process_exited(self) -> None:
        self.exited.set()


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    timeout_seconds: float
    env: Mapping[str, str]

    async def output_for(self, text: str, env: Mapping[str, str]) -> str:
        """Its standard output without the last line end, as a shell's `$(…)` would give it."""
        process, watching = await asyncio.get_running_loop().subprocess_exec(
            _Watching,
            *self.argv,
            stdin=PIPE,
            stdout=PIPE,
            stderr=None,
            env={**os.environ, **self.env, **env},
            # A group of its own, so that stopping it stops what it started.
            start_new_session=True,
        )
        try:
            stdin = cast(asyncio.WriteTransport, process.get_pipe_transport(0))
            stdin.write(text.encode())
            stdin.write_eof()
            if not await _set_within(watching.exited, self.timeout_seconds):
                raise CommandFailed(f"The command took more than {self.timeout_seconds:g} s.")
            await _set_within(watching.output_ended, _DRAIN_SECONDS)
        finally:
            if not watching.exited.is_set():
                await _stop(process.get_pid(), watching.exited)
            process.close()
        if status := process.get_returncode():
            raise CommandFailed(f"The command exited with status {status}.")
        return watching.output.decode("utf-8-sig", errors="replace").rstrip("\r\n")


async def _set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    return event.is_set()


async def _stop(group: int, exited: asyncio.Event) -> None:
    for how in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, how)
        await _set_within(exited, _GRACE_SECONDS)
