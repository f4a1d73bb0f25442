"""What an agent's own hooks report, and what they are to tell it."""

from typing import Literal

from bellpull.broker.model import Model
from bellpull.broker.store import Script, Session
from bellpull.broker.wakes.models import Presence

Announce = Literal["unread", "waking"]


class Announcement(Model):
    announce: bool
    lapsed: bool


_REPORT = Script(__file__, "report_presence", Announcement)


async def report(
    session: Session, presence: Presence, announce: Announce | None, launched: bool
) -> Announcement:
    return await session.run(_REPORT, presence=presence, announce=announce, launched=launched)
