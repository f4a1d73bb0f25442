"""The worker: leases due rows and runs them as arq jobs.

arq executes, but the due set is the record. A job that is lost leaves its rows in place, and they
fall due again when their lease ends.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from typing import Any
from uuid import uuid4

from arq import ArqRedis, Worker, func
from redis.exceptions import OutOfMemoryError, RedisError

from bellpull.broker import due
from bellpull.broker.errors import Refusal
from bellpull.broker.settings import Settings
from bellpull.broker.store import Session, Store
from bellpull.broker.store.address import connection_pool
from bellpull.workers.duties import Duty, all_duties
from bellpull.workers.outbound import Outbound

log = logging.getLogger(__name__)

_ROWS_PER_LEASE = 500
# Far more than can be busy, because a job may only be waiting on a dead endpoint.
_MAX_JOBS = 2000
# Only a backstop: every outbound call has a shorter limit of its own.
_JOB_SECONDS = 30
_RETRY_SECONDS = 0.5


async def run(
    settings: Settings,
    duties: Mapping[str, Duty] | None = None,
    on_ready: Callable[[], object] = lambda: None,
) -> None:
    """Works until it is cancelled."""
    async with Store.open(settings, "workers") as store:
        queue = ArqRedis(
            connection_pool(settings),
            job_serializer=_serialize,
            job_deserializer=json.loads,
            default_queue_name=f"{settings.prefix}:jobs",
        )
        worker = _Worker(
            Session(store), queue, duties or all_duties(Outbound(settings.webhook_allow))
        )
        on_ready()
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(_through_outages(worker.dispatch))
                group.create_task(_through_outages(worker.execute))
        finally:
            await queue.connection_pool.disconnect()


class _Worker:
    def __init__(self, session: Session, queue: ArqRedis, duties: Mapping[str, Duty]) -> None:
        self._id = uuid4().hex
        self._session = session
        self._queue = queue
        self._duties = duties
        # Store-only jobs run one at a time, so that API calls get in between them.
        self._store_work = asyncio.Lock()

    async def dispatch(self) -> None:
        # No more is leased until the jobs that are lined up here have run.
        async with self._store_work:
            pass
        leased = await due.lease(self._session, self._id, _ROWS_PER_LEASE, wait_seconds=60)
        for name, ids in leased.items():
            if name not in self._duties:
                log.warning("Leaving %s work for a newer worker.", name)
                continue
            size = self._duties[name].rows_per_job
            for start in range(0, len(ids), size):
                await self._enqueue(name, ids[start : start + size])

    async def _enqueue(self, duty: str, ids: list[str]) -> None:
        # arq's own key names have no prefix, so the job id carries ours.
        job_id = f"{self._session.store.settings.prefix}:{uuid4().hex}"
        try:
            await self._queue.enqueue_job(
                "due", duty, ids, _job_id=job_id, _expires=due.LEASE_SECONDS
            )
        except OutOfMemoryError:
            # Due work is part of what drains a full store, so it cannot wait for room.
            await self._job({}, duty, ids)

    async def _job(self, _context: dict[Any, Any], duty: str, ids: list[str]) -> None:
        async with nullcontext() if self._duties[duty].calls_out else self._store_work:
            await self._duties[duty].run(self._session, ids)

    async def execute(self) -> None:
        worker = Worker(
            [func(self._job, name="due")],  # type: ignore[arg-type]
            queue_name=self._queue.default_queue_name,
            redis_pool=self._queue,
            job_serializer=_serialize,
            job_deserializer=json.loads,
            handle_signals=False,
            max_jobs=_MAX_JOBS,
            max_tries=1,
            retry_jobs=False,
            job_timeout=_JOB_SECONDS,
            keep_result=0,
            poll_delay=0.05,
        )
        try:
            await worker.main()
        finally:
            await asyncio.gather(*worker.tasks.values(), return_exceptions=True)


def _serialize(job: dict[str, Any]) -> bytes:
    # arq's default is pickle, with which write access to Redis would mean running code here.
    return json.dumps(job, default=repr).encode()


async def _through_outages(step: Callable[[], Awaitable[None]]) -> None:
    last_complaint = None
    while True:
        try:
            await step()
            last_complaint = None
        except (RedisError, OSError, Refusal) as error:
            if str(error) != last_complaint:
                last_complaint = str(error)
                log.warning("The worker is waiting for the store: %s", error)
            await asyncio.sleep(_RETRY_SECONDS)
