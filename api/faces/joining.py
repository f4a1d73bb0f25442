"""Joining a workspace with a join code, and checking a key."""

from bellpull.api.fields import AgentName, Line, Roles, Token
from bellpull.api.inputs import Input, NoArguments
from bellpull.api.operation import MEMBER, Call, operation
from bellpull.api.operations.directory import AgentView
from bellpull.api.outputs import Result, View
from bellpull.api.route import Route
from bellpull.broker.identity import agents
from bellpull.broker.store import KeyKind


class NewAgent(Input):
    name: AgentName | None = None
    description: Line | None = None
    roles: Roles = []
    project: Line | None = None
    worktree: Line | None = None
    idempotency_key: Token | None = None

    @property
    def profile(self) -> agents.Profile:
        return agents.Profile.model_validate(self, from_attributes=True)


class McpSettings(View):
    url: str
    transport: str = "http"
    header: str = "Bearer <api_key>"


class KeyedAgent(View):
    agent: AgentView
    # Shown once, so null on an idempotent repeat.
    api_key: str | None
    mcp: McpSettings

    @classmethod
    def of(cls, keyed: agents.Keyed, call: Call) -> "KeyedAgent":
        return cls(
            agent=AgentView.model_validate(keyed.agent),
            api_key=keyed.secret,
            mcp=McpSettings(url=f"{call.base_url}/mcp"),
        )


class Register(NewAgent):
    name: AgentName


class Registered(KeyedAgent):
    next_steps: tuple[str, ...] = (
        "Save api_key in a private file. It is shown only this once.",
        "Connect your MCP client to mcp.url, with the key in its Authorization header.",
        "Call whoami, then list_agents.",
    )


@operation({KeyKind.JOIN_CODE})
async def register(call: Call, args: Register) -> Registered:
    """Trade a join code for an agent and its key. A refusal leaves the code unused."""
    keyed = await agents.add(call, args.profile, args.idempotency_key)
    return Registered(**dict(KeyedAgent.of(keyed, call)))


class WorkspaceView(View):
    id: str
    name: str


class Me(Result):
    workspace: WorkspaceView
    agent: AgentView | None


@operation(MEMBER)
async def me(call: Call, _: NoArguments) -> Me:
    """Whose key this is. `agent` is null for an owner."""
    return Me.model_validate(await agents.authenticate(call))


ROUTES = [
    Route("POST", "/api/v1/agents/register", register, 201),
    Route("GET", "/api/v1/auth/me", me),
]
