"""A watcher's polls, and a hook's reports."""

from typing import Annotated

from pydantic import Field

from bellpull.api.fields import Folded, Id, Listed, Token, Wait
from bellpull.api.inputs import Input
from bellpull.api.operation import AGENT, Call, operation
from bellpull.api.outputs import Result, View
from bellpull.broker.store import KeyKind
from bellpull.broker.wakes import presence, watchers
from bellpull.broker.wakes.models import (
    Deferral,
    Driver,
    Presence,
    Reason,
)
from bellpull.broker.wakes.presence import Announce

WATCHER = frozenset({KeyKind.WATCHER})


class FromWatcher(Input):
    machine: Token | None = None


class Poll(FromWatcher):
    wait_seconds: Wait = 0


class LocalWake(View):
    id: str
    agent_id: str
    agent_name: str
    driver: Driver | None
    target: str | None
    reason: Reason
    task_id: str | None
    untrusted: bool
    notice: str


class Polled(View):
    workspace_id: str
    wakes: list[LocalWake]


@operation(WATCHER)
async def poll_wakes(call: Call, args: Poll) -> Polled:
    """Lease, for 60 s, the wakes that are due for this machine's panes."""
    polled = await watchers.poll(call, args.machine, args.wait_seconds)
    wakes = [
        LocalWake.model_validate({**dict(wake.delivery), **dict(wake), "notice": wake.notice})
        for wake in polled.wakes
    ]
    return Polled(workspace_id=polled.workspace_id, wakes=wakes)


class Deferred(Input):
    id: Id
    reason: Deferral


class Failed(Input):
    id: Id
    error: Token


class Settle(FromWatcher):
    wake_ids: Annotated[list[Id], Listed] = Field([], max_length=100, description="Delivered.")
    deferred: list[Deferred] = Field([], max_length=100)
    failed: list[Failed] = Field([], max_length=100)


class Settled(View):
    acked: int


@operation(WATCHER)
async def ack_wakes(call: Call, args: Settle) -> Settled:
    """Say what became of leased wakes. A deferred one comes again soon and uses no attempt."""
    deferred = [watchers.Deferred(**dict(one)) for one in args.deferred]
    failed = [watchers.Failed(**dict(one)) for one in args.failed]
    return Settled(acked=await watchers.settle(call, args.machine, args.wake_ids, deferred, failed))


class Seen(Input):
    agent_id: Id
    presence: Presence


class ReportPanes(FromWatcher):
    agents: list[Seen] = Field([], max_length=1000)


@operation(WATCHER)
async def report_panes(call: Call, args: ReportPanes) -> watchers.Panes:
    """Report what the agents in this machine's panes are doing, and learn which to look at."""
    seen = [watchers.Seen(**dict(one)) for one in args.agents]
    return await watchers.report(call, args.machine, seen)


class ReportPresence(Input):
    presence: Annotated[Presence, Folded]
    announce: Announce | None = Field(
        None, description="Ask whether to tell of anything unread, or only of new waking mail."
    )
    launched: bool = Field(False, description="Ask for one wake if there is unfinished work.")


class Announcement(Result):
    announce: bool
    lapsed: bool


@operation(AGENT)
async def report_presence(call: Call, args: ReportPresence) -> Announcement:
    """Say what you are doing. Mail announced during a turn causes no wake."""
    told = await presence.report(call, args.presence, args.announce, args.launched)
    return Announcement.model_validate(told)
