"""The routes for a workspace's owner."""

from typing import Annotated

from pydantic import Field

from bellpull.api.faces.discovery import OfAgent
from bellpull.api.faces.joining import KeyedAgent, NewAgent
from bellpull.api.fields import Cursor, Duration, Line, PageSize, Roles, Token
from bellpull.api.inputs import Input, NoArguments
from bellpull.api.operation import OWNER, Call, operation
from bellpull.api.operations import directory
from bellpull.api.operations.directory import AgentView
from bellpull.api.operations.messages import ById, MessageView
from bellpull.api.outputs import Time, View, optional
from bellpull.api.route import Route
from bellpull.broker.identity import agents, join_codes
from bellpull.broker.mailbox import dead_letters
from bellpull.broker.messages import sending

_DAY = 86_400


class OfAgentOnce(OfAgent):
    idempotency_key: Token | None = None


class OneAgent(View):
    agent: AgentView


@operation(OWNER)
async def add_agent(call: Call, args: NewAgent) -> KeyedAgent:
    """Make an agent and its key."""
    return KeyedAgent.of(await agents.add(call, args.profile, args.idempotency_key), call)


class UpdateAgent(OfAgent):
    literal_fields = frozenset({"description", "project", "worktree"})

    description: Line | None = None
    roles: Roles | None = None
    project: Line | None = None
    worktree: Line | None = None
    concurrency: int | None = Field(None, ge=1, le=100)


@operation(OWNER)
async def update_agent(call: Call, args: UpdateAgent) -> OneAgent:
    """Change an agent's profile, or how many requests it may hold at once. "" clears a text."""
    changes = agents.ProfileChanges.model_validate(args, from_attributes=True)
    return OneAgent(agent=AgentView.model_validate(await agents.update(call, args.agent, changes)))


@operation(OWNER)
async def rotate_key(call: Call, args: OfAgentOnce) -> KeyedAgent:
    """Give an agent a new key. The old one stops working at once."""
    return KeyedAgent.of(await agents.rotate_key(call, args.agent, args.idempotency_key), call)


@operation(OWNER)
async def revoke_agent(call: Call, args: OfAgent) -> OneAgent:
    """Archive an agent: free its name, return its unread mail and fail what it owes."""
    return OneAgent(agent=AgentView.model_validate(await agents.revoke(call, args.agent)))


@operation(OWNER)
async def send_test_wake(call: Call, args: OfAgentOnce) -> sending.Receipt:
    """Send an agent a probe. message_status then shows how far it got."""
    return await sending.send_probe(call, args.agent, args.idempotency_key)


class NewJoinCode(Input):
    expires_in: Annotated[Duration, Field(le=7 * _DAY)] = _DAY
    idempotency_key: Token | None = None


class JoinCodeView(View):
    id: str
    created_at: Time
    expires_at: Time
    revoked_at: Time | None
    secret: str | None = optional()


class OneJoinCode(View):
    join_code: JoinCodeView


class JoinCodes(View):
    join_codes: list[JoinCodeView]


@operation(OWNER)
async def create_join_code(call: Call, args: NewJoinCode) -> OneJoinCode:
    """Make a code with which one agent can register. Its secret is shown only now."""
    code = await join_codes.create(call, args.expires_in, args.idempotency_key)
    return OneJoinCode.model_validate({"join_code": code})


@operation(OWNER)
async def list_join_codes(call: Call, _: NoArguments) -> JoinCodes:
    """The join codes that can still be used."""
    return JoinCodes.model_validate({"join_codes": await join_codes.list_pending(call)})


@operation(OWNER)
async def revoke_join_code(call: Call, args: ById) -> OneJoinCode:
    """Withdraw a join code."""
    return OneJoinCode.model_validate({"join_code": await join_codes.revoke(call, args.id)})


class ListDeadLetters(Input):
    offset: Cursor = 0
    limit: PageSize = 50


class DeadLetters(View):
    messages: list[MessageView]
    has_more: bool


class Handled(View):
    ok: bool = True
    id: str


@operation(OWNER)
async def list_dead_letters(call: Call, args: ListDeadLetters) -> DeadLetters:
    """Messages whose lease lapsed too often, oldest first."""
    return DeadLetters.model_validate(await dead_letters.list_oldest(call, args.offset, args.limit))


@operation(OWNER)
async def redrive_dead_letter(call: Call, args: ById) -> Handled:
    """Offer a dead letter to its recipient again."""
    return Handled.model_validate(await dead_letters.redrive(call, args.id))


@operation(OWNER)
async def purge_dead_letter(call: Call, args: ById) -> Handled:
    """Remove a dead letter for good."""
    return Handled.model_validate(await dead_letters.purge(call, args.id))


ROUTES = [
    Route("POST", "/api/v1/agents", add_agent, 201),
    Route("GET", "/api/v1/agents", directory.list_agents),
    Route("PATCH", "/api/v1/agents/{agent}", update_agent),
    Route("POST", "/api/v1/agents/{agent}/keys", rotate_key, 201),
    Route("POST", "/api/v1/agents/{agent}/revoke", revoke_agent),
    Route("POST", "/api/v1/agents/{agent}/test-wake", send_test_wake, 202),
    Route("POST", "/api/v1/join-codes", create_join_code, 201),
    Route("GET", "/api/v1/join-codes", list_join_codes),
    Route("POST", "/api/v1/join-codes/{id}/revoke", revoke_join_code),
    Route("GET", "/api/v1/dead-letters", list_dead_letters),
    Route("POST", "/api/v1/dead-letters/{id}/redrive", redrive_dead_letter),
    Route("DELETE", "/api/v1/dead-letters/{id}", purge_dead_letter),
]
