from uuid import uuid4

QUOTE = {"type": "object", "required": ["price"], "properties": {"price": {"type": "number"}}}
FORM = {
    "type": "object",
    "title": "Frame quote",
    "required": ["width_cm"],
    "properties": {
        "width_cm": {"type": "integer", "minimum": 10},
        "frame": {"type": "string", "enum": ["oak", "ash"]},
        "extras": {"type": "array", "items": {"type": "string", "enum": ["glass", "hook"]}},
    },
}


class Shop:
    """A workspace whose agent `quotes` is shared, with a free-text offer and a form."""

    def __init__(self, broker, **workspace):
        self.broker, self.handle = broker, f"shop-{uuid4().hex[:6]}"
        self.owner = broker.workspace(self.handle, **workspace)
        self.agent = broker.agent("quotes", self.owner)
        self.address = f"@{self.handle}/quotes"
        self.agent.set_workspace_handle(handle=self.handle)
        self.offer("draft")
        self.offer("quote", input_schema=FORM)
        self.agent.set_agent_sharing(agent="quotes", shared=True)

    def offer(self, name, **fields):
        fields = {"description": f"A {name}.", "result_schema": QUOTE} | fields
        return self.agent.upsert_offer(agent="quotes", name=name, **fields)

    def stranger(self, **workspace):
        handle = f"guest-{uuid4().hex[:6]}"
        agent = self.broker.agent("buyer", self.broker.workspace(handle, **workspace))
        agent.set_workspace_handle(handle=handle)
        agent.handle = handle
        return agent

    def grant(self, guest, offers=("draft", "quote"), **terms):
        granted = self.agent.invite_guest(
            agent="quotes", guest_handle=guest.handle, offers=offers, **terms
        )
        return granted["share"]

    def guest(self, offers=("draft", "quote"), plan="unlimited", **terms):
        guest = self.stranger(plan=plan)
        guest.share = self.grant(guest, offers, **terms)["id"]
        self.owner.post(f"/api/v1/shares/{guest.share}/approve")
        return guest

    def order(self, guest, **fields):
        task = {
            "to": self.address,
            "offer": "draft",
            "title": "Stranger's title",
            "description": "x",
        }
        return guest.create_task(**task | fields)["task"]

    def invite(self, **terms):
        return self.owner.post("/api/v1/invites", agent="quotes", offers=["draft"], **terms)[
            "invite"
        ]


def statuses(racing):
    """The sorted HTTP statuses of calls that run in the background; 200 for any success."""
    return sorted(getattr(call.exception(), "status", 200) for call in racing)
