import asyncio
from contextlib import suppress
from urllib.parse import unquote


class StoreProxy:
    """Stands between a broker and its store, to play an outage or to lose a reply."""

    def __init__(self, store_url):
        self._store_path = unquote(store_url.removeprefix("unix://"))
        self._writers = set()
        self._port = 0
        self.lose_reply_to = None

    async def open(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", self._port)
        self._port = self._server.sockets[0].getsockname()[1]
        self.url = f"redis://127.0.0.1:{self._port}"

    async def close(self):
        self._server.close()
        for writer in list(self._writers):
            writer.close()
            with suppress(OSError):
                await writer.wait_closed()

    async def _relay(self, client_reader, client_writer):
        store_reader, store_writer = await asyncio.open_unix_connection(self._store_path)
        self._writers.add(client_writer)
        doomed = False

        async def forward():
            nonlocal doomed
            while data := await client_reader.read(65536):
                if self.lose_reply_to and self.lose_reply_to in data:
                    doomed, self.lose_reply_to = True, None
                store_writer.write(data)
            store_writer.close()

        forwarding = asyncio.create_task(forward())
        while (data := await store_reader.read(65536)) and not doomed:
            client_writer.write(data)
        forwarding.cancel()
        client_writer.close()
        store_writer.close()
