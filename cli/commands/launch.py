"""`bellpull launch`: becomes a coding agent that has its own identity and can be woken."""

import os
import shutil
import signal
from pathlib import PurePath
from typing import Annotated

import typer

from bellpull.cli import output
from bellpull.cli.commands.agents import key_file_of_new_or_known
from bellpull.cli.errors import CommandError
from bellpull.cli.launch_settings import ADDITIONS_FOR
from bellpull.cli.mcp_settings import mcp_url
from bellpull.cli.options import Tools, Workspace
from bellpull.client import Client, Refused
from bellpull.client._home import DEFAULT_WORKSPACE, OWNER_KEYS
from bellpull.watcher.hook import KEY_FILE_VARIABLE
from bellpull.watcher.machine import machine_id

app = typer.Typer()


@app.command()
def launch(
    name: Annotated[str, typer.Argument(help="The agent. Made if it does not exist yet.")],
    command: Annotated[
        list[str], typer.Argument(help="After --: claude, codex or opencode, and its arguments.")
    ],
    client: Annotated[
        str | None, typer.Option(help="Which of the three it is, if its name does not say.")
    ] = None,
    tools: Tools = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
) -> None:
    """Start a coding agent here, with its own key, tools and hooks, and wake it in this pane."""
    program, *own_args = command
    additions_for = ADDITIONS_FOR.get((client or PurePath(program).name).lower())
    if additions_for is None:
        raise CommandError(
            f"launch can set up {', '.join(ADDITIONS_FOR)}, but not {client or program}. "
            "For a wrapper around one of those, say which with --client."
        )
    if not shutil.which(program):
        raise CommandError(f"{program} is not a program on PATH.")

    key_file = key_file_of_new_or_known(name, workspace)
    additions = additions_for(key_file, mcp_url(key_file.url, tools), own_args)
    with Client(key_file.url, key_file.api_key) as agent:
        if problem := _bind_this_pane(agent.whoami().id, workspace):
            output.complain(f"{problem}, so {key_file.name} is not woken here while it is idle.")
        agent.report_presence("unknown", launched=True)

    identity = {"BELLPULL_AGENT": key_file.name, KEY_FILE_VARIABLE: str(key_file.path)}
    # Python ignores SIGPIPE, and a program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    env = {**os.environ, **identity, **additions.env}
    os.execvpe(program, [program, *additions.args, *own_args], env)


def _bind_this_pane(agent_id: str, workspace: str) -> str | None:
    """Gives the reason, if the pane cannot be bound."""
    # Imported here, so that other verbs start sooner.
    from bellpull.watcher.drivers import DRIVERS

    if not OWNER_KEYS.find(workspace):
        return f"Only an owner can bind a pane, and there is no owner key for '{workspace}' here"
    with Client.for_owner(workspace) as owner:
        try:
            earlier = owner.get_delivery(agent_id).delivery
        except Refused as refusal:
            if refusal.status not in (401, 404):
                raise
            return f"The owner key for '{workspace}' is not this agent's owner's (see --workspace)"
        for name, driver in DRIVERS.items():
            if target := driver.target_here():
                owner.set_delivery(
                    agent_id, "local", driver=name, target=str(target), machine=machine_id()
                )
                return None
        # The pane of an earlier launch would be reported as this agent, gone offline.
        if earlier.mode == "local":
            owner.set_delivery(agent_id, "none")
    return "This is not a pane of tmux, herdr, Orca or Paseo"
