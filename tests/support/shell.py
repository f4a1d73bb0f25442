import json
import shutil
import subprocess

import pytest


def curl(user, path, *options, jq="."):
    """Real curl, piped into real jq, as an agent's shell would run them."""
    if not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("install curl and jq to run this")
    fetched = subprocess.run(
        ["curl", "-s", "--noproxy", "*", "-H", "@-", *options, f"{user.url}{path}"],
        input=f"Authorization: Bearer {user.key}".encode(),
        capture_output=True,
        check=True,
    )
    filtered = subprocess.run(
        ["jq", "-c", jq], input=fetched.stdout, capture_output=True, check=True
    )
    values = [json.loads(line) for line in filtered.stdout.splitlines()]
    return values[0] if len(values) == 1 else values
