"""Assembles a Lua file and the shared helpers into one script."""

import hashlib
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from bellpull.broker.errors import Code, Refusal
from bellpull.broker.model import LuaList, Model

T = TypeVar("T")

_STORE = Path(__file__).parent
_HELPERS = sorted(_STORE.parent.glob("*/lib/*.lua"))


class Park(Model):
    """A script's word that there is nothing yet, and what would change that."""

    topic: str
    retry_in_ms: int | None = None


class _ScriptRefusal(Model):
    code: Code
    message: str
    details: dict[str, Any] | None = None
    typed: str = ""
    known: LuaList[str] = []


class Reply(Model, Generic[T]):
    result: T
    unread: int | None = None
    workspace_id: str | None = None
    park: Park | None = None


class Script(Generic[T]):
    """`NAME.lua`, found beside the Python file that runs it.

    Every file in a concept's `lib` folder is prepended as a table named after the file.
    A layer above the broker passes its own as `helpers`.
    """

    def __init__(
        self, beside: str, name: str, returns: type[T], helpers: Sequence[Path] = ()
    ) -> None:
        self.name = name
        self._returns = returns
        self._path = Path(beside).with_name(f"{name}.lua")
        self._helpers = (*_HELPERS, *helpers)

    @cached_property
    def source(self) -> bytes:
        shebang, body = self._path.read_text("utf-8").split("\n", 1)
        writes = "no-writes" not in shebang
        return (
            f"{shebang}\n{_prelude(self._helpers)}\n"
            f"return run(function()\n{body}\nend, {str(writes).lower()})"
        ).encode()

    @cached_property
    def sha(self) -> str:
        return hashlib.sha1(self.source, usedforsecurity=False).hexdigest()

    @cached_property
    def writes(self) -> bool:
        return b"no-writes" not in self.source.partition(b"\n")[0]

    @cached_property
    def _reply(self) -> type[Reply[T]]:
        return Reply[self._returns]  # type: ignore[name-defined]

    def parse(self, raw: bytes | list[bytes]) -> Reply[T]:
        if isinstance(raw, bytes):
            return self._reply.model_validate_json(raw)
        refused = _ScriptRefusal.model_validate_json(raw[0])
        refusal = Refusal(refused.code, refused.message, refused.details)
        raise refusal.suggesting(refused.typed, refused.known)


@cache
def _prelude(helpers: tuple[Path, ...]) -> str:
    return "\n".join(
        [
            (_STORE / "lazy.lua").read_text("utf-8"),
            *(f"local {path.stem} = lazy_table()" for path in helpers),
            (_STORE / "context.lua").read_text("utf-8"),
            *(
                f"loaders[{path.stem}] = function()\n{path.read_text('utf-8')}end"
                for path in helpers
            ),
            (_STORE / "run.lua").read_text("utf-8"),
        ]
    )
