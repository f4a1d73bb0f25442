"""The routes for a workspace's owner."""

from typing import Annotated

from pydantic import Field

from bellpull.api.faces.discovery import OfAgent
from bellpull.api.faces.joining import KeyedAgent, NewAgent
from bellpull.api.fields import Address, Cursor, Line, Listed, PageSize, Roles, Token
from bellpull.api.inputs import Input
from bellpull.api.operation import OWNER, Call, operation
from bellpull.api.operations import directory, sessions
from bellpull.api.operations.directory import AgentView
from bellpull.api.operations.messages import ById, MessageView
from bellpull.api.outputs import View
from bellpull.api.route import Route
from bellpull.broker.identity import agents
from bellpull.broker.mailbox import dead_letters


class OfAgentOnce(OfAgent):
    idempotency_key: Token | None = None


class OneAgent(View):
    agent: AgentView


@operation(OWNER)
async def add_agent(call: Call, args: NewAgent) -> KeyedAgent:
    """Make an agent and its key."""
    return await args.add(call)


class UpdateAgent(OfAgent):
    literal_fields = frozenset({"description", "project", "worktree"})

    description: Line | None = None
    roles: Roles | None = None
    project: Line | None = None
    worktree: Line | None = None
    concurrency: int | None = Field(None, ge=1, le=100)
    wake_budget: int | None = Field(None, ge=1, le=1_000_000, description="Wakes an hour.")
    allow_from: Annotated[list[Address], Field(max_length=500), Listed] | None = Field(
        None, description="The only agents that may reach it, or * for all."
    )


@operation(OWNER)
async def update_agent(call: Call, args: UpdateAgent) -> OneAgent:
    """Change an agent's profile and limits. An empty text clears its field."""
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
    Route("POST", "/api/v1/sign-in-links", sessions.create_sign_in_link, 201),
    Route("GET", "/api/v1/dead-letters", list_dead_letters),
    Route("POST", "/api/v1/dead-letters/{id}/redrive", redrive_dead_letter),
    Route("DELETE", "/api/v1/dead-letters/{id}", purge_dead_letter),
]
