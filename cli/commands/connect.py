"""`bellpull connect`: gives an MCP client one agent's identity."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bellpull.cli import output
from bellpull.cli.commands.agents import key_file_of_new_or_known
from bellpull.cli.errors import CommandError
from bellpull.cli.hook_settings import HooksFile
from bellpull.cli.mcp_settings import McpClient, SettingsFile, mcp_url, settings_file
from bellpull.cli.options import Json, NewOrKnownAgent, Tools, Workspace
from bellpull.cli.skill_settings import install_guide
from bellpull.client import KeyFileError
from bellpull.client._home import AGENT_KEYS, DEFAULT_WORKSPACE, KeyFile

app = typer.Typer()

_NEXT_STEPS = {
    McpClient.GROK: "Add a remote HTTPS connector in Grok with its url and Authorization header. "
    "Grok calls from the internet, so that url must be public (see --url).",
    McpClient.GENERIC: "Copy its entry into your client's MCP settings. "
    "The broker serves a guide for agents at /skill.md.",
}


@app.command()
def connect(
    client: Annotated[McpClient, typer.Argument(case_sensitive=False)],
    agent: NewOrKnownAgent,
    file: Annotated[Path | None, typer.Option(help="Write here, not in the usual place.")] = None,
    url: Annotated[str | None, typer.Option(help="The broker as that client reaches it.")] = None,
    tools: Tools = None,
    hooks: Annotated[
        bool, typer.Option("--hooks", help="Also add `bellpull hook`, for claude and codex.")
    ] = False,
    guide: Annotated[bool, typer.Option(help="Install the guide for agents, as a skill.")] = True,
    force: Annotated[bool, typer.Option("--force", help="Replace another agent's entry.")] = False,
    workspace: Workspace = DEFAULT_WORKSPACE,
    as_json: Json = False,
) -> None:
    """Write an MCP client's settings so that it acts as one agent. The key is never shown."""
    settings = settings_file(client, agent.strip().lower())
    if file:
        settings = replace(settings, path=file.expanduser())
    holder = settings.holder()
    if holder is not None and not force:
        _check_holder(settings, holder, agent)
    hooks_file = HooksFile.read(client) if hooks else None
    key_file = key_file_of_new_or_known(agent, workspace)
    endpoint = mcp_url(url or key_file.url, tools)
    settings.write(endpoint, key_file)
    result = {"agent": key_file.name, "file": str(settings.path), "mcp_url": endpoint}
    done = f"{settings.path} now connects as {key_file.name}."
    if hooks_file:
        hooks_file.write(key_file)
        result["hooks_file"] = str(hooks_file.path)
        done += f" Its hooks are in {hooks_file.path}."
    if guide and (guide_file := install_guide(client)):
        result["guide_file"] = str(guide_file)
        done += f" Its guide is {guide_file}."
    next_step = _NEXT_STEPS.get(client, f"Restart {client}, and ask it to call whoami.")
    output.show(result, f"{done} {next_step}", as_json)


def _check_holder(settings: SettingsFile, key: str, agent: str) -> None:
    whose = "a key that no key file here holds (another agent's, or a replaced one)"
    for path in AGENT_KEYS.paths():
        with suppress(KeyFileError):
            if KeyFile.read(path).api_key == key:
                if path == AGENT_KEYS.find(agent):
                    return
                whose = f"the key of {path.stem}"
    raise CommandError(
        f"{settings.path} already connects with {whose}, and was left as it is. "
        "Use --force to replace it, or --file to keep both."
    )
