"""Join codes: single-use keys with which an agent registers itself."""

from pydantic import Field

from bellpull.broker.model import LuaList, Millis, Model
from bellpull.broker.store import Key, KeyKind, Once, Script, Session


class JoinCode(Model):
    id: str
    created_at: Millis
    expires_at: Millis
    used_at: Millis | None = None
    revoked_at: Millis | None = None
    secret: str | None = Field(None, repr=False)


class _Created(Model):
    join_code: JoinCode
    repeated: bool = False


class _Listed(Model):
    join_codes: LuaList[JoinCode]


_CREATE = Script(__file__, "create_join_code", _Created)
_LIST = Script(__file__, "list_join_codes", _Listed)
_REVOKE = Script(__file__, "revoke_join_code", JoinCode)


async def create(session: Session, seconds: int, idempotency_key: str | None = None) -> JoinCode:
    key = Key.new(KeyKind.JOIN_CODE)
    created = await session.run(
        _CREATE,
        digest=key.digest,
        lifetime_ms=seconds * 1000,
        once=Once.of(idempotency_key, "join_code", seconds),
    )
    return created.join_code.model_copy(update={"secret": None if created.repeated else key.secret})


async def list_pending(session: Session) -> list[JoinCode]:
    return (await session.run(_LIST)).join_codes


async def revoke(session: Session, code_id: str) -> JoinCode:
    return await session.run(_REVOKE, id=code_id)
