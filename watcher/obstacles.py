"""The two ways in which a wake is not delivered."""

from enum import StrEnum


class Obstacle(StrEnum):
    BUSY = "busy"
    DIALOG = "dialog"
    DRAFT = "draft"
    COPY_MODE = "copy_mode"
    SHELL = "shell"
    AMBIGUOUS = "ambiguous"
    NOT_HERE = "not_here"
    UNAVAILABLE = "unavailable"


class Deferred(Exception):
    """Not now. The broker offers the wake again shortly, and counts no attempt."""

    def __init__(self, obstacle: Obstacle, detail: str = "") -> None:
        super().__init__(f"{obstacle}: {detail}" if detail else str(obstacle))
        self.obstacle = obstacle


class Failed(Exception):
    """An attempt went wrong. Senders see the text, so it never quotes a pane or a target."""
