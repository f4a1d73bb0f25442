"""Running server code as a command: settings, signals and failures."""

import asyncio
import gc
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import uvloop
from pydantic import ValidationError

from bellpull.broker.errors import Refusal, SetupError
from bellpull.broker.settings import Settings
from bellpull.cli import logs
from bellpull.cli.errors import CommandError

T = TypeVar("T")


def run(main: Callable[[Settings], Awaitable[T]], redis_url: str | None = None) -> T:
    try:
        settings = Settings(redis_url=redis_url) if redis_url else Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise CommandError(
            f"BELLPULL_{problem['loc'][0]}".upper() + f": {problem['msg']}."
        ) from None

    logs.configure(settings)

    async def guarded() -> T:
        try:
            return await main(settings)
        except* (SetupError, Refusal) as group:
            raise CommandError(str(group.exceptions[0])) from None

    return uvloop.run(guarded())


def run_until_signalled(
    main: Callable[[Settings], Awaitable[None]], redis_url: str | None = None
) -> None:
    """A signal cancels `main`, once, so that its clean-up is not cut short by a second."""

    # What has been imported lives for ever, and a call makes few cycles. By default the collector
    # would look through both many times a second.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)

    async def cancellable(settings: Settings) -> None:
        task = asyncio.ensure_future(main(settings))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(
                number, lambda: task.cancelling() or task.cancel()
            )
        with suppress(asyncio.CancelledError):
            await task

    run(cancellable, redis_url)
