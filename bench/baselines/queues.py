"""Prints one rate of BullMQ or NATS JetStream. It runs in the baselines' own environment, because
BullMQ needs a newer redis-py than arq allows."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from time import perf_counter
from uuid import uuid4

import bullmq
import nats
import uvloop

BODY = "x" * 256
CONCURRENCY = 64
BATCH = 100


async def _rate(count: int, call: Callable[[], Awaitable[object]]) -> float:
    left = iter(range(count))

    async def repeat() -> None:
        for _ in left:
            await call()

    started = perf_counter()
    await asyncio.gather(*(repeat() for _ in range(CONCURRENCY)))
    return count / (perf_counter() - started)


async def bullmq_add(url: str, count: int) -> float:
    queue = bullmq.Queue(uuid4().hex, {"connection": url})
    await queue.add("warm-up", {})
    rate = await _rate(count, lambda: queue.add("message", {"body": BODY}))
    await queue.close()
    return rate


async def bullmq_work(url: str, count: int) -> float:
    name, finished, all_done = uuid4().hex, iter(range(1, count + 1)), asyncio.Event()
    queue = bullmq.Queue(name, {"connection": url})
    await _rate(count, lambda: queue.add("message", {"body": BODY}))

    async def process(*_: object) -> None:
        pass

    started = perf_counter()
    worker = bullmq.Worker(name, process, {"connection": url, "concurrency": BATCH})
    worker.on("completed", lambda *_: all_done.set() if next(finished) == count else None)
    await all_done.wait()
    rate = count / (perf_counter() - started)
    await worker.close(force=True)
    await queue.close()
    return rate


async def jetstream_publish(url: str, count: int) -> float:
    stream, name = (await nats.connect(url)).jetstream(), uuid4().hex
    await stream.add_stream(name=name, subjects=[name])
    return await _rate(count, lambda: stream.publish(name, BODY.encode()))


async def jetstream_fetch(url: str, count: int) -> float:
    stream, name = (await nats.connect(url)).jetstream(), uuid4().hex
    await stream.add_stream(name=name, subjects=[name])
    await _rate(count, lambda: stream.publish(name, BODY.encode()))
    subscription = await stream.pull_subscribe(name, "reader")
    started, left = perf_counter(), count
    while left:
        *others, last = await subscription.fetch(min(BATCH, left))
        for message in others:
            await message.ack()
        await last.ack_sync()
        left -= len(others) + 1
    return count / (perf_counter() - started)


if __name__ == "__main__":
    rates = (bullmq_add, bullmq_work, jetstream_publish, jetstream_fetch)
    measure = {rate.__name__: rate for rate in rates}[sys.argv[1]]
    print(uvloop.run(measure(sys.argv[2], int(sys.argv[3]))))
