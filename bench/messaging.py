"""Send rate and talk-to latency, each beside the no-op route in the same run."""

import asyncio
from statistics import median, quantiles
from time import perf_counter
from typing import Any

from bench.rig import Rig
from bench.wire import Connection

BODY = "x" * 256
CONNECTIONS = 64
SECONDS = 3
ROUND_TRIPS = 1000
ROUNDS = 3


async def _rate(url: str, key: str, path: str, body: dict[str, Any]) -> float:
    async def hammer(connection: Connection) -> int:
        request, calls = connection.encode(path, body), 0
        while perf_counter() < started + SECONDS:
            await connection.exchange(request)
            calls += 1
        connection.close()
        return calls

    connections = [await Connection.open(url, key) for _ in range(CONNECTIONS)]
    started = perf_counter()
    calls = await asyncio.gather(*map(hammer, connections))
    return sum(calls) / (perf_counter() - started)


async def _latencies_ms(connection: Connection, path: str, body: dict[str, Any]) -> list[float]:
    request, times = connection.encode(path, body), []
    for _ in range(ROUND_TRIPS):
        started = perf_counter()
        await connection.exchange(request)
        times.append((perf_counter() - started) * 1000)
    connection.close()
    return times


async def send(rig: Rig) -> None:
    sender, recipient = await rig.agent(), await rig.agent()
    body = {"to": recipient.name, "message": BODY}
    rounds = [
        (
            await _rate(rig.url, sender.key, "/news-to", body),
            await _rate(rig.noop_url, "", "/noop", body),
        )
        for _ in range(ROUNDS)
    ]
    ours, noop = map(median, zip(*rounds, strict=True))
    print(f"/news-to: {ours:,.0f}/s, {ours / noop:.2f} of the no-op's {noop:,.0f}/s")


async def talk(rig: Rig) -> None:
    caller, callee = await rig.agent(), await rig.agent()
    responder = await rig.connect(callee)

    async def respond() -> None:
        while True:
            for request in (await responder.tool("mailbox_claim", wait_seconds=50))["messages"]:
                await responder.tool("reply", request_id=request["id"], result=BODY)

    responding = asyncio.create_task(respond())
    body = {"to": callee.name, "message": BODY}
    rounds = []
    for _ in range(ROUNDS):
        ours = await _latencies_ms(await rig.connect(caller), "/talk-to", body)
        noop = await _latencies_ms(await Connection.open(rig.noop_url), "/noop", body)
        rounds.append((median(ours), quantiles(ours, n=100)[98], median(noop)))
    responding.cancel()
    responder.close()
    p50, p99, noop_p50 = map(median, zip(*rounds, strict=True))
    print(
        f"/talk-to: p50 {p50:.2f} ms, {p50 / noop_p50:.1f} no-op round trips of {noop_p50:.2f} ms; "
        f"p99 {p99:.2f} ms"
    )
