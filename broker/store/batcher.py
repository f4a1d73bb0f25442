"""Sends the script calls that arrive together in one round trip, and so one fsync."""

import asyncio
from dataclasses import dataclass
from typing import Any

from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import (
    BusyLoadingError,
    NoScriptError,
    OutOfMemoryError,
    RedisError,
    ResponseError,
)

from bellpull.broker.errors import Code, Refusal
from bellpull.broker.store.script import Script

# How a store that is up but cannot serve begins its error. It has not run the script.
_NOT_SERVING = ("BUSY", "MISCONF", "MASTERDOWN", "NOREPLICAS", "You can't write", "Can not run")
_BATCH_SIZE = 256
_BATCH_SECONDS = 10


@dataclass(slots=True)
class _Call:
    script: Script[Any]
    argv: tuple[bytes, ...]
    reply: asyncio.Future[Any]
    send_source: bool = False

    def command(self) -> tuple[str | bytes | int, ...]:
        if self.send_source:
            return ("EVAL", self.script.source, 0, *self.argv)
        return ("EVALSHA", self.script.sha, 0, *self.argv)

    def fail(self, error: Exception) -> None:
        if not self.reply.done():
            self.reply.set_exception(error)


class Batcher:
    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool
        self._waiting: list[_Call] = []
        self._sender: asyncio.Task[None] | None = None

    async def call(self, script: Script[Any], *argv: bytes) -> Any:
        call = _Call(script, argv, asyncio.get_running_loop().create_future())
        self._waiting.append(call)
        if self._sender is None or self._sender.done():
            self._sender = asyncio.create_task(self._send_all())
        return await call.reply

    async def drain(self) -> None:
        if self._sender:
            await self._sender

    async def _send_all(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:_BATCH_SIZE], self._waiting[_BATCH_SIZE:]
            if batch := [call for call in batch if not call.reply.cancelled()]:
                await self._send(batch)

    async def _send(self, batch: list[_Call]) -> None:
        try:
            connection = await self._pool.get_connection()
        except (RedisError, OSError) as error:
            for call in batch:
                call.fail(_unavailable(error))
            return
        answered = 0
        try:
            async with asyncio.timeout(_BATCH_SECONDS):
                commands = connection.pack_commands(call.command() for call in batch)
                await connection.send_packed_command(commands)
                for call in batch:
                    await self._receive(connection, call)
                    answered += 1
        except (RedisError, OSError) as error:
            await connection.disconnect(nowait=True)
            for call in batch[answered:]:
                call.fail(_outcome_unknown() if call.script.writes else _unavailable(error))
        finally:
            await self._pool.release(connection)

    async def _receive(self, connection: AbstractConnection, call: _Call) -> None:
        try:
            reply = await connection.read_response(disconnect_on_error=False)
        except NoScriptError:
            call.send_source = True
            self._waiting.append(call)
        except OutOfMemoryError:
            call.fail(_full())
        except BusyLoadingError as error:
            call.fail(_unavailable(error))
        except ResponseError as error:
            refused = str(error).startswith(_NOT_SERVING)
            call.fail(_unavailable(error) if refused else error)
        else:
            if not call.reply.done():
                call.reply.set_result(reply)


def _unavailable(cause: Exception) -> Refusal:
    refusal = Refusal(
        Code.STORE_UNAVAILABLE, "The store cannot be reached. Nothing changed; try again shortly."
    )
    refusal.__cause__ = cause
    return refusal


def _full() -> Refusal:
    return Refusal(
        Code.STORE_FULL,
        "The store is out of memory, so nothing changed. Claims, acks and answers still work.",
    )


def _outcome_unknown() -> Refusal:
    return Refusal(
        Code.OUTCOME_UNKNOWN,
        "The store's reply was lost, so this call may have taken effect. "
        "Retry it with the same idempotency key.",
    )
