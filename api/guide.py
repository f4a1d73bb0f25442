"""The guide for agents. It needs no key, since an agent may read it before it has one."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route

TEXT = (files("bellpull.api") / "skill.md").read_text(encoding="utf-8")


async def _guide(_: Request) -> PlainTextResponse:
    return PlainTextResponse(TEXT)


ROUTES = [Route(path, _guide) for path in ("/skill.md", "/llms.txt")]
