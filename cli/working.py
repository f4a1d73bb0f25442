"""The wiring of `worker`. It is apart from the other parts', so as not to load the API."""

from bellpull.broker.settings import Settings
from bellpull.cli import logs
from bellpull.workers import worker


async def work(settings: Settings) -> None:
    await logs.warn_if_unsafe(settings)
    await worker.run(settings, on_ready=lambda: logs.announce(settings, "A bellpull worker is up."))
