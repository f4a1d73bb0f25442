import json
import stat
import subprocess
import tomllib

import pytest

from bellpull.api import guide
from bellpull.client import Client

PLACES = {
    "claude": (".claude.json", "mcpServers", "headers"),
    "codex": (".codex/config.toml", "mcp_servers", "http_headers"),
    "opencode": (".config/opencode/opencode.json", "mcp", "headers"),
    "grok": (".bellpull/connectors/alice-grok.json", "mcpServers", "headers"),
    "generic": (".bellpull/connectors/alice-generic.json", "mcpServers", "headers"),
}


@pytest.fixture(autouse=True)
def key_files(broker, alice, bob):
    broker.save_keys(alice, bob)


@pytest.mark.parametrize("client", PLACES)
def test_each_client_gets_private_settings_and_the_key_is_not_shown(
    commands, tmp_path, alice, client
):
    name, section, headers = PLACES[client]
    done = commands.run("connect", client, "--as", "alice")
    assert alice.key not in done.stdout + done.stderr
    path = tmp_path / name
    entry = (tomllib if client == "codex" else json).loads(path.read_text())[section]["bellpull"]
    assert (entry["url"], entry[headers]) == (
        f"{alice.url}/mcp",
        {"Authorization": f"Bearer {alice.key}"},
    )
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_another_agents_entry_is_replaced_only_by_force(commands, tmp_path, bob):
    path = tmp_path / ".claude.json"
    commands.json("connect", "claude", "--as", "alice")
    commands.json("connect", "Claude", "--as", "ALICE", "--tools", "core, mailbox")
    before = path.read_text()
    assert "/mcp?tools=core,mailbox" in before
    assert "the key of alice" in commands.error("connect", "claude", "--as", "bob")
    assert path.read_text() == before
    commands.json("connect", "claude", "--as", "bob", "--force")
    assert bob.key in path.read_text()


def test_the_rest_of_a_settings_file_and_a_link_to_it_are_kept(commands, tmp_path):
    mine = '# my notes\nmodel = "big"\n\n[mcp_servers.other]\ncommand = "x" # why\n'
    (tmp_path / "dotfiles.toml").write_text(mine)
    (tmp_path / "config.toml").symlink_to(tmp_path / "dotfiles.toml")
    commands.json("connect", "codex", "--as", "alice", env={"CODEX_HOME": str(tmp_path)})
    written = (tmp_path / "dotfiles.toml").read_text()
    assert written.startswith(mine)
    assert set(tomllib.loads(written)["mcp_servers"]) == {"other", "bellpull"}


@pytest.mark.parametrize("content", ["{ // a comment\n}", "[]", '{"mcpServers": 3}'])
def test_settings_that_cannot_be_understood_are_left_alone(commands, tmp_path, content):
    (tmp_path / ".claude.json").write_text(content)
    assert "left as it is" in commands.error("connect", "claude", "--as", "alice")
    assert (tmp_path / ".claude.json").read_text() == content


def test_an_unknown_agent_is_made(commands):
    commands.json("connect", "generic", "--as", "newcomer")
    assert Client.for_agent("newcomer").whoami().name == "newcomer"


@pytest.mark.parametrize(
    ("client", "name"), [("claude", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_hooks_join_the_users_own_and_replace_earlier_ones(commands, tmp_path, bob, client, name):
    path, mine = tmp_path / name, {"hooks": [{"type": "command", "command": "say done"}]}
    path.parent.mkdir()
    path.write_text(json.dumps({"model": "big", "hooks": {"Stop": [mine]}}))
    commands.json("connect", client, "--as", "alice", "--hooks")
    commands.json("connect", client, "--as", "bob", "--hooks", "--force")
    written = json.loads(path.read_text())
    kept, ours = written["hooks"]["Stop"]
    assert (written["model"], kept) == ("big", mine)
    event = b'{"hook_event_name": "Stop"}'
    subprocess.run(ours["hooks"][0]["command"], shell=True, input=event, check=True)
    assert bob.whoami()["presence"] == "idle"


def test_nothing_is_written_if_hooks_cannot_be(commands, tmp_path):
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/hooks.json").write_text('{"hooks": []}')
    assert "left as it is" in commands.error("connect", "codex", "--as", "alice", "--hooks")
    assert not (tmp_path / ".codex/config.toml").exists()
    assert "claude and codex" in commands.error("connect", "opencode", "--as", "alice", "--hooks")


@pytest.mark.parametrize(
    ("client", "env", "folder"),
    [
        ("claude", {}, ".claude"),
        ("claude", {"CLAUDE_CONFIG_DIR": "~/work"}, "work"),
        ("codex", {"CODEX_HOME": "~/work"}, ".agents"),
        ("opencode", {}, ".config/opencode"),
    ],
)
def test_the_guide_is_installed_as_a_skill(commands, tmp_path, client, env, folder):
    path = tmp_path / folder / "skills/bellpull/SKILL.md"
    assert commands.json("connect", client, "--as", "alice", env=env)["guide_file"] == str(path)
    assert path.read_text() == guide.TEXT


def test_a_guide_of_the_users_own_can_be_kept(commands, tmp_path):
    path = tmp_path / ".claude/skills/bellpull/SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    commands.json("connect", "claude", "--as", "alice", "--no-guide")
    assert path.read_text() == "mine"
