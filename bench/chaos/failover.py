"""A Sentinel failover to a replica that has fallen behind."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random
from time import monotonic
from uuid import uuid4

from redis.asyncio import Redis

from bellpull.cli.embedded import binary
from bench.chaos import workload
from bench.chaos.deployment import Broker, start_all
from bench.chaos.evidence import Evidence
from bench.chaos.history import Caller, Operation, Verdict
from bench.chaos.processes import Process, durable_store
from bench.chaos.reconcile import Breach, Violation, reconcile

_SERVICE = "chaos"
_DOWN_AFTER_MS = 1000
_CUT_OFF_SECONDS = 3
_PATIENCE_SECONDS = 60
_SENDERS = [f"sender-{n}" for n in range(8)]


@dataclass(frozen=True)
class Outcome:
    wait_replicas: int
    recovery_seconds: float
    history: list[Operation]
    violations: list[Violation]

    @property
    def broken_promises(self) -> list[Violation]:
        """Writes may be lost only where replicas were not waited for."""
        return [v for v in self.violations if self.wait_replicas or v.breach != Breach.LOST]

    def __str__(self) -> str:
        sends = [each.verdict for each in self.history if each.tool == "send_message"]
        breaches = [violation.breach for violation in self.violations]
        summary = (
            f"BELLPULL_WAIT_REPLICAS={self.wait_replicas}: "
            f"recovered in {self.recovery_seconds:.1f} s; "
            + ", ".join(f"{sends.count(verdict):,} {verdict}" for verdict in Verdict)
            + f"; {breaches.count(Breach.LOST):,} lost, {breaches.count(Breach.DOUBLED):,} doubled"
        )
        return "\n".join([summary, *(f"{v.breach}: {v.what}" for v in self.broken_promises[:20])])


class _Cluster:
    """A primary, two replicas so that one is left to wait for, and three sentinels."""

    def __init__(self, folder: Path, program: Path) -> None:
        ports = _free_ports(6)
        self._primary_port, self._replica_ports, self._sentinel_ports = (
            ports[0],
            ports[1:3],
            ports[3:],
        )

        def store(port: int, *options: str) -> Process:
            listening = ("--bind", "127.0.0.1", "--port", str(port))
            no_delay = ("--repl-diskless-sync-delay", "0")
            return durable_store(folder / f"{port}.log", program, *listening, *no_delay, *options)

        def sentinel(port: int) -> Process:
            config = folder / f"{port}.conf"
            config.write_text(
                f"bind 127.0.0.1\nport {port}\n"
                f"sentinel monitor {_SERVICE} 127.0.0.1 {self._primary_port} 2\n"
                f"sentinel down-after-milliseconds {_SERVICE} {_DOWN_AFTER_MS}\n"
                f"sentinel failover-timeout {_SERVICE} 10000\n"
            )
            command = [str(program), str(config), "--sentinel"]
            return Process(folder / f"{port}.log", command, r"\+monitor")

        following = ("--replicaof", "127.0.0.1", str(self._primary_port))
        self._primary = store(self._primary_port)
        self._replicas = [store(port, *following) for port in self._replica_ports]
        self._sentinels = [sentinel(port) for port in self._sentinel_ports]
        addresses = ",".join(f"127.0.0.1:{port}" for port in self._sentinel_ports)
        self.url = f"redis+sentinel://{addresses}/{_SERVICE}"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            await self._primary.start()
            await start_all(self._replicas)
            await _until(self._replicas_are_in_step)
            await start_all(self._sentinels)
            await _until(self._sentinels_know_everyone)
            yield
        finally:
            for process in (*self._sentinels, *self._replicas, self._primary):
                await process.stop()

    async def lose_primary(self) -> None:
        """The replicas are cut off first, or there would be next to nothing to lose."""
        await self._set_replicas_password("wrong")
        async with _redis(self._primary_port) as primary:
            await primary.client_kill_filter(_type="slave")
        await asyncio.sleep(_CUT_OFF_SECONDS)
        await self._primary.stop()
        await self._set_replicas_password("")

    async def _set_replicas_password(self, password: str) -> None:
        for port in self._replica_ports:
            async with _redis(port) as replica:
                await replica.config_set("masterauth", password)

    async def _replicas_are_in_step(self) -> bool:
        async with _redis(self._primary_port) as primary:
            info = await primary.info("replication")
        return all(info.get(f"slave{n}", {}).get("state") == "online" for n in (0, 1))

    async def _sentinels_know_everyone(self) -> bool:
        for port in self._sentinel_ports:
            async with _redis(port) as sentinel:
                known = (await sentinel.info("sentinel"))["master0"]
            if (known["slaves"], known["sentinels"]) != (2, 3):
                return False
        return True


async def run(wait_replicas: int, seed: int, folder: Path) -> Outcome:
    cluster = _Cluster(folder, await binary.find())
    settings = {"BELLPULL_REDIS_URL": cluster.url, "BELLPULL_WAIT_REPLICAS": str(wait_replicas)}
    broker = Broker(folder, settings, apis=2, workers=1)
    history: list[Operation] = []
    names = [*_SENDERS, *workload.QUEUES, "probe"]
    async with cluster.running(), broker.running(names), AsyncExitStack() as stack:
        agents = {name: Caller(name, broker, history, Random(f"{seed}.{name}")) for name in names}
        for caller in agents.values():
            stack.push_async_callback(caller.http.aclose)
        async with _sending([agents[name] for name in _SENDERS]):
            await asyncio.sleep(_CUT_OFF_SECONDS)
            await cluster.lose_primary()
            recovery_seconds = await _recovery(agents["probe"])
        found = reconcile(history, await Evidence.gather(agents))
    # Nobody claims here.
    violations = [violation for violation in found if violation.breach != Breach.UNFINISHED]
    return Outcome(wait_replicas, recovery_seconds, history, violations)


async def _recovery(probe: Caller) -> float:
    """The time until a write is accepted. Then the worker has to show that it has moved too."""

    async def can_write() -> bool:
        made = await probe.do(
            "create_checkin",
            retry=False,
            note=uuid4().hex,
            interval=workload.CHECKIN_SECONDS,
            max_iterations=workload.ITERATIONS,
        )
        return made.verdict == Verdict.ACCEPTED

    async def checkins_have_run_out() -> bool:
        return not (await probe.read("list_checkins", status="active"))["checkins"]

    began_at = monotonic()
    await _until(can_write)
    seconds = monotonic() - began_at
    await _until(checkins_have_run_out)
    return seconds


@asynccontextmanager
async def _sending(senders: list[Caller]) -> AsyncIterator[None]:
    async def keep_sending(caller: Caller) -> None:
        for number in count():
            if enough.is_set():
                return
            await workload.send(caller, f"{caller.agent}.{number}")

    enough = asyncio.Event()
    async with asyncio.TaskGroup() as group:
        for caller in senders:
            group.create_task(keep_sending(caller))
        yield
        enough.set()


async def _until(condition: Callable[[], Awaitable[bool]]) -> None:
    give_up_at = monotonic() + _PATIENCE_SECONDS
    while not await condition():
        if monotonic() > give_up_at:
            raise TimeoutError(f"Gave up waiting for {condition.__name__}.")
        await asyncio.sleep(0.02)


def _redis(port: int) -> Redis:
    return Redis(host="127.0.0.1", port=port)


def _free_ports(how_many: int) -> list[int]:
    with ExitStack() as held:
        sockets = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(how_many)
        ]
        return [each.getsockname()[1] for each in sockets]
