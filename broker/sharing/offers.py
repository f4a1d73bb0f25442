"""What a shared agent offers, as its own workspace sets it up."""

import json
import re
from types import EllipsisType

from bellpull.broker.errors import Code, Refusal
from bellpull.broker.identity import agents
from bellpull.broker.identity.workspaces import Workspace
from bellpull.broker.model import Millis, Model, Nothing, json_text
from bellpull.broker.schemas.checker import Schema, SchemaChecker
from bellpull.broker.sharing import forms
from bellpull.broker.store import Script, Session

NOTES_MAX = 2000

_HANDLE = re.compile(r"[a-z][a-z0-9-]{1,31}")
_OFFER_NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")


class Offer(Model):
    id: str
    name: str
    description: str
    result_schema_json: str
    input_schema_json: str | None = None
    notes_off: bool = False
    revision: str
    created_at: Millis

    @property
    def result_schema(self) -> Schema:
        schema: Schema = json.loads(self.result_schema_json)
        return schema

    @property
    def input_schema(self) -> Schema | None:
        return json.loads(self.input_schema_json) if self.input_schema_json else None

    @property
    def title(self) -> str:
        return str((self.input_schema or {}).get("title") or self.name)

    @property
    def notes_enabled(self) -> bool:
        return not self.notes_off

    @property
    def notes_max(self) -> int | None:
        """None if the offer has no form, and so takes free text."""
        return None if self.input_schema_json is None else NOTES_MAX * self.notes_enabled


class Upserted(Model):
    offer: Offer
    created: bool
    form_removed: bool


_SET_HANDLE = Script(__file__, "set_handle", Workspace)
_SET_SHARING = Script(__file__, "set_sharing", agents.Agent)
_UPSERT = Script(__file__, "upsert_offer", Upserted)
_DELETE = Script(__file__, "delete_offer", Nothing)


def handle_in(text: str) -> str:
    return text.strip().removeprefix("@").lower()


def checked_handle(text: str) -> str | None:
    """None for a blank text, which clears the handle."""
    handle = handle_in(text)
    # A client that sends null as text must not end up with that for a handle.
    if handle and (handle == "null" or not _HANDLE.fullmatch(handle)):
        raise Refusal(
            Code.INVALID_HANDLE,
            "A handle is a letter and then 1-31 letters, digits or '-'. An empty one clears it.",
        )
    return handle or None


def checked_offer_name(text: str) -> str:
    if not _OFFER_NAME.fullmatch(name := text.strip().lower()):
        raise Refusal(
            Code.INVALID_OFFER,
            "An offer's name is a letter and then up to 63 letters, digits, '_' or '-'.",
        )
    return name


async def set_handle(session: Session, handle: str | None) -> Workspace:
    return await session.run(_SET_HANDLE, handle=handle)


async def set_sharing(session: Session, agent: str, shared: bool) -> agents.Agent:
    return await session.run(_SET_SHARING, agent=agent, shared=shared)


async def upsert(
    session: Session,
    checker: SchemaChecker,
    agent: str,
    name: str,
    *,
    description: str,
    result_schema: Schema,
    input_schema: Schema | EllipsisType | None = ...,
    notes_enabled: bool | None = None,
) -> Upserted:
    """Left out, `input_schema` and `notes_enabled` stay as they are. None removes the form."""
    # The checks are costly, so the key and the agent are looked at first.
    await agents.get(session, agent)
    await checker.check_schema(result_schema, session.workspace_id)
    fields: dict[str, str | bool] = {
        "description": description,
        "result_schema_json": json_text(result_schema),
    }
    if input_schema is not ...:
        fields["input_schema_json"] = input_schema is not None and json_text(
            forms.checked(input_schema)
        )
    return await session.run(
        _UPSERT, agent=agent, name=name, fields=fields, notes_enabled=notes_enabled
    )


async def delete(session: Session, agent: str, name: str) -> None:
    await session.run(_DELETE, agent=agent, name=name)
