"""A replicated store under Sentinel, and the ways for it to lose its primary."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from time import monotonic

from redis.asyncio import Redis
from redis.exceptions import ConnectionError as RedisConnectionError

from bench.chaos.deployment import start_all
from bench.chaos.processes import Process, durable_store

_SERVICE = "chaos"
_DOWN_AFTER_MS = 1000
_PATIENCE_SECONDS = 60


class Cluster:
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
            await until(self._replicas_are_in_step)
            await start_all(self._sentinels)
            await until(self._sentinels_know_everyone)
            yield
        finally:
            for process in (*self._sentinels, *self._replicas, self._primary):
                await process.stop()

    async def cut_off_replicas(self) -> None:
        await self._set_replicas_password("wrong")
        async with _redis(self._primary_port) as primary:
            await primary.client_kill_filter(_type="slave")

    async def kill_primary(self) -> None:
        await self._primary.stop()
        await self._set_replicas_password("")

    async def freeze_primary(self) -> None:
        """Its connections stay open and silent, as when its machine is gone."""
        self._primary.freeze()
        await self._set_replicas_password("")

    async def demote_primary(self) -> None:
        """It goes on taking writes until the sentinels get round to making it a replica."""
        async with _redis(self._sentinel_ports[0]) as sentinel:
            await sentinel.execute_command("SENTINEL", "FAILOVER", _SERVICE)
        await until(self._primary_is_demoted)

    async def _primary_is_demoted(self) -> bool:
        # Demotion cuts its connections.
        with suppress(RedisConnectionError):
            async with _redis(self._primary_port) as primary:
                return bool((await primary.info("replication"))["role"] == "slave")
        return False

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


async def until(condition: Callable[[], Awaitable[bool]]) -> None:
    give_up_at = monotonic() + _PATIENCE_SECONDS
    while not await condition():
        if monotonic() > give_up_at:
            raise TimeoutError(f"Gave up waiting for {condition}.")
        await asyncio.sleep(0.02)


def _redis(port: int) -> Redis:
    return Redis(host="127.0.0.1", port=port)


def _free_ports(how_many: int) -> list[int]:
    with ExitStack() as held:
        sockets = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(how_many)
        ]
        return [each.getsockname()[1] for each in sockets]
