"""An operation, and the one path that every call to one takes."""

import inspect
from collections.abc import Awaitable, Callable, Set
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import BaseModel

from bellpull.api.inputs import Arguments, Input, check_json
from bellpull.api.outputs import Result
from bellpull.broker.errors import Code, Refusal
from bellpull.broker.identity import agents
from bellpull.broker.schemas.checker import SchemaChecker
from bellpull.broker.store import Caller, Key, KeyKind, Session, Store

In = TypeVar("In", bound=Input)
Out = TypeVar("Out", bound=BaseModel)

AGENT = frozenset({KeyKind.AGENT})
OWNER = frozenset({KeyKind.OWNER})
MEMBER = AGENT | OWNER


@dataclass(slots=True, kw_only=True)
class Call(Session):
    """A session that came in over HTTP."""

    checker: SchemaChecker
    base_url: str


@dataclass(frozen=True, slots=True)
class Visit:
    """What a face knows of a request, apart from its arguments."""

    store: Store
    checker: SchemaChecker
    key: Key
    base_url: str
    until_caller_leaves: Callable[[], Awaitable[None]]
    claimed_workspaces: tuple[str, ...] = ()
    idempotency_key: str | None = None


@dataclass(frozen=True)
class Operation(Generic[In, Out]):
    name: str
    description: str
    callers: Set[KeyKind]
    input: type[In]
    output: type[Out]
    handler: Callable[[Call, In], Awaitable[Out]]

    async def invoke(self, visit: Visit, arguments: Arguments) -> Out:
        """The handler's first script checks the key, so a good call costs one round trip."""
        kind = visit.key.kind
        caller = Caller(visit.key, claimed_workspaces=visit.claimed_workspaces)
        call = Call(
            visit.store,
            caller,
            visit.until_caller_leaves,
            checker=visit.checker,
            base_url=visit.base_url,
        )
        try:
            if kind not in self.callers:
                raise self._forbidden(kind)
            call.caller = _with_claims(caller, arguments)
            self._unify_idempotency_keys(arguments, visit.idempotency_key)
            parsed = self.input.parse(arguments, visit.store.settings.depth_limit)
        except Refusal:
            # A wrong key learns nothing else about its call.
            await agents.authenticate(call)
            raise
        result = await self.handler(call, parsed)
        if isinstance(result, Result):
            result.unread = call.unread
        return result

    def _forbidden(self, kind: KeyKind) -> Refusal:
        allowed = " or ".join(sorted(self.callers)).replace("_", " ")
        return Refusal(
            Code.FORBIDDEN,
            f"{self.name} is not for {kind.replace('_', ' ')} keys. Use the {allowed} key.",
        )

    def _unify_idempotency_keys(self, arguments: Arguments, header: str | None) -> None:
        if "idempotency_key" not in self.input.model_fields:
            return
        sent = arguments.get("idempotency_key"), arguments.pop("client_message_id", None), header
        keys = [key for key in sent if key not in (None, "")]
        if len({str(key).strip() for key in keys}) > 1:
            raise Refusal(Code.VALIDATION_ERROR, "Two different idempotency keys came. Send one.")
        if keys:
            arguments["idempotency_key"] = keys[0]


AnyOperation = Operation[Any, Any]


def operation(
    callers: Set[KeyKind],
) -> Callable[[Callable[[Call, In], Awaitable[Out]]], Operation[In, Out]]:
    """Makes an operation of a handler: its name, docstring and annotations are the definition."""

    def define(handler: Callable[[Call, In], Awaitable[Out]]) -> Operation[In, Out]:
        _, input_model, output_model = get_type_hints(handler).values()
        description = " ".join((inspect.getdoc(handler) or "").split())
        return Operation(handler.__name__, description, callers, input_model, output_model, handler)

    return define


def _with_claims(caller: Caller, arguments: Arguments) -> Caller:
    """Takes who the caller says it is out of the arguments, to be held against its key."""

    def take(*fields: str) -> tuple[str, ...]:
        sent = [arguments.pop(field) for field in fields if field in arguments]
        names = [name for value in sent if value is not None and (name := str(value).strip()[:200])]
        check_json(names, 1)
        return tuple(names)

    return Caller(caller.key, take("from", "agent_id"), caller.claimed_workspaces + take("team"))
