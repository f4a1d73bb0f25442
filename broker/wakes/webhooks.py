"""Webhook wakes, as the worker that posts them sees them."""

from bellpull.broker import due
from bellpull.broker.model import LuaList, Model, Nothing
from bellpull.broker.store import Script, Session
from bellpull.broker.wakes.models import Wake


class Failure(Model):
    # Senders see this, so it names neither the URL nor anything that the endpoint said.
    error: str
    retry_after_ms: int | None = None
    final: bool = False


class _Taken(Model):
    wakes: LuaList[Wake]


_TAKE = Script(__file__, "take_webhooks", _Taken)
_SETTLE = Script(__file__, "settle_webhook", Nothing)


async def take(session: Session, ids: list[str]) -> list[Wake]:
    return (await session.run(_TAKE, ids=ids, lease_ms=due.LEASE_SECONDS * 1000)).wakes


async def settle(session: Session, wake_id: str, failure: Failure | None) -> None:
    await session.run(_SETTLE, id=wake_id, failure=failure)
