"""Whether calls and pages slow down as the store fills. A small and a large store take turns."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from statistics import median
from time import perf_counter

import httpx

from bench.rig import BODY, ROUNDS, Agent, Rig, running

TURNS = 100
FAN_OUT = 10

Call = Callable[[], Awaitable[object]]


async def _fill(rig: Rig, agent_count: int, messages: int, tasks: int) -> list[Agent]:
    """The first agent has sent everything, and the mail is spread over the others."""
    sender, *others = agents = [await rig.agent() for _ in range(agent_count)]

    def message(number: int) -> dict[str, object]:
        to = [others[(number * FAN_OUT + n) % len(others)].name for n in range(FAN_OUT)]
        return {"to": to, "body": BODY}

    await rig.load(sender, "/api/v1/tools/send_message", message, messages // FAN_OUT)
    await rig.load(sender, "/tasks", lambda n: {"title": "A task", "name": f"task-{n}"}, tasks)
    return agents


async def _compare(small: Mapping[str, Call], large: Mapping[str, Call]) -> None:
    async def time_ms(call: Call) -> float:
        started = perf_counter()
        await call()
        return (perf_counter() - started) * 1000

    for name in small:
        rounds = []
        for _ in range(ROUNDS):
            turns = [(await time_ms(small[name]), await time_ms(large[name])) for _ in range(TURNS)]
            rounds.append(list(map(median, zip(*turns, strict=True))))
        before, after = map(median, zip(*rounds, strict=True))
        print(f"  {name}: {before:.2f} ms, then {after:.2f} ms: {after / before:.2f} times")


async def _calls(rig: Rig, messages: int, tasks: int) -> dict[str, Call]:
    sender, recipient, *_ = await _fill(rig, FAN_OUT + 1, messages, tasks)
    sending, receiving = await rig.connect(sender), await rig.connect(recipient)

    async def claim() -> None:
        (message,) = (await receiving.tool("mailbox_claim", limit=1))["messages"]
        await receiving.tool("mailbox_ack", message_ids=[message["id"]])

    return {
        "send": lambda: sending.tool("send_message", to=recipient.name, body=BODY),
        "claim and ack": claim,
        "news": lambda: receiving.tool("read_news", since_id=messages // FAN_OUT // 2, limit=20),
        "task list": lambda: sending.tool("list_tasks", limit=20),
    }


async def calls() -> None:
    async with running() as large:
        in_large = await _calls(large, 1_000_000, 100_000)
        async with running() as small:
            in_small = await _calls(small, 1_000, 1_000)
            print("With 1,000 messages and tasks, then with 1,000,000 messages and 100,000 tasks:")
            await _compare(in_small, in_large)


async def _pages(rig: Rig, http: httpx.AsyncClient, agents: int, messages: int) -> dict[str, Call]:
    _, recipient, *_ = await _fill(rig, agents, messages, messages // 100)
    signed_in = await http.post(
        f"{rig.url}/dashboard/sign-in", data={"key": rig.owner.key}, headers={"Host": "bench"}
    )
    connection = await rig.connect(recipient)
    mail = (await connection.tool("mailbox_check", limit=1))["messages"][0]["id"]
    cookies = {"Cookie": signed_in.headers["set-cookie"].partition(";")[0]}
    paths = {
        "overview": "/",
        "agents": "/dashboard/agents",
        "mail": f"/dashboard/mail/{recipient.name}/{mail}",
        "tasks": "/dashboard/tasks",
    }
    return {
        name: partial(connection.exchange, connection.encode(path, {}, "GET", cookies))
        for name, path in paths.items()
    }


async def pages() -> None:
    async with running() as small, running() as large, httpx.AsyncClient(trust_env=False) as http:
        in_large = await _pages(large, http, 500, 100_000)
        in_small = await _pages(small, http, 50, 10_000)
        # Mail counts as stuck after a minute, and the overview then has more to show.
        await asyncio.sleep(61)
        print("With 50 agents and 10,000 messages, then with 500 and 100,000:")
        await _compare(in_small, in_large)
