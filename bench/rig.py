"""Starts what a measurement runs against: a store, an API, a worker and the baseline."""

import asyncio
import os
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from bellpull.api import server
from bellpull.broker.identity import workspaces
from bellpull.broker.settings import Settings
from bellpull.broker.store import Key, KeyKind, Session, Store
from bellpull.cli.embedded.server import EmbeddedStore
from bench.wire import Connection

_ROOT = Path(__file__).parents[1]
# The limits are still checked on every call, but set out of a benchmark's reach.
_LIMITS = {"BELLPULL_RATE_LIMIT": "100000000", "BELLPULL_INBOX_LIMIT": "100000000"}


@dataclass(frozen=True)
class Agent:
    name: str
    key: str


@dataclass(frozen=True)
class Rig:
    url: str
    noop_url: str
    owner: Connection
    folder: Path

    async def agent(self) -> Agent:
        name = uuid4().hex[:12]
        return Agent(name, (await self.owner.call("/api/v1/agents", {"name": name}))["api_key"])

    async def connect(self, agent: Agent) -> Connection:
        return await Connection.open(self.url, agent.key)


@asynccontextmanager
async def _process(*args: str, env: dict[str, str]) -> AsyncIterator[None]:
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", *args, env=os.environ | env, stdout=asyncio.subprocess.DEVNULL
    )
    try:
        yield
    finally:
        process.terminate()
        await process.wait()


def _free_port() -> str:
    with server.bind("127.0.0.1", 0) as listener:
        return str(listener.getsockname()[1])


async def _once_listening(url: str, key: str = "") -> Connection:
    async with asyncio.timeout(30):
        while True:
            try:
                return await Connection.open(url, key)
            except ConnectionRefusedError:
                await asyncio.sleep(0.05)


@asynccontextmanager
async def running() -> AsyncIterator[Rig]:
    async with AsyncExitStack() as stack:
        # Beside the checkout, because /tmp may be memory, where an fsync is free.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".bench-", dir=_ROOT)))
        embedded = EmbeddedStore(folder)
        await stack.enter_async_context(embedded.owned())
        key = Key.new(KeyKind.OWNER)
        async with Store.open(Settings(redis_url=embedded.url)) as store:
            await workspaces.create(Session(store), "bench", key, allow_private_urls=True)

        env = {"BELLPULL_REDIS_URL": embedded.url, **_LIMITS}
        port, noop_port = _free_port(), _free_port()
        for args in (
            ("bellpull.cli", "serve", "--port", port),
            ("bellpull.cli", "worker"),
            ("uvicorn", "bench.noop:app", "--port", noop_port, "--log-level", "warning"),
        ):
            await stack.enter_async_context(_process(*args, env=env))
        url, noop_url = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{noop_port}"
        (await _once_listening(noop_url)).close()
        yield Rig(url, noop_url, await _once_listening(url, key.secret), folder)
