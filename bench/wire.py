"""A bare HTTP/1.1 client. A full one would cost more per call than the server does."""

import asyncio
import json
import re
from typing import Any
from urllib.parse import urlsplit

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, key: str):
        self._reader, self._writer, self._key = reader, writer, key

    @classmethod
    async def open(cls, url: str, key: str = "") -> "Connection":
        address = urlsplit(url)
        return cls(*await asyncio.open_connection(address.hostname, address.port), key)

    def encode(self, path: str, body: dict[str, Any], method: str = "POST") -> bytes:
        content = json.dumps(body)
        return (
            f"{method} {path} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {self._key}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n{content}"
        ).encode()

    async def exchange(self, request: bytes) -> bytes:
        self._writer.write(request)
        head = await self._reader.readuntil(b"\r\n\r\n")
        length = _LENGTH.search(head)
        body = await self._reader.readexactly(int(length[1]) if length else 0)
        if not head.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(f"The server refused a call: {body!r}")
        return body

    async def call(self, path: str, body: dict[str, Any], method: str = "POST") -> Any:
        return json.loads(await self.exchange(self.encode(path, body, method)))

    async def tool(self, name: str, /, **arguments: object) -> Any:
        return await self.call(f"/api/v1/tools/{name}", arguments)

    def close(self) -> None:
        self._writer.close()
