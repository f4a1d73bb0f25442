import time
from contextlib import suppress

from support.user import Refused


def eventually(condition, seconds=30):
    """Waits for a condition in another thread or process, and gives its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


def once_served(call):
    """Repeats a call for as long as it is refused."""

    def served():
        with suppress(Refused):
            return [call()]

    return eventually(served)[0]
