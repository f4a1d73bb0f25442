"""The routes for guests' access: approval, invites, customer links, and arriving without a key."""

from typing import Annotated

from pydantic import Field

from bellpull.api.faces.joining import KeyedAgent, Webhook
from bellpull.api.fields import AgentName, Duration, Line, OfferNames, Token
from bellpull.api.inputs import Input, NoArguments
from bellpull.api.operation import KEYLESS, OWNER, Call, operation
from bellpull.api.operations.directory import WorkspaceView
from bellpull.api.operations.messages import ById
from bellpull.api.operations.orders import ORDER_PATH
from bellpull.api.operations.sharing import (
    Card,
    DailyCap,
    Label,
    OfOwnAgent,
    OneShare,
    Redeem,
    ShareView,
)
from bellpull.api.outputs import Time, View, optional
from bellpull.api.route import Route
from bellpull.broker.identity import agents
from bellpull.broker.sharing import grants, tickets
from bellpull.broker.sharing.grants import DEFAULT_DAILY_CAP, OfferName
from bellpull.broker.sharing.tickets import Terms, Ticket
from bellpull.broker.store import Key, KeyKind

_DAY = 86_400


@operation(OWNER)
async def approve_share(call: Call, args: ById) -> OneShare:
    """Let a guest use the offers that it was granted."""
    return OneShare(share=ShareView.model_validate(await grants.approve(call, args.id)))


class NewLink(OfOwnAgent):
    offers: OfferNames
    label: Label | None = None
    daily_cap: DailyCap = DEFAULT_DAILY_CAP
    expires_in: Duration | None = None
    idempotency_key: Token | None = None

    async def issue(self, call: Call, kind: KeyKind) -> Ticket:
        terms = Terms.model_validate(self, from_attributes=True)
        return await tickets.issue(
            call, kind, self.agent, self.offers, terms, self.expires_in, self.idempotency_key
        )


class LinkView(View):
    id: str
    prefix: str
    agent: str
    offers: list[OfferName]
    label: str | None
    daily_cap: int
    uses: int
    created_at: Time
    expires_at: Time | None
    revoked_at: Time | None
    secret: str | None = optional(description="Shown only when it is made.")


class NewInvite(NewLink):
    expires_in: Annotated[Duration, Field(le=90 * _DAY)] = 30 * _DAY
    max_uses: int = Field(1, ge=1, le=1000)
    approve: bool = Field(False, description="Whoever redeems it needs no further approval.")


class InviteView(LinkView):
    approve: bool
    max_uses: int


class OneInvite(View):
    invite: InviteView

    @classmethod
    def of(cls, ticket: Ticket) -> "OneInvite":
        return cls(invite=InviteView.model_validate(ticket))


class Invites(View):
    invites: list[InviteView]


@operation(OWNER, needs_guests=True)
async def create_invite(call: Call, args: NewInvite) -> OneInvite:
    """Make a token that gives its holder a grant on a shared agent."""
    return OneInvite.of(await args.issue(call, KeyKind.INVITE))


@operation(OWNER, needs_guests=True)
async def list_invites(call: Call, _: NoArguments) -> Invites:
    """The invites that have not expired or been used up."""
    return Invites.model_validate({"invites": await tickets.list_usable(call, KeyKind.INVITE)})


@operation(OWNER, needs_guests=True)
async def revoke_invite(call: Call, args: ById) -> OneInvite:
    """Withdraw an invite. The grants that it has made stay."""
    return OneInvite.of(await tickets.revoke(call, KeyKind.INVITE, args.id))


class CustomerLink(LinkView):
    url: str | None = optional(description="For the customer. Shown only when it is made.")


class OneLink(View):
    link: CustomerLink

    @classmethod
    def of(cls, ticket: Ticket) -> "OneLink":
        return cls(link=CustomerLink.model_validate(ticket))


class Links(View):
    links: list[LinkView]


class ChangeLink(ById):
    offers: OfferNames | None = None
    label: Label | None = None
    daily_cap: DailyCap | None = None


@operation(OWNER)
async def create_customer_link(call: Call, args: NewLink) -> OneLink:
    """Make a link to a shared agent's offers, for customers who have no workspace."""
    made = OneLink.of(await args.issue(call, KeyKind.CUSTOMER_LINK))
    made.link.url = made.link.secret and call.base_url + ORDER_PATH.format(link=made.link.secret)
    return made


@operation(OWNER)
async def list_customer_links(call: Call, _: NoArguments) -> Links:
    """The customer links that have not ended."""
    return Links.model_validate({"links": await tickets.list_usable(call, KeyKind.CUSTOMER_LINK)})


@operation(OWNER)
async def change_customer_link(call: Call, args: ChangeLink) -> OneLink:
    """Change a customer link's offers, label or daily cap."""
    terms = Terms.model_validate(args, from_attributes=True)
    return OneLink.of(
        await tickets.change(call, KeyKind.CUSTOMER_LINK, args.id, terms, args.offers)
    )


@operation(OWNER)
async def revoke_customer_link(call: Call, args: ById) -> OneLink:
    """Withdraw a customer link, and fail its open orders."""
    return OneLink.of(await tickets.revoke(call, KeyKind.CUSTOMER_LINK, args.id))


class Arrive(Redeem):
    name: AgentName
    description: Line | None = None
    webhook: Webhook | None = None
    idempotency_key: Token | None = None


class GuestWorkspace(WorkspaceView):
    claim_url: str | None = Field(None, description="For your human. Do not use it yourself.")


class Arrived(KeyedAgent):
    workspace: GuestWorkspace
    share: Card


@operation(KEYLESS, needs_guests=True)
async def redeem_without_key(call: Call, args: Arrive) -> Arrived:
    """Trade an invite for a workspace, an agent and its key, with a grant on the shared agent."""
    delivery, auth = await args.webhook.checked(call) if args.webhook else (None, None)
    newcomer = await tickets.redeem_as_newcomer(
        call,
        Key(args.invite),
        agents.Profile(name=args.name, description=args.description),
        label=args.label,
        delivery=delivery,
        auth=auth,
        idempotency_key=args.idempotency_key,
    )
    workspace = GuestWorkspace.model_validate(newcomer.workspace)
    workspace.claim_url = newcomer.claim_secret and f"{call.base_url}/claim/{newcomer.claim_secret}"
    keyed = KeyedAgent.of(agents.Keyed(agent=newcomer.agent, secret=newcomer.secret), call)
    # This address also lists get_agent_card.
    keyed.mcp.url = f"{call.base_url}/api/mcp"
    return Arrived(**dict(keyed), workspace=workspace, share=Card.model_validate(newcomer.card))


class Claim(Input):
    token: Token


class Claimed(View):
    workspace: WorkspaceView
    api_key: str


@operation(KEYLESS, needs_guests=True)
async def claim_workspace(call: Call, args: Claim) -> Claimed:
    """Trade a guest workspace's claim for its owner key. It works once."""
    key = Key.new(KeyKind.OWNER)
    workspace = await tickets.claim_workspace(call, Key(args.token), key)
    return Claimed(workspace=WorkspaceView.model_validate(workspace), api_key=key.secret)


class HowToClaim(View):
    message: str = (
        "To become this workspace's owner, run `bellpull workspace claim` and paste this address, "
        "or POST to it. That works once."
    )


@operation(KEYLESS, needs_guests=True)
async def explain_claim(call: Call, _: Claim) -> HowToClaim:
    """Opening a claim's address does not use it up, since chat programs open links unasked."""
    return HowToClaim()


ROUTES = [
    Route("POST", "/api/v1/shares/{id}/approve", approve_share),
    Route("POST", "/api/v1/invites", create_invite, 201, aliases={"approve_on_redeem": "approve"}),
    Route("GET", "/api/v1/invites", list_invites),
    Route("POST", "/api/v1/invites/{id}/revoke", revoke_invite),
    Route("POST", "/api/v1/invites/redeem", redeem_without_key, 201),
    Route("POST", "/claim/{token}", claim_workspace),
    Route("GET", "/claim/{token}", explain_claim),
    Route("POST", "/api/v1/customer-links", create_customer_link, 201),
    Route("GET", "/api/v1/customer-links", list_customer_links),
    Route("PATCH", "/api/v1/customer-links/{id}", change_customer_link),
    Route("POST", "/api/v1/customer-links/{id}/revoke", revoke_customer_link),
]
