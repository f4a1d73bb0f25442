"""The routes behind wakes: an owner's delivery settings, a watcher's polls, a hook's reports."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from bellpull.api.faces.discovery import OfAgent
from bellpull.api.faces.joining import Webhook, WebhookAuth, WebhookUrl
from bellpull.api.faces.owner import OfAgentOnce
from bellpull.api.fields import Folded, Id, Listed, Token, Wait
from bellpull.api.inputs import Arguments, Input
from bellpull.api.operation import AGENT, OWNER, Call, operation
from bellpull.api.outputs import Result, View, optional
from bellpull.api.route import Route
from bellpull.broker.identity import agents
from bellpull.broker.messages import sending
from bellpull.broker.store import KeyKind
from bellpull.broker.wakes import deliveries, presence, watchers
from bellpull.broker.wakes.models import (
    AuthType,
    Deferral,
    Delivery,
    Driver,
    Mode,
    Presence,
    Reason,
)
from bellpull.broker.wakes.presence import Announce

WATCHER = frozenset({KeyKind.WATCHER})

# A leading dash would make it an option of the driver's program.
Target = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=512, pattern=r"^[^\p{C}-]\P{C}*$")
]

# For each mode, the fields that it needs and those that it also takes.
_FIELDS: dict[str, tuple[set[str], set[str]]] = {
    "none": (set(), set()),
    "local": ({"driver", "target"}, {"machine"}),
    "webhook": ({"url"}, {"auth"}),
    "hermes": ({"url"}, {"auth"}),
    "routine": ({"url"}, {"auth"}),
}


def fields_of_mode(mode: str) -> set[str]:
    return set().union(*_FIELDS.get(mode, ()))


class SetDelivery(OfAgent):
    mode: Annotated[Mode, Folded]
    url: WebhookUrl | None = None
    auth: WebhookAuth | None = None
    driver: Annotated[Driver, Folded] | None = None
    target: Target | None = None
    machine: Token | None = Field(None, description="Only this machine's watcher gets the wakes.")

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, given: Arguments) -> Arguments:
        is_short = given.get("mode") == "herdr"
        return given | {"mode": "local", "driver": "herdr"} if is_short else given

    @model_validator(mode="after")
    def _has_its_modes_fields(self) -> Self:
        given = self.model_fields_set - {"agent", "mode"}
        needed, also_taken = _FIELDS[self.mode]
        if missing := needed - given:
            raise ValueError(f"mode {self.mode} needs {' and '.join(sorted(missing))}")
        if extra := given - needed - also_taken:
            raise ValueError(f"mode {self.mode} takes no {' or '.join(sorted(extra))}")
        return self


class DeliveryView(View):
    mode: str
    url: str | None = optional()
    auth_type: AuthType | None = optional()
    driver: Driver | None = optional()
    target: str | None = optional()
    machine: str | None = optional()


class DeliverySettings(View):
    delivery: DeliveryView
    wake_budget: int
    concurrency: int
    allow_from: list[str] | None = Field(description="Null if anyone may reach it.")


@operation(OWNER)
async def get_delivery(call: Call, args: OfAgent) -> DeliverySettings:
    """How an agent is woken. Secrets are never shown."""
    return DeliverySettings.model_validate(await agents.get(call, args.agent))


@operation(OWNER)
async def set_delivery(call: Call, args: SetDelivery) -> DeliverySettings:
    """Set how an agent is woken. Mail from before the change wakes nobody."""
    if args.url:
        delivery, auth = await Webhook(url=args.url, auth=args.auth).checked(call, args.mode)
    else:
        delivery, auth = Delivery.model_validate(args, from_attributes=True), None
    agent = await deliveries.set_delivery(call, args.agent, delivery, auth)
    return DeliverySettings.model_validate(agent)


@operation(OWNER)
async def send_test_wake(call: Call, args: OfAgentOnce) -> sending.Receipt:
    """Wake an agent with a probe, whatever its budget. message_status shows how far it got."""
    return await sending.send_probe(call, args.agent, args.idempotency_key)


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


_DELIVERY = "/api/v1/agents/{agent}/delivery"

ROUTES = [
    Route("GET", _DELIVERY, get_delivery),
    Route("PUT", _DELIVERY, set_delivery, aliases={"pane": "target"}),
    Route("POST", "/api/v1/agents/{agent}/test-wake", send_test_wake, 202),
    Route("POST", "/api/v1/watcher/poll", poll_wakes),
    Route("POST", "/api/v1/watcher/ack", ack_wakes),
    Route("POST", "/api/v1/watcher/report", report_panes),
    Route("POST", "/api/v1/presence", report_presence),
]
