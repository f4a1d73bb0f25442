"""Stores on loopback ports, for tests of passwords, TLS, replicas and Sentinel."""

import shutil
import signal
import subprocess
from contextlib import suppress

from redis import Redis, RedisError

from support.stores import free_port
from support.waiting import eventually


class Server:
    def __init__(self, folder, lines, password=None, sentinel=False):
        self.port = free_port()
        folder = folder / f"server-{self.port}"
        folder.mkdir()
        login = [f'requirepass "{password}"'] if password else []
        config = [f"port {self.port}", "bind 127.0.0.1", *login, *lines]
        (folder / "conf").write_text("\n".join(config))
        program = shutil.which("redis-server") or shutil.which("valkey-server")
        self.process = subprocess.Popen(
            [program, folder / "conf", *["--sentinel"] * sentinel],
            cwd=folder,
            stdout=subprocess.DEVNULL,
        )
        self.url = f"redis://127.0.0.1:{self.port}"
        self.redis = Redis(
            port=self.port, host="127.0.0.1", password=password, decode_responses=True
        )
        eventually(self._answers)

    def _answers(self):
        assert self.process.poll() is None
        with suppress(RedisError):
            return self.redis.ping()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Servers:
    def __init__(self, folder):
        self._folder, self._started = folder, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self._started:
            server.kill()

    def start(self, *lines, **options):
        self._started.append(Server(self._folder, lines, **options))
        return self._started[-1]

    def pair(self, password=None):
        """A primary, and a replica that has caught up."""
        lines = ["repl-diskless-sync no", *([f"masterauth {password}"] if password else [])]
        primary = self.start(*lines, password=password)
        replica = self.start(*lines, f"replicaof 127.0.0.1 {primary.port}", password=password)
        eventually(lambda: primary.redis.set("ready", 1) and primary.redis.wait(1, 100))
        return primary, replica
