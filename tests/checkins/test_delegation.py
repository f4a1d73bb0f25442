"""/talk-to with a task: one step makes a task, a checkin and a request."""

import pytest

from support.tasks import COUNT, ask_sender, events

TASK = {"title": "Implement X", "name": "implement-x"}


def talk(alice, **options):
    return alice.post("/talk-to", to="bob", message="Please do X.", task=TASK, **options)


def test_it_makes_task_checkin_and_request_and_names_them(alice, bob):
    talked = talk(alice, wait=False)
    (checkin,) = alice.get("/checkins")["checkins"]
    assert talked["task"] == {"id": checkin["linkedTaskId"], "name": "implement-x"}
    assert (talked["checkin"]["id"], checkin["intervalSeconds"]) == (checkin["id"], 600)
    (item,) = bob.news()
    assert (item["query_id"], item["task_id"]) == (talked["query_id"], talked["task"]["id"])
    assert bob.post("/tasks/implement-x/claim")["task"]["status"] == "doing"


def test_a_refusal_makes_none_of_them(broker, alice, bob):
    talk(alice, wait=False, no_checkin=True)
    assert alice.get("/checkins")["checkins"] == []
    with broker.refuses(409, "task_name_conflict"):
        talk(alice)
    with broker.refuses(400, "invalid_checkin_duration"):
        talk(alice, checkin="soon")
    with broker.refuses(400, "invalid_task_title"):
        alice.post("/talk-to", to="bob", message="x", task={"name": "y"})
    bob.ask(alice)
    with broker.refuses(409, "deadlock"):
        alice.post("/talk-to", to="bob", message="x", task={"title": "y"})


def test_a_repeat_joins_the_first(alice, bob):
    first = talk(alice, wait=False, idempotency_key="k")
    bob.post("/tasks/implement-x/done")
    again = talk(alice, idempotency_key="k")
    assert (again["query_id"], again["checkin"], again["success"]) == (
        first["query_id"],
        first["checkin"],
        True,
    )


def test_its_request_takes_no_place_in_the_queue(alice, bob):
    ids = [talk(alice, wait=False)["query_id"], alice.ask(bob)]
    assert bob.claim() == ids


def test_the_tasks_end_answers_at_once(broker, alice, bob, background):
    talking = background(talk, alice)
    broker.until_parked()
    bob.complete_task(id="implement-x", result={"pr": 12})
    assert (talking.result(10)["success"], talking.result()["reply"]) == (True, '{"pr":12}')
    assert alice.claim() == bob.claim() == []


def test_a_failed_task_is_no_success(broker, alice, bob, background):
    talking = background(talk, alice)
    broker.until_parked()
    bob.fail_task(id="implement-x", reason="too hard")
    assert (talking.result(10)["success"], talking.result()["error"]) == (False, "too hard")


def test_a_question_ends_the_wait_and_the_wait_can_resume(broker, alice, bob, background):
    talking = background(talk, alice)
    broker.until_parked()
    ask_sender(bob, "implement-x")
    talked = talking.result(10)
    assert (talked["success"], talked["state"], talked["question"]) == (
        False,
        "needs_info",
        "Which branch?",
    )
    assert talked["unread"] == 0
    alice.send(bob, "main", task_id="implement-x")
    resumed = background(alice.await_reply, request_id=talked["query_id"])
    broker.until_parked()
    bob.complete_task(id="implement-x", result="merged")
    assert resumed.result(10)["result"] == "merged"


@pytest.mark.parametrize("lease_end", ["reply", "ack", "release", "lapse"])
def test_a_leased_request_is_answered_when_its_lease_ends(broker, alice, bob, lease_end):
    request = talk(alice, wait=False)["query_id"]
    bob.claim(run_id="r")
    bob.post("/tasks/implement-x/done")
    assert alice.get(f"/query/{request}")["status"] == "processing"
    {
        "reply": lambda: bob.mailbox_ack(message_ids=[request], reply_text="In my words."),
        "ack": lambda: bob.mailbox_ack(message_ids=[request]),
        "release": lambda: bob.mailbox_release(run_id="r"),
        "lapse": lambda: broker.advance(301),
    }[lease_end]()
    assert bob.claim() == []
    expected = "In my words." if lease_end == "reply" else "Done."
    assert alice.await_reply(request_id=request, wait_seconds=0)["result"] == expected


def test_a_later_reply_joins_the_thread(alice, bob):
    request = talk(alice, wait=False)["query_id"]
    bob.post("/tasks/implement-x/done")
    for _ in range(2):
        bob.reply(request_id=request, result="One more thing.")
    thread = alice.get_task(id="implement-x")
    assert [message["body"] for message in thread["messages"]] == [
        "Please do X.",
        "One more thing.",
    ]
    assert thread["unread"] == 0
    assert alice.await_reply(request_id=request)["result"] == "Done."


def test_a_reply_before_the_end_leaves_the_task_open(broker, alice, bob):
    request = talk(alice, wait=False)["query_id"]
    broker.advance(80_000)
    bob.reply(request_id=request, result="On it.")
    assert alice.await_reply(request_id=request)["status"] == "completed"
    bob.post("/tasks/implement-x/done")
    assert events(alice) == [("task.done", "Done.")]


def test_its_schema_is_shown_with_the_request(alice, bob):
    alice.post(
        "/talk-to",
        to="bob",
        message="x",
        task={"title": "y", "result_schema": COUNT},
        wait=False,
    )
    (item,) = bob.news()
    assert (item["data"], item["reply"]["tool"]) == ({"result_schema": COUNT}, "complete_task")


def test_a_holders_reply_makes_no_success_of_a_cancelled_task(alice, bob):
    request = talk(alice, wait=False)["query_id"]
    bob.claim()
    alice.cancel_task(id="implement-x")
    for _ in range(2):
        bob.reply(request_id=request, result="stopped")
    outcome = alice.await_reply(request_id=request)
    assert (outcome["status"], outcome["error"]) == ("failed", "stopped")


def test_cancelling_neither_wakes_the_canceller_nor_claims_an_answer(alice, bob):
    request = talk(alice, wait=False)["query_id"]
    bob.news()
    alice.cancel_task(id="implement-x")
    assert alice.claim(waking_only=True) == []
    assert "task has ended" in alice.message_status(id=request)["why"]
    assert bob.news(since_id=0)[0]["reply_expected"] is False


def test_revoking_its_holder_is_told_once(owner, alice, bob):
    talk(alice, wait=False)
    bob.claim()
    owner.post("/api/v1/agents/bob/revoke")
    assert events(alice) == [("reply.error", "bob was archived")]
