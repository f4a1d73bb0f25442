import asyncio
import socket
from contextlib import contextmanager

from redis import Redis

from bellpull.cli.embedded.server import EmbeddedStore


@contextmanager
def own_store(folder):
    """A server that a test may reconfigure. Gives its URL and a client."""
    folder.mkdir()
    store = EmbeddedStore(folder)
    asyncio.run(store.start())
    try:
        with Redis.from_url(store.url) as redis:
            yield store.url, redis
    finally:
        asyncio.run(store.stop())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
