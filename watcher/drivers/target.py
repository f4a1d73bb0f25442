"""A delivery's target: a pane as a person names it, or with what `launch` knows about it."""

import re
from dataclasses import asdict, dataclass

_FORM = re.compile(
    r"(?P<pane>\S+)(?: agent=(?P<agent>\d+))?"
    r"(?: server=(?P<server>\S+))?(?: socket=(?P<socket>/.*))?"
)


@dataclass(frozen=True)
class Target:
    pane: str
    agent: str | None = None
    """The agent's process id, so that a later tenant of the pane does not get its wakes."""
    server: str | None = None
    """One run of the server, for programs whose pane ids start again."""
    socket: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Target | None":
        match = _FORM.fullmatch(text.strip())
        return cls(**match.groupdict()) if match else None

    def __str__(self) -> str:
        details = asdict(self)
        pane = details.pop("pane")
        return " ".join([pane, *(f"{name}={value}" for name, value in details.items() if value)])
