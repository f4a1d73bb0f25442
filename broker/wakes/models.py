"""How an agent is woken, and what it is woken with."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field

from bellpull.broker.model import Millis, Model

Presence = Literal["idle", "busy", "blocked", "offline", "unknown"]
Driver = Literal["tmux", "herdr", "orca", "paseo"]
AuthType = Literal["none", "bearer", "headers", "hmac"]
Reason = Literal[
    "message", "task", "result", "question", "failure", "checkin", "lapsed", "launch", "test"
]
Deferral = Literal[
    "busy", "dialog", "draft", "copy_mode", "shell", "ambiguous", "not_here", "unavailable"
]

# The same for every sender, so that a wake can carry no instruction of theirs.
_NOTICE = "You have new mail on bellpull. Call read_news to see it."
_OTHER_NOTICES = {
    "lapsed": "Your lease on bellpull mail has lapsed. Call mailbox_claim to take it again.",
    "launch": "You have unfinished work on bellpull. Call whoami to see it.",
}


class Delivery(Model):
    mode: Literal["none", "webhook", "local"] = "none"
    url: str | None = Field(None, repr=False)
    auth_type: AuthType | None = None
    # The URL was set by the owner of a workspace that allows private ones.
    may_be_private: bool = False
    driver: Driver | None = None
    target: str | None = None
    machine: str | None = None

    @property
    def host(self) -> str | None:
        return urlsplit(self.url).hostname if self.url else None


class Auth(Model):
    type: AuthType = "none"
    token: str | None = Field(None, repr=False)
    headers: dict[str, str] | None = Field(None, repr=False)
    secret: str | None = Field(None, repr=False)


class Wake(Model):
    id: str
    agent_id: str
    agent_name: str
    reason: Reason
    task_id: str | None = None
    created_at: Millis
    delivery: Delivery
    auth_json: str | None = Field(None, repr=False)

    @property
    def notice(self) -> str:
        return _OTHER_NOTICES.get(self.reason, _NOTICE)

    @property
    def auth(self) -> Auth:
        return Auth.model_validate_json(self.auth_json or "{}")
