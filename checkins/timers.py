"""The due work of checkins."""

from bellpull.broker.model import Nothing
from bellpull.broker.store import Session
from bellpull.checkins.models import script

_FIRE = script("fire", Nothing)
_FORGET = script("forget", Nothing)
_CATCH_UP = script("catch_up", Nothing)


async def fire(session: Session, ids: list[str]) -> None:
    await session.run(_FIRE, ids=ids)


async def catch_up(session: Session, workspace_ids: list[str]) -> None:
    await session.run(_CATCH_UP, ids=workspace_ids)


async def forget(session: Session, ids: list[str]) -> None:
    await session.run(_FORGET, ids=ids)
