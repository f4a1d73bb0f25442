"""Where each coding agent looks for skills, and so for the guide."""

from pathlib import Path

from bellpull.cli.mcp_settings import SERVER_NAME, McpClient, folder_from
from bellpull.client._home import write_private


def install_guide(client: McpClient) -> Path | None:
    """Gives the file that it wrote, or None for a client that reads no skills from this machine."""
    # Imported here, so that other verbs start sooner.
    from bellpull.api import guide

    match client:
        case McpClient.CLAUDE:
            folder = folder_from("CLAUDE_CONFIG_DIR", "~/.claude")
        case McpClient.CODEX:
            folder = Path.home() / ".agents"
        case McpClient.OPENCODE:
            folder = folder_from("XDG_CONFIG_HOME", "~/.config") / "opencode"
        case McpClient.GROK | McpClient.GENERIC:
            return None
    path = folder / "skills" / SERVER_NAME / "SKILL.md"
    write_private(path, guide.TEXT)
    return path
