"""An owner's sign-in links and browser sessions. Both end when the owner key is replaced."""

from pydantic import Field

from bellpull.broker.model import Millis, Model, Nothing
from bellpull.broker.store import Key, KeyKind, Script, Session

LINK_SECONDS = 300
SESSION_SECONDS = 7 * 86_400


class Lent(Model):
    expires_at: Millis
    secret: str = Field("", repr=False)


_LEND = Script(__file__, "lend_key", Lent)
_END = Script(__file__, "end_session", Nothing)


async def make_link(session: Session) -> Lent:
    return await _lend(session, KeyKind.SIGN_IN, LINK_SECONDS)


async def begin(session: Session) -> Lent:
    """Trades the caller's owner key or sign-in link for a key that a cookie may hold."""
    return await _lend(session, KeyKind.OWNER, SESSION_SECONDS)


async def end(session: Session) -> Nothing:
    return await session.run(_END)


async def _lend(session: Session, kind: KeyKind, seconds: int) -> Lent:
    key = Key.new(kind)
    lent = await session.run(_LEND, kind=kind, digest=key.digest, lifetime_ms=seconds * 1000)
    return lent.model_copy(update={"secret": key.secret})
