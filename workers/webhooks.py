"""Posting wakes to webhooks."""

import asyncio
import hmac
import time
from base64 import b64encode
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx
from pydantic_core import to_json

from bellpull.broker.store import Session
from bellpull.broker.times import iso
from bellpull.broker.wakes import webhooks
from bellpull.broker.wakes.deliveries import signing_key
from bellpull.broker.wakes.models import Wake
from bellpull.broker.wakes.webhooks import Failure
from bellpull.workers.outbound import Forbidden, Outbound

_TIMEOUT_SECONDS = 5
_LONGEST_RETRY_AFTER = 3600


async def post_wakes(outbound: Outbound, session: Session, ids: list[str]) -> None:
    """Each wake is settled as soon as its own endpoint answers, whatever the others do."""

    async def post_and_settle(wake: Wake) -> None:
        await webhooks.settle(session, wake.id, await _post(outbound, wake))

    await asyncio.gather(*map(post_and_settle, await webhooks.take(session, ids)))


async def _post(outbound: Outbound, wake: Wake) -> Failure | None:
    body = to_json(
        {
            "id": wake.id,
            "type": "bellpull.wake",
            "agent": wake.agent_name,
            "reason": wake.reason,
            "task_id": wake.task_id,
            "notice": wake.notice,
            "created_at": iso(wake.created_at),
        }
    )
    url, may_be_private = wake.delivery.url or "", wake.delivery.may_be_private
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            response = await outbound.post(url, _headers(wake, body), body, may_be_private)
    except Forbidden as why:
        return Failure(error=f"its webhook leads to {why}")
    except TimeoutError:
        return Failure(error=f"its webhook did not answer within {_TIMEOUT_SECONDS} s")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError):
        return Failure(error="its webhook could not be reached")
    if response.is_success:
        return None
    return Failure(
        error=f"its webhook answered {response.status_code}",
        retry_after_ms=_retry_after_ms(response.headers.get("retry-after", "")),
        final=response.status_code == 410,
    )


def _headers(wake: Wake, body: bytes) -> dict[str, str]:
    auth, timestamp = wake.auth, str(int(time.time()))
    headers = {
        **(auth.headers or {}),
        "content-type": "application/json",
        "webhook-id": wake.id,
        "webhook-timestamp": timestamp,
    }
    if auth.token:
        headers["authorization"] = f"Bearer {auth.token}"
    if auth.secret:
        signed = f"{wake.id}.{timestamp}.".encode() + body
        signature = hmac.digest(signing_key(auth.secret), signed, "sha256")
        headers["webhook-signature"] = f"v1,{b64encode(signature).decode()}"
    return headers


def _retry_after_ms(header: str) -> int | None:
    with suppress(ValueError, OverflowError):
        date = None if header.isdigit() else parsedate_to_datetime(header)
        seconds = date.timestamp() - time.time() if date else int(header)
        return round(min(max(seconds, 0), _LONGEST_RETRY_AFTER) * 1000)
    return None
