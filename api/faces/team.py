"""The team routes for talking: /talk-to, /news-to, /news and /query."""

from functools import partial
from typing import Literal, Self

from pydantic import Field, model_validator

from bellpull.api.fields import (
    Address,
    Addresses,
    Count,
    Cursor,
    Duration,
    Id,
    JsonObject,
    TaskName,
    TaskRef,
    Text,
    Title,
    Token,
    Wait,
)
from bellpull.api.inputs import Arguments, Input
from bellpull.api.operation import AGENT, MEMBER, Call, operation
from bellpull.api.operations.delegation import CHECKIN_ERROR_CODES
from bellpull.api.operations.news import News, ReadNews
from bellpull.api.outputs import Result, Time, View, optional
from bellpull.api.route import Route
from bellpull.broker import news, requests
from bellpull.broker.errors import Code
from bellpull.broker.messages import sending
from bellpull.broker.model import json_text
from bellpull.broker.tasks.models import draft
from bellpull.checkins import delegation
from bellpull.checkins.models import Plan

TeamRoute = partial(Route, epoch_times=True)

_DEADLINE_SECONDS = 3600
_TASK_DEADLINE_SECONDS = 86_400
_LONGEST_TIMEOUT_MS = 600_000
# In an item's `data` these are the broker's word, so a sender's own are left out.
_VOUCHED = ("from", "to", "query_id", "in_reply_to")


class AttachedTask(Input):
    title: Title
    name: TaskName | None = None
    description: Text | None = None
    result_schema: JsonObject | None = None


class TalkTo(Input):
    error_codes = {"task.title": Code.INVALID_TASK_TITLE, **CHECKIN_ERROR_CODES}

    to: Address
    message: Text
    timeout: float = Field(120_000, ge=0, description="Milliseconds to wait; at most 600,000.")
    wait: bool = True
    task: AttachedTask | None = Field(None, description="Makes a task and a checkin on it.")
    checkin: Duration = 600
    checkin_iters: Count | None = None
    no_checkin: bool = False
    idempotency_key: Token | None = None

    @model_validator(mode="after")
    def _supervises_a_task(self) -> Self:
        if self.task is None and self.model_fields_set & {"checkin", "checkin_iters"}:
            raise ValueError("a checkin needs a task to watch; add task: {title, name}")
        return self

    @property
    def wait_seconds(self) -> float | None:
        return min(self.timeout, _LONGEST_TIMEOUT_MS) / 1000 if self.wait else None


class Made(View):
    id: str
    name: str | None = optional()


class Talked(Result):
    success: bool = Field(description="True only when `reply` is the recipient's answer.")
    status: requests.RequestStatus
    state: str | None = optional()
    sender: str = Field(serialization_alias="from")
    reply: str | None = optional()
    question: str | None = optional()
    error: str | None = optional()
    query_id: str
    task: Made | None = optional()
    checkin: Made | None = optional()

    @classmethod
    def of(cls, request: requests.Request) -> "Talked":
        return cls(
            success=request.status == "completed",
            status=request.status,
            state=request.progress,
            sender=request.to_name,
            reply=request.answer and request.answer.body,
            question=request.question,
            error=request.error,
            query_id=request.id,
        )


@operation(AGENT)
async def team_talk_to(call: Call, args: TalkTo) -> Talked:
    """Ask one agent and wait for its answer. After a timeout, follow it at /query/{id}."""
    if args.task:
        return await _talk_with_task(call, args, args.task)
    request = await requests.ask(
        call,
        args.to,
        args.message,
        deadline_seconds=_DEADLINE_SECONDS,
        wait_seconds=args.wait_seconds,
        idempotency_key=args.idempotency_key,
    )
    return Talked.of(request)


async def _talk_with_task(call: Call, args: TalkTo, task: AttachedTask) -> Talked:
    plan = Plan(interval_seconds=args.checkin, max_iterations=args.checkin_iters)
    made, request = await delegation.assign_and_ask(
        call,
        args.to,
        args.message,
        await draft(call, call.checker, on_board=True, **dict(task)),
        None if args.no_checkin else plan,
        deadline_seconds=_TASK_DEADLINE_SECONDS,
        wait_seconds=args.wait_seconds,
        idempotency_key=args.idempotency_key,
    )
    talked = Talked.of(request)
    talked.task = Made.model_validate(made.task)
    talked.checkin = Made(id=made.checkin.id) if made.checkin else None
    return talked


class NewsTo(Input):
    literal_fields = frozenset({"message"})

    to: Addresses
    message: str | None = None
    data: JsonObject | None = None
    trigger: bool = Field(False, description="True wakes the recipient.")
    in_reply_to: Id | None = None
    task_id: TaskRef | None = Field(None, description="Adds it to that task's thread.")
    idempotency_key: Token | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.message and self.data is None:
            raise ValueError("give message, data or both")
        return self


class Accepted(Result):
    success: bool = True
    status: Literal["accepted"] = "accepted"
    kind: Literal["notify"] = "notify"
    reply_expected: bool = False
    id: str
    to: str
    wake: sending.WakeOutlook
    sent: list[sending.Receipt] | None = optional(description="With several recipients.")


@operation(AGENT)
async def news_to(call: Call, args: NewsTo) -> Accepted:
    """Put a message in an agent's news. It is woken only with `trigger`."""
    message = sending.Draft(
        body=args.message or "",
        data_json=None if args.data is None else json_text(args.data),
        wake=args.trigger,
        in_reply_to=args.in_reply_to,
        task_id=args.task_id,
    )
    first, *others = receipts = await sending.post(call, args.to, message, args.idempotency_key)
    return Accepted(id=first.id, to=first.to, wake=first.wake, sent=receipts if others else None)


class TeamNews(ReadNews):
    since: Cursor | None = Field(None, description="Deprecated: a time in epoch milliseconds.")


class TeammateNews(TeamNews):
    agent: Address


async def _feed(call: Call, args: TeamNews, agent: str | None = None) -> News:
    since_ms = args.since if args.since_id is None else None
    feed = await news.read_after(
        call, args.since_id or 0, args.limit, args.wait_seconds, since_ms=since_ms, agent=agent
    )
    page = News.of(feed)
    for item in page.items:
        if not isinstance(item.data, dict):
            continue
        # This face's readers look for these in `data`.
        known = {
            "from": item.sender,
            "to": item.to,
            "message": item.message,
            "query_id": item.query_id,
            "in_reply_to": item.in_reply_to,
        }
        item.data = {name: value for name, value in item.data.items() if name not in _VOUCHED}
        item.data |= {name: value for name, value in known.items() if value}
    return page


@operation(AGENT)
async def own_news(call: Call, args: TeamNews) -> News:
    """What you received and sent after a cursor. It finishes nothing."""
    return await _feed(call, args)


@operation(MEMBER)
async def teammate_news(call: Call, args: TeammateNews) -> News:
    """A teammate's activity, without the text of conversations that you are not part of."""
    return await _feed(call, args, args.agent)


class GetQuery(Input):
    id: Id
    wait: Wait = Field(0, description="Seconds to wait for its end.")


class QueryResult(View):
    result: str


class Query(Result):
    query_id: str
    status: requests.RequestStatus | Literal["processing"]
    agent: str
    created_at: Time
    completed_at: Time | None = optional()
    result: QueryResult | None = optional()
    question: str | None = optional()
    error: str | None = optional()
    late: bool = optional(False)


@operation(MEMBER)
async def get_query(call: Call, args: GetQuery) -> Query:
    """A request's state and outcome, for either party."""
    request = await requests.look(call, args.id, args.wait)
    started = request.progress not in (None, "queued", "dispatching")
    return Query(
        query_id=request.id,
        status="processing" if started else request.status,
        agent=request.to_name,
        created_at=request.created_at,
        completed_at=request.ended_at,
        result=request.answer and QueryResult(result=request.answer.body),
        question=request.question,
        error=request.error,
        late=request.late,
    )


def _time_cursor_warning(arguments: Arguments) -> str | None:
    return "Use since_id in place of since." if "since" in arguments else None


ROUTES = [
    TeamRoute("POST", "/news-to", news_to, 202),
    TeamRoute("POST", "/talk-to", team_talk_to, aliases={"agent": "to"}),
    TeamRoute("GET", "/news", own_news, deprecation=_time_cursor_warning),
    TeamRoute("GET", "/agents/{agent}/news", teammate_news, deprecation=_time_cursor_warning),
    TeamRoute("GET", "/query/{id}", get_query),
    TeamRoute(
        "POST",
        "/message",
        news_to,
        aliases={"agent": "to"},
        deprecation=lambda _: "Use /talk-to or /news-to in place of /message.",
    ),
]
