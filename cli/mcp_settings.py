"""Where each MCP client keeps its settings, and what bellpull's entry in them looks like."""

import json
import os
from collections.abc import MutableMapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from bellpull.cli.errors import CommandError
from bellpull.client._home import KeyFile, private_folder, write_private

SERVER_NAME = "bellpull"
# Above the longest wait of a tool, which is 50 s.
_TIMEOUT_SECONDS = 90


class McpClient(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    OPENCODE = "opencode"
    GROK = "grok"
    GENERIC = "generic"


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    section: str
    headers_field: str
    extras: dict[str, object]

    def holder(self) -> str | None:
        """The key that bellpull's entry holds: '' if it cannot be told, None without an entry."""
        entry = self._servers(self._load()).get(SERVER_NAME)
        if entry is None:
            return None
        try:
            return str(entry[self.headers_field]["Authorization"]).removeprefix("Bearer ").strip()
        except (KeyError, TypeError):
            return ""

    def write(self, url: str, key_file: KeyFile) -> None:
        document = self._load()
        headers = {"Authorization": f"Bearer {key_file.api_key}"}
        self._servers(document)[SERVER_NAME] = {
            **self.extras,
            "url": url,
            self.headers_field: headers,
        }
        if self.path.suffix == ".toml":
            write_private(self.path, document.as_string())
        else:
            write_private(self.path, json.dumps(document, indent=2) + "\n")

    def _load(self) -> Any:
        raw = self.path.read_bytes() if self.path.exists() else b""
        try:
            if self.path.suffix == ".toml":
                # Imported here, so that other verbs start sooner. It keeps comments and order.
                import tomlkit

                return tomlkit.parse(raw.decode("utf-8-sig"))
            return json.loads(raw.strip() or b"{}")
        except ValueError as error:
            raise CommandError(
                f"{self.path} was left as it is, because it cannot be parsed: {error}. "
                "Mend it (JSON cannot hold comments), or choose another with --file."
            ) from None

    def _servers(self, document: object) -> MutableMapping[str, Any]:
        if isinstance(document, MutableMapping):
            if self.section not in document:
                document[self.section] = {}
            if isinstance(servers := document[self.section], MutableMapping):
                return servers
        raise CommandError(f"{self.path} was left as it is: '{self.section}' cannot go into it.")


def mcp_url(broker_url: str, tools: str | None) -> str:
    url = broker_url.strip().rstrip("/").removesuffix("/mcp") + "/mcp"
    return f"{url}?tools={','.join(tools.replace(',', ' ').split())}" if tools else url


def folder_from(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def settings_file(client: McpClient, agent: str) -> SettingsFile:
    """The user's own settings and never a project's, so that the key stays out of repositories."""
    match client:
        case McpClient.CLAUDE:
            path = folder_from("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
            return SettingsFile(path, "mcpServers", "headers", {"type": "http"})
        case McpClient.CODEX:
            path = folder_from("CODEX_HOME", "~/.codex") / "config.toml"
            # Without this, Codex stops for a person's approval at every call.
            extras = {
                "default_tools_approval_mode": "approve",
                "tool_timeout_sec": _TIMEOUT_SECONDS,
            }
            return SettingsFile(path, "mcp_servers", "http_headers", extras)
        case McpClient.OPENCODE:
            path = folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode" / "opencode.json"
            extras = {"type": "remote", "oauth": False, "timeout": _TIMEOUT_SECONDS * 1000}
            return SettingsFile(path, "mcp", "headers", extras)
        case McpClient.GROK | McpClient.GENERIC:
            path = private_folder("connectors") / f"{agent}-{client}.json"
            return SettingsFile(path, "mcpServers", "headers", {})
