import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from bellpull.client import Client
from bellpull.client._home import OWNER_KEYS
from support.commands import BELLPULL, environment
from support.sharing import Shop

MANUAL = Path(__file__).parents[2] / "docs/sharing.md"


@pytest.mark.skipif(not shutil.which("jq"), reason="install jq to run this")
def test_the_manual_takes_two_workspaces_to_a_finished_guest_task(broker):
    broker.save_keys()
    script = re.search(r"```sh\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    path = f"{Path(BELLPULL).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | environment(broker.settings) | {"PATH": path}
    done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (task,) = Client.for_agent("buyer").list_tasks().tasks
    assert (task.status, task.result, task.untrusted) == ("done", {"price": 19.99}, True)


@pytest.mark.settings(guests=True)
def test_a_newcomer_is_invited_approved_claimed_and_revoked(commands, broker):
    shop = Shop(broker)
    OWNER_KEYS.add("default", broker.url, shop.owner.key)
    invite = commands.json("share", "invite", "quotes", "--offers", "draft")["invite"]["secret"]
    arrived = commands.json("redeem", "--name", "bot", "--url", broker.url, stdin=invite.encode())
    assert "pending" in commands.on_terminal("share", "guests", "quotes")
    (share,) = commands.json("share", "guests", "quotes")["shares"]
    commands.json("share", "approve", share["id"])
    Client.for_agent("bot").create_task(shop.address, "t", "d", offer="draft")

    claimed = commands.json("workspace", "claim", stdin=arrived["claim_url"].encode())
    assert "bpo_" not in json.dumps(claimed)
    assert commands.json("agents", "--workspace", claimed["name"])["agents"][0]["name"] == "bot"
    assert commands.json("share", "revoke", "quotes", share["id"])["failed_tasks"] == 1
    env = environment(broker.settings)
    commands.json("workspace", "set-plan", claimed["name"], "unlimited", env=env)
    assert Client.for_agent("bot").whoami().model_dump()["plan"] == "unlimited"
