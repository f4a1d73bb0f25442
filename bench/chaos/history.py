"""Calling the broker, and keeping what each call was told."""

import asyncio
import time
from dataclasses import dataclass, field
from enum import StrEnum
from random import Random
from typing import Any

import httpx

from bench.chaos.deployment import Broker

Json = dict[str, Any]

_PAUSE_SECONDS = 0.1
_MOST_TRIES = 30


class Verdict(StrEnum):
    ACCEPTED = "accepted"
    REFUSED = "refused"
    UNKNOWN = "unknown"


@dataclass(slots=True)
class Operation:
    """One thing that an agent meant to do once, however many calls that took."""

    agent: str
    tool: str
    arguments: Json
    # The store runs on this machine, so this is its clock too.
    began_at: int = field(default_factory=lambda: time.time_ns() // 1_000_000)
    calls: list[Verdict] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    result: Json = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        if Verdict.ACCEPTED in self.calls:
            return Verdict.ACCEPTED
        return Verdict.UNKNOWN if Verdict.UNKNOWN in self.calls else Verdict.REFUSED


class Caller:
    """One process of an agent. Each of its calls goes to any of the APIs."""

    def __init__(self, agent: str, broker: Broker, history: list[Operation], dice: Random) -> None:
        self.agent, self.dice = agent, dice
        self._broker, self._history = broker, history
        # Apart from `dice`, so that what it asks for does not depend on how often it has to ask.
        self._routing = Random(dice.random())
        headers = {"Authorization": f"Bearer {broker.keys[agent]}"}
        self.http = httpx.AsyncClient(headers=headers, timeout=60, verify=False, trust_env=False)

    async def do(
        self, tool: str, *, retry: bool, echo: bool = False, **arguments: Any
    ) -> Operation:
        """`echo` repeats even a call that worked, as a client would that had lost the response."""
        operation = await self._try(tool, arguments, _MOST_TRIES if retry else 1)
        if echo:
            await self._call(operation)
        found_nothing = operation.result.get("messages") == []
        if not found_nothing:
            self._history.append(operation)
        return operation

    async def read(self, tool: str, **arguments: Any) -> Json:
        operation = await self._try(tool, arguments, _MOST_TRIES)
        if operation.verdict != Verdict.ACCEPTED:
            raise RuntimeError(f"{tool} fails on a healed broker: {operation.errors[-1]}")
        return operation.result

    async def _try(self, tool: str, arguments: Json, tries: int) -> Operation:
        operation = Operation(self.agent, tool, arguments)
        for _ in range(tries):
            if await self._call(operation):
                break
            await asyncio.sleep(_PAUSE_SECONDS)
        return operation

    async def _call(self, operation: Operation) -> bool:
        """Says whether the answer is final."""
        status, body = await self._post(operation.tool, operation.arguments)
        if status == 200:
            operation.calls.append(Verdict.ACCEPTED)
            operation.result = operation.result or body
        else:
            in_doubt = body["error"] in ("outcome_unknown", "no_response", "internal_error")
            operation.calls.append(Verdict.UNKNOWN if in_doubt else Verdict.REFUSED)
            operation.errors.append(body["error"])
        return status < 500

    async def _post(self, tool: str, arguments: Json) -> tuple[int, Json]:
        if not self._broker.urls:
            return 503, {"error": "no_connection"}
        url = f"{self._routing.choice(self._broker.urls)}/api/v1/tools/{tool}"
        try:
            response = await self.http.post(url, json=arguments)
        except httpx.ConnectError:
            return 503, {"error": "no_connection"}
        except httpx.TransportError:
            return 503, {"error": "no_response"}
        if response.status_code == 500:
            return 500, {"error": "internal_error"}
        return response.status_code, response.json()
