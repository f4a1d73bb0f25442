"""The Python client. The names exported here are bellpull's whole public Python surface."""

from bellpull.client._clients import AsyncClient, Client
from bellpull.client._errors import (
    BellpullError,
    KeyFileError,
    OutcomeUnknown,
    Refused,
    Unavailable,
)
from bellpull.client._models import (
    Acked,
    Agent,
    Claim,
    Message,
    MessageStatus,
    News,
    NewsItem,
    Outcome,
    Sent,
    WhoAmI,
)
from bellpull.client._task_models import Checkin, Task

__all__ = [
    "Acked",
    "Agent",
    "AsyncClient",
    "BellpullError",
    "Checkin",
    "Claim",
    "Client",
    "KeyFileError",
    "Message",
    "MessageStatus",
    "News",
    "NewsItem",
    "Outcome",
    "OutcomeUnknown",
    "Refused",
    "Sent",
    "Task",
    "Unavailable",
    "WhoAmI",
]
