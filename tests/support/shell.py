import json
import subprocess

from support import needs


def curl(user, path, *options, jq="."):
    """Real curl, piped into real jq, as an agent's shell would run them."""
    for name in ("curl", "jq"):
        needs.program(name, how="`apt install curl jq`")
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
