"""How one process of each coding agent is given an identity, with no shared file touched."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from bellpull.cli import output
from bellpull.cli.errors import CommandError
from bellpull.cli.hook_settings import hooks_for
from bellpull.cli.mcp_settings import SERVER_NAME, McpClient, settings_file
from bellpull.client._home import KeyFile, private_folder, write_private

_CODEX_KEY_VARIABLE = "BELLPULL_API_KEY"
_OPENCODE_SETTINGS_VARIABLE = "OPENCODE_CONFIG_CONTENT"


@dataclass(frozen=True)
class Additions:
    args: list[str]
    env: dict[str, str] = field(default_factory=dict, repr=False)


def _claude(key_file: KeyFile, mcp_url: str, own_args: Sequence[str]) -> Additions:
    path = private_folder("launched") / f"{key_file.name}-claude.json"
    path.unlink(missing_ok=True)
    replace(settings_file(McpClient.CLAUDE, key_file.name), path=path).write(mcp_url, key_file)
    if any(arg.partition("=")[0] == "--settings" for arg in own_args):
        output.complain("Your --settings takes the place of bellpull's, so its hooks are off.")
    hooks = json.dumps({"hooks": hooks_for(McpClient.CLAUDE)})
    # In this order, because --mcp-config would take a prompt that followed it for another file.
    return Additions(["--mcp-config", str(path), "--settings", hooks])


def _codex(key_file: KeyFile, mcp_url: str, own_args: Sequence[str]) -> Additions:
    extras = settings_file(McpClient.CODEX, key_file.name).extras
    # Codex prefers this variable to a header that `connect` left in its shared settings.
    server = {**extras, "url": mcp_url, "bearer_token_env_var": _CODEX_KEY_VARIABLE}
    overrides = {
        f"mcp_servers.{SERVER_NAME}": server,
        # Keeps the key out of the commands that the agent runs, and so out of their output.
        f"shell_environment_policy.set.{_CODEX_KEY_VARIABLE}": "",
        **{f"hooks.{event}": groups for event, groups in hooks_for(McpClient.CODEX).items()},
    }
    # The shared daemon would run every agent's tools and hooks in the environment of the first.
    args = [] if "--no-daemon" in own_args else ["--no-daemon"]
    for name, value in overrides.items():
        args += ["-c", f"{name}={_inline_toml(value)}"]
    return Additions(args, {_CODEX_KEY_VARIABLE: key_file.api_key})


def _inline_toml(value: object) -> str:
    return json.dumps(value, separators=(",", "="), ensure_ascii=False)


def _opencode(key_file: KeyFile, mcp_url: str, _: Sequence[str]) -> Additions:
    path = private_folder("launched") / f"{key_file.name}-opencode.key"
    write_private(path, key_file.api_key)
    server = {
        **settings_file(McpClient.OPENCODE, key_file.name).extras,
        "url": mcp_url,
        "enabled": True,
        "headers": {"Authorization": f"Bearer {{file:{path}}}"},
    }
    try:
        settings = json.loads(os.environ.get(_OPENCODE_SETTINGS_VARIABLE) or "{}")
        settings.setdefault("mcp", {})[SERVER_NAME] = server
    except (ValueError, AttributeError, TypeError):
        raise CommandError(f"{_OPENCODE_SETTINGS_VARIABLE} must be a JSON object.") from None
    return Additions([], {_OPENCODE_SETTINGS_VARIABLE: json.dumps(settings)})


ADDITIONS_FOR: dict[str, Callable[[KeyFile, str, Sequence[str]], Additions]] = {
    McpClient.CLAUDE: _claude,
    McpClient.CODEX: _codex,
    McpClient.OPENCODE: _opencode,
}
