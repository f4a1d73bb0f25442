"""What every request meets first."""

from collections.abc import Sequence

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from bellpull.api import web
from bellpull.api.hosts import Hosts
from bellpull.api.route import Route
from bellpull.broker.errors import Refusal


class Front:
    """Checks Host and Origin. Then a route with a fixed path is found in one step, since the
    application's middleware and its search through every pattern cost as much as a send."""

    def __init__(self, app: FastAPI, routes: Sequence[Route], hosts: Hosts) -> None:
        self._app = app
        self._hosts = hosts
        self._fixed = {(one.method, one.path): one for one in routes if "{" not in one.path}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        try:
            self._hosts.check(headers.get("host", ""), headers.get("origin"))
        except Refusal as refusal:
            return await web.error_response(refusal)(scope, receive, send)
        scope["app"] = self._app
        handler = self._fixed.get((scope["method"], scope["path"]), self._app)
        return await handler(scope, receive, send)
