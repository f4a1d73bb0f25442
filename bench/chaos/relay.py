"""A network between the store and its clients, which can be made to fail."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_CHUNK = 65536


class Relay:
    def __init__(self, connect: Callable[[], Awaitable[Streams]]) -> None:
        self._connect = connect
        self._clients: set[asyncio.StreamWriter] = set()
        self._replies_to_lose = 0
        self._all_lost = asyncio.Event()
        self.port = 0

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        async with await asyncio.start_server(self._carry, "127.0.0.1", 0) as server:
            self.port = server.sockets[0].getsockname()[1]
            try:
                yield
            finally:
                self.sever()

    def sever(self) -> None:
        for client in self._clients:
            client.close()

    async def lose_replies(self, count: int) -> None:
        """Cuts a connection when the store answers a script on it, and so has committed that."""
        self._replies_to_lose = count
        self._all_lost.clear()
        await self._all_lost.wait()

    def _loses_reply(self) -> bool:
        if not self._replies_to_lose:
            return False
        self._replies_to_lose -= 1
        if not self._replies_to_lose:
            self._all_lost.set()
        return True

    async def _carry(self, requests: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        try:
            replies, store = await self._connect()
        except OSError:
            return client.close()
        sent_script = False

        async def forward() -> None:
            nonlocal sent_script
            with suppress(OSError):
                while (data := await requests.read(_CHUNK)) and not store.is_closing():
                    sent_script = b"\r\nEVAL" in data or b"\r\nFCALL" in data
                    store.write(data)
            store.close()

        self._clients.add(client)
        forwarding = asyncio.create_task(forward())
        try:
            with suppress(OSError):
                while (data := await replies.read(_CHUNK)) and not client.is_closing():
                    if sent_script and self._loses_reply():
                        break
                    client.write(data)
        finally:
            self._clients.remove(client)
            client.close()
            await forwarding
