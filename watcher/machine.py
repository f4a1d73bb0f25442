"""The id by which a wake finds the watcher that has its pane."""

import os
import secrets
import socket
from contextlib import suppress

from bellpull.client._home import private_folder


def machine_id() -> str:
    """Made once and kept, because host names are neither unique nor lasting."""
    if chosen := os.environ.get("BELLPULL_MACHINE", "").strip():
        return chosen
    # A link is made with its content in one step, so agents launched together agree on the id.
    link = private_folder("watchers") / "machine"
    with suppress(FileExistsError):
        link.symlink_to(f"{socket.gethostname().partition('.')[0]}-{secrets.token_hex(4)}")
    return str(link.readlink())
