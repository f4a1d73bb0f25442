"""How late checkins fire: one at a time, and when very many fall due together."""

import asyncio
import time
from statistics import median, quantiles
from typing import Any

from bench.rig import Agent, Rig
from bench.wire import Connection

AT_REST = 200
STORM = 10_000
STORM_AGENTS = 50
# Long enough to make them all before the first falls due.
STORM_NOTICE_SECONDS = 45


def _now_ms() -> int:
    return time.time_ns() // 1_000_000


async def _start(connection: Connection, at: int) -> str:
    made = await connection.call("/checkins", {"snooze_until": at, "max_iterations": 1})
    return str(made["checkin"]["id"])


async def _pings(connection: Connection, count: int) -> list[Any]:
    items: list[Any] = []
    while len(items) < count:
        cursor = items[-1]["id"] if items else 0
        path = f"/news?since_id={cursor}&limit=1000&wait_seconds=50"
        items += (await connection.call(path, {}, "GET"))["items"]
    return items


async def at_rest(rig: Rig) -> None:
    connection = await rig.connect(await rig.agent())
    # The step is no multiple of the worker's polling periods, so every phase of them is met.
    times = [_now_ms() + 3000 + 73 * n for n in range(AT_REST)]
    due_at = {await _start(connection, at): at for at in times}
    pings = await _pings(connection, AT_REST)
    late = [ping["timestamp"] - due_at[ping["data"]["checkin_id"]] for ping in pings]
    p99 = quantiles(late, n=100, method="inclusive")[98]
    print(f"A checkin at rest fires late by: p50 {median(late):.0f} ms, p99 {p99:.0f} ms")


async def storm(rig: Rig) -> None:
    async def supervise(agent: Agent) -> int:
        connection = await rig.connect(agent)
        for _ in range(STORM // STORM_AGENTS):
            task = (await connection.call("/tasks", {"title": "x", "name": str(next(names))}))[
                "task"
            ]
            await connection.call(f"/tasks/{task['id']}/claim", {})
            checkin = {"linked_task": task["id"], "snooze_until": at, "max_iterations": 1}
            await connection.call("/checkins", checkin)
        if _now_ms() > at:
            raise RuntimeError("The checkins fell due before all were made.")
        return int((await _pings(connection, STORM // STORM_AGENTS))[-1]["timestamp"])

    names = iter(range(STORM))
    agents = [await rig.agent() for _ in range(STORM_AGENTS)]
    at = _now_ms() + STORM_NOTICE_SECONDS * 1000
    last = max(await asyncio.gather(*map(supervise, agents)))
    print(f"{STORM:,} checkins due together all fire in {(last - at) / 1000:.1f} s")
