"""HTTP calls to URLs that users chose."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from ipaddress import ip_address

import httpx

from bellpull.broker.wakes import guard
from bellpull.broker.wakes.guard import Address, Network

Resolver = Callable[[str], Awaitable[Sequence[Address]]]


class Forbidden(Exception):
    """The URL leads to an address that may not be called."""


async def resolve(host: str) -> list[Address]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


class Outbound:
    """Connects only to the very address that it checked, so a name cannot change in between.

    It uses a bare transport, which follows no redirect, keeps no cookie and heeds no proxy setting.
    """

    def __init__(
        self,
        allowed: Sequence[Network],
        resolver: Resolver = resolve,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._allowed = allowed
        self._resolve = resolver
        # Connections are pooled by address, so a kept one could serve another host's name.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._transport = transport or httpx.AsyncHTTPTransport(limits=limits)

    async def post(
        self, url: str, headers: Mapping[str, str], body: bytes, may_be_private: bool
    ) -> httpx.Response:
        """The response's status and headers. Its body is never read."""
        target = httpx.URL(url)
        host = target.raw_host.decode()
        addresses = await self._resolve(host)
        for address in addresses:
            if why := guard.objection(address, may_be_private, self._allowed):
                raise Forbidden(why)
        for address in addresses:
            request = httpx.Request(
                "POST",
                target.copy_with(host=str(address)),
                headers={**headers, "Host": target.netloc.decode()},
                content=body,
                extensions={"sni_hostname": host, "timeout": {"connect": 2.0}},
            )
            try:
                response = await self._transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
            await response.aclose()
            return response
        raise httpx.ConnectError("no address of the host could be reached")
