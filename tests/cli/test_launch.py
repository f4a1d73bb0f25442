import json
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from bellpull.client import Client
from bellpull.client._home import AGENT_KEYS, OWNER_KEYS

SHOW_ITSELF = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"


@pytest.fixture
def launch(broker, commands, tmp_path):
    """Launches a program that only prints its arguments and environment."""
    broker.save_keys()

    def launch(name, client, *args, options=(), env=None):
        program = tmp_path / client
        program.write_text(f"#!{sys.executable} -S\n{SHOW_ITSELF}")
        program.chmod(0o755)
        done = commands.run("launch", name, *options, "--", str(program), *args, env=env)
        assert done.returncode == 0, done.stderr
        done.args, done.env = json.loads(done.stdout)
        assert "bpk_" not in " ".join(done.args) + done.stderr
        return done

    return launch


def delivery_of(owner, name):
    return owner.get(f"/api/v1/agents/{name}/delivery")["delivery"]


def codex_settings(args):
    return tomllib.loads("\n".join(args[at + 1] for at, arg in enumerate(args) if arg == "-c"))


def test_two_codex_agents_differ_only_in_their_environment(launch, broker, tmp_path):
    ann, ben = (launch(name, "codex", "resume", "--last") for name in ("ann", "ben"))
    assert ann.args == ben.args
    assert (ann.args[0], ann.args[-2:]) == ("--no-daemon", ["resume", "--last"])
    settings = codex_settings(ann.args)
    server = settings["mcp_servers"]["bellpull"]
    assert server["url"] == f"{broker.url}/mcp"
    assert settings["shell_environment_policy"]["set"] == {server["bearer_token_env_var"]: ""}
    for name, done in (("ann", ann), ("ben", ben)):
        assert Client(broker.url, done.env[server["bearer_token_env_var"]]).whoami().name == name
    assert not (tmp_path / ".codex").exists()
    assert launch("ann", "codex", "--no-daemon").args.count("--no-daemon") == 1


def test_claude_gets_a_private_file_and_a_hook_that_knows_its_agent(launch, broker):
    done = launch("ann", "claude", "fix $(it)", options=("--tools", "core,mailbox"))
    _, mcp_file, _, settings, prompt = done.args
    assert prompt == "fix $(it)"
    server = json.loads(Path(mcp_file).read_text())["mcpServers"]["bellpull"]
    assert server["url"] == f"{broker.url}/mcp?tools=core,mailbox"
    assert server["headers"] == {"Authorization": f"Bearer {AGENT_KEYS.read('ann').api_key}"}
    assert stat.S_IMODE(Path(mcp_file).stat().st_mode) == 0o600

    hook = json.loads(settings)["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    event = b'{"hook_event_name": "UserPromptSubmit"}'
    subprocess.run(hook, shell=True, input=event, env=done.env, check=True)
    assert Client.for_agent("ann").whoami().presence == "busy"


def test_opencode_keeps_the_settings_that_were_in_its_environment(launch):
    mine = {"OPENCODE_CONFIG_CONTENT": '{"model": "m", "mcp": {"other": {}}}'}
    done = launch("ann", "wrapper", options=("--client", "opencode"), env=mine)
    settings = json.loads(done.env["OPENCODE_CONFIG_CONTENT"])
    assert (settings["model"], set(settings["mcp"])) == ("m", {"other", "bellpull"})
    header = settings["mcp"]["bellpull"]["headers"]["Authorization"]
    key_path = Path(header.removeprefix("Bearer {file:").removesuffix("}"))
    assert key_path.read_text() == AGENT_KEYS.read("ann").api_key


@pytest.mark.parametrize(
    ("driver", "variable", "pane"),
    [
        ("herdr", "HERDR_PANE_ID", "w1:p1"),
        ("orca", "ORCA_PANE_KEY", "T:L"),
        ("paseo", "PASEO_AGENT_ID", "a1"),
    ],
)
def test_the_pane_is_bound_until_a_launch_elsewhere(launch, owner, driver, variable, pane):
    assert launch("ann", "codex", env={variable: pane, "BELLPULL_MACHINE": "east"}).stderr == ""
    bound = delivery_of(owner, "ann")
    assert (bound["driver"], bound["target"].split()[0], bound["machine"]) == (driver, pane, "east")
    assert "not a pane" in launch("ann", "codex").stderr
    assert delivery_of(owner, "ann")["mode"] == "none"


def test_without_the_owners_key_a_known_agent_starts_unbound(launch, broker, owner, bob):
    broker.save_keys(bob)
    OWNER_KEYS.find("default").unlink()
    assert "no owner key" in launch("bob", "codex", env={"PASEO_AGENT_ID": "a1"}).stderr
    assert delivery_of(owner, "bob")["mode"] == "none"


def test_a_command_that_cannot_be_launched_makes_no_agent(launch, commands, tmp_path):
    assert "--client" in commands.error("launch", "ann", "--", "vim")
    assert "not a program" in commands.error("launch", "ann", "--", str(tmp_path / "codex"))
    assert AGENT_KEYS.paths() == []
