"""What Claude Code and Codex are told about `bellpull hook`, and where they keep it."""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bellpull.cli.errors import CommandError
from bellpull.cli.mcp_settings import McpClient, folder_from
from bellpull.client._home import KeyFile, write_private
from bellpull.watcher.hook import PRESENCE_AT

# By its full path, since the agent's PATH may lack it. -P keeps the project's files off sys.path.
_COMMAND = (sys.executable, "-P", "-m", "bellpull.cli", "hook")
_MARK = "-m bellpull.cli hook"
_EVENT_LACKED_BY = {McpClient.CLAUDE: "Interrupt", McpClient.CODEX: "StopFailure"}
_TIMEOUT_SECONDS = 3


def hooks_for(client: McpClient, *args: str) -> dict[str, list[Any]]:
    hook = {
        "type": "command",
        "command": shlex.join([*_COMMAND, *args]),
        "timeout": _TIMEOUT_SECONDS,
    }
    events = [event for event in PRESENCE_AT if event != _EVENT_LACKED_BY[client]]
    return {event: [{"hooks": [hook]}] for event in events}


@dataclass(frozen=True)
class HooksFile:
    """A client's own file, as it would be with any earlier hooks of ours taken out."""

    client: McpClient
    path: Path
    others: dict[str, Any]

    @classmethod
    def read(cls, client: McpClient) -> "HooksFile":
        path = _path(client)
        try:
            document = json.loads((path.read_bytes().strip() if path.exists() else b"") or b"{}")
            events = document.get("hooks", {})
            hooks = {event: _without_ours(groups) for event, groups in events.items()}
        except (ValueError, AttributeError, TypeError) as error:
            raise CommandError(
                f"{path} was left as it is, because its hooks cannot be read: {error}."
            ) from None
        return cls(client, path, document | {"hooks": hooks})

    def write(self, key_file: KeyFile) -> None:
        hooks = dict(self.others["hooks"])
        for event, ours in hooks_for(self.client, "--key-file", str(key_file.path)).items():
            hooks[event] = hooks.get(event, []) + ours
        write_private(self.path, json.dumps(self.others | {"hooks": hooks}, indent=2) + "\n")


def _path(client: McpClient) -> Path:
    match client:
        case McpClient.CLAUDE:
            return folder_from("CLAUDE_CONFIG_DIR", "~/.claude") / "settings.json"
        case McpClient.CODEX:
            return folder_from("CODEX_HOME", "~/.codex") / "hooks.json"
    raise CommandError(f"--hooks is for claude and codex; {client} has no such hooks.")


def _without_ours(groups: list[Any]) -> list[Any]:
    kept = []
    for group in groups:
        hooks = [hook for hook in group.get("hooks", []) if _MARK not in hook.get("command", "")]
        if hooks:
            kept.append(group | {"hooks": hooks})
    return kept
