"""From the start of a send to the arrival of its wake."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from statistics import median, quantiles
from time import perf_counter

from bench.rig import ROUNDS, Rig, running
from bench.wire import Connection

WAKES = 100
STORM_AGENTS = 2000
ENDPOINT_SECONDS = 0.2


async def _measure(
    rig: Rig, name: str, delivery: dict[str, str], arrival: Callable[[], Awaitable[float]]
) -> None:
    sender, sleeper = await rig.connect(await rig.agent()), await rig.agent()
    reader = await rig.connect(sleeper)
    await rig.owner.call(f"/api/v1/agents/{sleeper.name}/delivery", delivery, "PUT")
    times = []
    for _ in range(WAKES):
        arriving = asyncio.ensure_future(arrival())
        # A pause of varying length, so that every phase of the worker's polling is met.
        await asyncio.sleep(random.uniform(0.03, 0.08))
        started = perf_counter()
        await sender.tool("send_message", to=sleeper.name, body="wake up")
        times.append((await arriving - started) * 1000)
        await reader.tool("read_news")
    p99 = quantiles(times, n=100, method="inclusive")[98]
    print(f"From send to {name}: p50 {median(times):.1f} ms, p99 {p99:.1f} ms")


async def watcher(rig: Rig) -> None:
    key = (await rig.owner.call("/api/v1/watcher-keys", {}))["watcher_key"]["secret"]
    connection = await Connection.open(rig.url, key)

    async def arrival() -> float:
        (wake,) = (await connection.call("/api/v1/watcher/poll", {"wait_seconds": 50}))["wakes"]
        arrived = perf_counter()
        await connection.call("/api/v1/watcher/ack", {"wake_ids": [wake["id"]]})
        return arrived

    await _measure(rig, "the watcher", {"mode": "local", "driver": "tmux", "target": "%0"}, arrival)


async def webhook(rig: Rig) -> None:
    arrivals: asyncio.Queue[float] = asyncio.Queue()

    async def endpoint(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"}")
        arrivals.put_nowait(perf_counter())
        writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(endpoint, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
        await _measure(rig, "a webhook", {"mode": "webhook", "url": url}, arrivals.get)


async def _storm_seconds(workers: int) -> float:
    """From the first send until the last endpoint has answered."""
    answered: asyncio.Queue[None] = asyncio.Queue()

    async def endpoint(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"}")
        await asyncio.sleep(ENDPOINT_SECONDS)
        writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()
        answered.put_nowait(None)

    server = await asyncio.start_server(endpoint, "127.0.0.1", 0, backlog=STORM_AGENTS)
    async with server, running(workers) as rig:
        hook = {"url": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"}
        agents = [await rig.agent(webhook=hook) for _ in range(STORM_AGENTS)]
        sender, rounds = await rig.connect(await rig.agent()), []
        for _ in range(ROUNDS):
            started = perf_counter()
            for first in range(0, STORM_AGENTS, 500):
                names = [agent.name for agent in agents[first : first + 500]]
                await sender.tool("send_message", to=names, body="wake up")
            for _ in agents:
                await answered.get()
            rounds.append(perf_counter() - started)
            # Sooner than this, mail would join the wake that has just been.
            await asyncio.sleep(3)
    return median(rounds)


async def storm() -> None:
    one, two = await _storm_seconds(1), await _storm_seconds(2)
    print(f"{STORM_AGENTS:,} webhook wakes: {one:.1f} s with one worker, {two:.1f} s with two")
