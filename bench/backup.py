"""Backs up 100,000 messages under traffic, and restores them."""

import asyncio
import json
import os
import secrets
import subprocess
import sys
from time import perf_counter
from typing import Any

from bellpull.cli.embedded.server import EmbeddedStore
from bench.rig import Agent, Rig
from bench.wire import Connection

MESSAGES = 100_000
PAIRS = 50
BATCH = 10


async def _exchange(sender: Connection, recipient: Connection, to: Agent, count: int) -> None:
    for _ in range(count):
        await sender.tool("send_message", to=to.name, body=secrets.token_hex(128))
    claimed = (await recipient.tool("mailbox_claim", limit=count))["messages"]
    await recipient.tool("mailbox_ack", message_ids=[message["id"] for message in claimed])


def _command(store: EmbeddedStore, *args: str) -> Any:
    started = perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "bellpull.cli", *args],
        env=os.environ | {"BELLPULL_REDIS_URL": store.url},
        stdout=subprocess.PIPE,
    )
    assert process.stdout
    result = json.load(process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        f"{args[0]}: {perf_counter() - started:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of "
        f"processor time, at most {megabytes:.0f} MiB of memory"
    )
    return result


async def backup(rig: Rig) -> None:
    async def fill(sender: Connection, recipient: Connection, to: Agent) -> None:
        for _ in range(MESSAGES // PAIRS // BATCH):
            await _exchange(sender, recipient, to, BATCH)

    pairs = []
    for _ in range(PAIRS):
        sender, recipient = await rig.agent(), await rig.agent()
        pairs.append((await rig.connect(sender), await rig.connect(recipient), recipient))
    await asyncio.gather(*(fill(*pair) for pair in pairs))

    file, source = str(rig.folder / "backup.gz"), EmbeddedStore(rig.folder)
    saving = asyncio.create_task(asyncio.to_thread(_command, source, "backup", file))
    seconds = []
    while not saving.done():
        started = perf_counter()
        await _exchange(*pairs[0], 1)
        seconds.append(perf_counter() - started)
    saved = saving.result()
    print(
        f"  {saved['bytes'] / 2**20:.1f} MiB, writers held for {saved['paused_ms']} ms; meanwhile "
        f"{len(seconds)} rounds of send, claim and ack, the slowest {max(seconds) * 1000:.0f} ms"
    )

    (rig.folder / "target").mkdir()
    target = EmbeddedStore(rig.folder / "target")
    async with target.owned():
        await asyncio.to_thread(_command, target, "restore", file)
