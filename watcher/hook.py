"""`bellpull hook`: what Claude Code and Codex run as a turn starts and ends.

The agent waits for it, so it imports only the standard library, gives the broker one second, and
never fails.
"""

import json
import os
import sys
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

# Set by `launch`, which keeps the hook's command the same for every agent.
KEY_FILE_VARIABLE = "BELLPULL_HOOK_KEY_FILE"
PRESENCE_AT = {
    "SessionStart": "idle",
    "UserPromptSubmit": "busy",
    "PermissionRequest": "blocked",
    # The first sign that a permission was granted.
    "PostToolUse": "busy",
    "Stop": "idle",
    "StopFailure": "idle",
    "Interrupt": "idle",
    "SessionEnd": "offline",
}
# Worded as facts, because an order from a hook can look like a prompt injection.
UNREAD = "There is unread bellpull mail for you. The read_news tool shows it."
LAPSED = "Your lease on bellpull mail has lapsed. The mailbox_claim tool takes it up again."

_PATIENCE_SECONDS = 1
_USAGE = "Usage: bellpull hook [--key-file PATH], with a hook event as JSON on standard input."


def main(args: list[str]) -> None:
    # On a thread, because no socket timeout bounds a name lookup or a reply that trickles in.
    printed: list[str] = []
    attempt = Thread(target=_attempt, args=(args, printed), daemon=True)
    attempt.start()
    attempt.join(_PATIENCE_SECONDS)
    print(printed[0] if printed else "{}")


def _attempt(args: list[str], printed: list[str]) -> None:
    try:
        if key_file := _key_file(args):
            # Unbuffered, because a thread stuck on sys.stdin would abort the interpreter's exit.
            with open(0, "rb", buffering=0, closefd=False) as stdin:
                event = json.load(stdin)
            printed.append(json.dumps(_respond(event, key_file)))
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        print(f"bellpull hook: {type(error).__name__}: {error}", file=sys.stderr)


def _key_file(args: list[str]) -> str | None:
    launched = os.environ.get(KEY_FILE_VARIABLE)
    match args:
        case [] if launched:
            return launched
        case ["--key-file", path]:
            # Shared settings name one agent, but a launched process has its own name and hook.
            return None if launched else path
    raise ValueError(_USAGE)


def _respond(event: dict[str, Any], key_file: str) -> dict[str, object]:
    name = event["hook_event_name"]
    # Compaction starts a session in mid-turn, and a subagent can work on after the turn has ended.
    compacting = name == "SessionStart" and event.get("source") == "compact"
    subagents_tool = name == "PostToolUse" and event.get("agent_id")
    if name not in PRESENCE_AT or compacting or subagents_tool:
        return {}
    report = {"presence": PRESENCE_AT[name]}
    # Not at SessionStart: no turn follows it, and mail that was announced wakes nobody.
    if name == "UserPromptSubmit":
        report["announce"] = "unread"
    elif name == "Stop" and not event.get("stop_hook_active"):
        report["announce"] = "waking"
    answer = _post_presence(key_file, report)
    if not answer["announce"]:
        return {}
    words = LAPSED if answer["lapsed"] else UNREAD
    if name == "Stop":
        return {"decision": "block", "reason": words}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": words}}


def _post_presence(key_file: str, report: dict[str, str]) -> Any:
    with open(key_file, "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
        saved = json.load(file)
    # Checked here because http.client would quote a bad header, key and all, in its error.
    if not (key := str(saved["api_key"]).strip()).isprintable():
        raise ValueError(f"The key in {key_file} is damaged.")
    url = urlsplit(str(saved["url"]).strip().rstrip("/"))
    connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc)
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    connection.request("POST", f"{url.path}/api/v1/presence", json.dumps(report), headers)
    response = connection.getresponse()
    if response.status != 200:
        raise HTTPException(f"The broker answered {response.status}.")
    return json.load(response)
