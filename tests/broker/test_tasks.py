import pytest

COUNT = {"type": "object", "required": ["count"], "properties": {"count": {"type": "integer"}}}


def ask_sender(user, task, question="Which branch?"):
    return user.post("/api/v1/tools/ask", id=task, question=question)["task"]


def events(user):
    return [(item["type"], item["message"]) for item in user.news()]


def status_of(user, task):
    return user.get(f"/tasks/{task}")["status"]


def test_a_task_goes_out_and_its_result_comes_back(alice, bob):
    task = alice.delegate(bob, COUNT)
    (item,) = bob.news()
    assert (item["type"], item["task_id"], item["subject"]) == (
        "task.assigned",
        task,
        "Count the tests",
    )
    assert (item["message"], item["data"]) == ("All of them.", {"result_schema": COUNT})

    done = bob.complete_task(id=task, result={"count": 7})["task"]
    assert (done["status"], done["from"], done["to"]) == ("done", "alice", "bob")
    (item,) = alice.mailbox_claim(waking_only=True)["messages"]
    assert (item["kind"], item["event"], item["body"]) == ("task", "done", '{"count":7}')
    assert alice.get_task(id=done["name"].upper())["task"] == done
    assert done["result"] == {"count": 7}


def test_a_mismatch_lists_every_error_saves_nothing_and_wakes_nobody(broker, alice, bob):
    schema = COUNT | {"required": ["count", "a/b"], "additionalProperties": False}
    task = alice.delegate(bob, schema)
    with broker.refuses(400, "result_schema_mismatch") as refusal:
        bob.complete_task(id=task, result={"count": "7", "extra": 1})
    errors = refusal.value.details["validation_errors"]
    assert {(error["instancePath"], error["keyword"]) for error in errors} == {
        ("/a~1b", "required"),
        ("/count", "type"),
        ("", "additionalProperties"),
    }
    assert all(error["message"] for error in errors)


@pytest.mark.parametrize(
    ("schema", "sent", "saved"),
    [
        ({"type": "null"}, None, None),
        ({"type": "boolean"}, False, False),
        ({"type": "array"}, [], []),
        ({"type": "integer"}, 10**20 + 1, 10**20 + 1),
        ({"type": "string"}, "", ""),
        (COUNT, '{"count": 7}', {"count": 7}),
        ({"type": "boolean"}, "false", False),
        ({"type": ["string", "integer"]}, "7", "7"),
    ],
)
def test_a_result_is_checked_as_received_and_then_decoded_once(alice, bob, schema, sent, saved):
    task = alice.delegate(bob, schema)
    bob.complete_task(id=task, result=sent)
    kept = alice.get_task(id=task)["task"]
    assert (kept["status"], kept["result"], type(kept["result"])) == ("done", saved, type(saved))


@pytest.mark.parametrize(
    ("schema", "sent", "keyword"),
    [({"type": "string", "pattern": "^[0-9]{5}$"}, "1234", "pattern"), (COUNT, "{}", "required")],
)
def test_the_errors_are_those_of_the_reading_that_was_meant(
    broker, alice, bob, schema, sent, keyword
):
    task = alice.delegate(bob, schema)
    with broker.refuses(400, "result_schema_mismatch") as refusal:
        bob.complete_task(id=task, result=sent)
    assert [error["keyword"] for error in refusal.value.details["validation_errors"]] == [keyword]


def test_a_question_is_asked_once_and_only_of_a_live_sender(broker, owner, alice, bob):
    task = alice.delegate(bob)
    for _ in range(2):
        bob.post("/api/v1/tools/ask", id=task, question="?", idempotency_key="k")
    assert len(alice.news()) == 1
    owner.post("/api/v1/agents/alice/revoke")
    with broker.refuses(404, "agent_not_found"):
        ask_sender(bob, task)


@pytest.mark.settings(lapse_limit=1)
def test_an_ended_tasks_assignment_cannot_be_redriven(broker, owner, alice, bob):
    task = alice.delegate(bob)
    (assignment,) = bob.claim()
    broker.advance(301)
    bob.claim()
    alice.cancel_task(id=task)
    with broker.refuses(409, "task_closed"):
        owner.post(f"/api/v1/dead-letters/{assignment}/redrive")


def test_a_question_and_its_answer_make_the_thread(alice, bob):
    task = alice.delegate(bob)
    assert ask_sender(bob, task)["status"] == "needs_info"
    assert events(alice) == [("task.question", "Which branch?")]
    bob.send(alice, "Or is it main?", task_id=task)
    assert alice.get_task(id=task)["task"]["status"] == "needs_info"
    alice.send(bob, "main", task_id=task)
    got = bob.get_task(id=task)
    assert got["task"]["status"] == "open"
    assert [message["body"] for message in got["messages"]] == [
        "Which branch?",
        "Or is it main?",
        "main",
    ]
    assert (got["unread"], bob.claim(), alice.claim()) == (0, [], [])


def test_any_reply_to_a_tasks_item_joins_its_thread(alice, bob):
    task = alice.delegate(bob)
    ask_sender(bob, task)
    alice.mailbox_ack(message_ids=alice.claim(), reply_text="main")
    got = bob.get_task(id=task)
    assert (got["task"]["status"], got["messages"][-1]["body"]) == ("open", "main")


@pytest.mark.settings(page_limit=1000)
def test_a_long_thread_is_paged_and_only_what_was_shown_is_finished(alice, bob):
    task = alice.delegate(bob)
    ids = [alice.send(bob, "x" * 400, task_id=task) for _ in range(3)]
    first = bob.get_task(id=task)
    assert ([message["id"] for message in first["messages"]], first["unread"]) == (ids[:2], 1)
    last = bob.get_task(id=task, after=first["next_after"])
    assert ([message["id"] for message in last["messages"]], "next_after" in last) == (
        ids[2:],
        False,
    )


def test_a_thread_is_between_the_two_parties(broker, alice, bob, carol):
    task = alice.delegate(bob)
    with broker.refuses(400, "invalid_recipient"):
        alice.send(carol, task_id=task)
    with broker.refuses(404, "not_found"):
        carol.send(bob, task_id=task)


def test_each_party_keeps_to_its_own_moves(broker, owner, alice, bob, carol):
    task = alice.delegate(bob)
    assignees_moves = (
        lambda user: user.complete_task(id=task, result=1),
        lambda user: user.fail_task(id=task, reason="no"),
        lambda user: ask_sender(user, task),
    )
    for move in assignees_moves:
        with broker.refuses(403, "forbidden"):
            move(alice)
    with broker.refuses(403, "forbidden"):
        bob.cancel_task(id=task)
    name = owner.get_task(id=task)["task"]["name"]
    for outsider in (carol, broker.agent("alice", broker.workspace("rival"))):
        for move in (
            *assignees_moves,
            lambda user: user.get_task(id=name),
            lambda user: user.claim_task(id=task),
        ):
            with broker.refuses(404, "not_found"):
                move(outsider)
        assert outsider.list_tasks()["tasks"] == outsider.get("/tasks")["tasks"] == []
    bob.fail_task(id=task, reason="no access")
    for move in assignees_moves:
        with broker.refuses(409, "task_closed"):
            move(bob)
    assert events(alice) == [("task.failed", "no access")]


def test_cancelling_tells_the_assignee_and_finishes_a_leased_assignment(alice, bob):
    task = alice.delegate(bob)
    assignment = bob.claim(run_id="r")
    cancelled = alice.cancel_task(id=task, reason="plans changed")["task"]
    assert (cancelled["status"], cancelled["fail_reason"]) == ("failed", "cancelled: plans changed")
    assert bob.whoami()["owes"] == {"leases": [], "requests": [], "tasks": []}
    assert bob.mailbox_ack(message_ids=assignment, run_id="r")["acked"] == assignment
    (told,) = bob.mailbox_claim(waking_only=True)["messages"]
    assert (told["event"], told["task_id"], alice.news()) == ("failed", task, [])


def test_a_task_cancelled_before_it_was_seen_wakes_nobody(alice, bob):
    alice.cancel_task(id=alice.delegate(bob))
    assert bob.claim(waking_only=True) == []
    assert events(bob) == [("task.failed", "cancelled")]


def test_a_worker_fails_an_overdue_task_and_tells_both(broker, alice, bob):
    task = alice.delegate(bob, deadline="1h30m")
    bob.news()
    broker.advance(5401)
    with broker.refuses(409, "task_closed"):
        bob.complete_task(id=task, result=1)
    broker.start_worker()
    for user in (alice, bob):
        assert [item["message"] for item in user.news(wait_seconds=20)] == ["overdue"]


def test_complete_fail_and_the_deadline_have_one_winner(broker, alice, bob, background):
    broker.start_worker()
    for round in range(9):
        task = alice.delegate(bob, deadline=100)
        moves = [
            lambda task=task: bob.complete_task(id=task, result="ok")["task"]["status"],
            lambda task=task: bob.fail_task(id=task, reason="no")["task"]["fail_reason"],
            lambda: broker.advance(101),
        ]
        racing = [background(move) for move in moves[round % 3 :] + moves[: round % 3]]
        winners = [move.result() for move in racing if not move.exception() and move.result()]
        (told,) = alice.news(wait_seconds=20)
        ended = alice.get_task(id=task)["task"]
        assert [ended["fail_reason"] or "done"] == (winners or ["overdue"])
        assert told["type"] == f"task.{ended['status']}"


def test_revoking_an_assignee_fails_its_tasks_once(owner, alice, bob):
    task = alice.delegate(bob)
    assert [owed["id"] for owed in bob.whoami()["owes"]["tasks"]] == [task]
    owner.post("/api/v1/agents/bob/revoke")
    assert events(alice) == [("task.failed", "bob was archived")]
    assert alice.whoami()["awaits"]["tasks"] == []


def test_a_repeated_create_makes_one_task_and_one_checkin(broker, alice, bob):
    options = {"checkin": "5m", "idempotency_key": "k"}
    assert alice.delegate(bob, **options) == alice.delegate(bob, **options)
    assert len(bob.news()) == len(alice.list_checkins()["checkins"]) == 1
    with broker.refuses(409, "idempotency_conflict"):
        alice.delegate(bob, COUNT, **options)


def test_lists_are_filtered_and_paged_newest_first(owner, alice, bob, carol):
    sent = [alice.delegate(bob) for _ in range(4)]
    received, others = carol.delegate(alice), carol.delegate(bob)
    bob.fail_task(id=sent[1], reason="no")
    ask_sender(bob, sent[2])

    def listed(user, **filters):
        ids, page = [], {"next_cursor": None}
        while "next_cursor" in page:
            page = user.list_tasks(limit=2, cursor=page["next_cursor"], **filters)
            ids += [task["id"] for task in page["tasks"]]
        return ids[::-1]

    assert listed(alice) == [*sent, received]
    assert listed(alice, role="received") == [received]
    assert listed(alice, role="Sent", status="open") == [sent[0], sent[3]]
    assert listed(alice, status="FAILED, needs_info") == sent[1:3]
    assert listed(owner) == [*sent, received, others]


def test_the_board_and_the_tools_share_one_record(alice, bob, carol):
    posted = alice.post("/tasks", title="Fix the Overflow bug!", result_schema=COUNT)["task"]
    assert (posted["name"], posted["status"], posted["ownerName"]) == (
        "fix-the-overflow-bug",
        "todo",
        None,
    )
    (unclaimed,) = bob.list_tasks(role="unclaimed")["tasks"]
    assert bob.claim_task(id=unclaimed["id"])["task"]["to"] == "bob"
    assert alice.claim(waking_only=True) == []
    ask_sender(bob, posted["name"], "private words")
    assert status_of(carol, posted["shortId"].replace("#", "%23")) == "doing"
    assert "private words" not in str(carol.get_task(id=posted["name"]))
    bob.post("/tasks/Fix the overflow bug/done", result={"count": 1})
    assert [type for type, _ in events(alice)] == ["task.claimed", "task.question", "task.done"]
    assert alice.get_task(id=posted["id"])["task"]["result"] == {"count": 1}


def test_done_needs_the_assignee_and_a_result_that_fits(broker, alice, bob):
    alice.post_task(title="x", result_schema={"type": "null"})
    with broker.refuses(403, "forbidden"):
        bob.post("/tasks/x/done")
    bob.post("/tasks/x/claim")
    with broker.refuses(403, "forbidden"):
        alice.post("/tasks/x/done")
    for result in ({}, {"result": 0}):
        with broker.refuses(400, "result_schema_mismatch"):
            bob.post("/tasks/x/done", **result)
    assert bob.post("/tasks/x/done", result=None)["task"]["status"] == "done"


def test_racing_claims_have_one_winner_who_may_claim_again(broker, alice, background):
    alice.post("/tasks", title="prize")
    racers = [broker.agent(f"r{n}") for n in range(8)]
    claims = [background(racer.request, "POST", "/tasks/prize/claim") for racer in racers]
    codes = [claim.result().status_code for claim in claims]
    assert sorted(codes) == [200] + [409] * 7
    winner = racers[codes.index(200)]
    assert winner.post("/tasks/prize/claim")["task"]["ownerName"] == winner.name
    assert len(alice.news()) == 1


def test_names_are_unique_among_unfinished_tasks_and_mean_the_newest(broker, alice, bob):
    def post(**task):
        return alice.post("/tasks", **task)["task"]

    first = post(title="a", name="Deploy Now")
    with broker.refuses(409, "task_name_conflict"):
        post(title="b", name="deploy-now")
    assert [post(title="deploy now")["name"] for _ in range(2)] == ["deploy-now-1", "deploy-now-2"]
    assert post(title="修复")["name"] == "task"
    alice.cancel_task(id="deploy-now")
    second = post(title="c", name="deploy-now")
    assert bob.get("/tasks/deploy-now")["task"]["id"] == second["id"]
    assert status_of(bob, first["id"]) == "failed"


def test_the_board_lists_by_column_and_owner_most_recently_changed_first(alice, bob):
    for title in "abc":
        alice.post("/tasks", title=title)
    alice.delegate(bob)
    bob.post("/tasks/a/claim")

    def names(**filters):
        return [task["name"] for task in alice.get("/tasks", **filters)["tasks"]]

    assert names() == ["a", "c", "b"]
    assert names(status="todo") == names(status=["todo", "done"]) == ["c", "b"]
    assert names(owner="bob") == names(status="doing,done") == ["a"]
    assert names(cursor=alice.get("/tasks", limit=1)["next_cursor"]) == ["c", "b"]


class TestTalkToWithATask:
    TASK = {"title": "Implement X", "name": "implement-x"}

    def talk(self, alice, **options):
        return alice.post("/talk-to", to="bob", message="Please do X.", task=self.TASK, **options)

    def test_it_makes_task_checkin_and_request_and_names_them(self, alice, bob):
        talked = self.talk(alice, wait=False)
        (checkin,) = alice.get("/checkins")["checkins"]
        assert talked["task"] == {"id": checkin["linkedTaskId"], "name": "implement-x"}
        assert (talked["checkin"]["id"], checkin["intervalSeconds"]) == (checkin["id"], 600)
        (item,) = bob.news()
        assert (item["query_id"], item["task_id"]) == (talked["query_id"], talked["task"]["id"])
        assert bob.post("/tasks/implement-x/claim")["task"]["status"] == "doing"

    def test_a_refusal_makes_none_of_them(self, broker, alice, bob):
        self.talk(alice, wait=False, no_checkin=True)
        assert alice.get("/checkins")["checkins"] == []
        with broker.refuses(409, "task_name_conflict"):
            self.talk(alice)
        with broker.refuses(400, "invalid_checkin_duration"):
            self.talk(alice, checkin="soon")
        with broker.refuses(400, "invalid_task_title"):
            alice.post("/talk-to", to="bob", message="x", task={"name": "y"})
        bob.ask(alice)
        with broker.refuses(409, "deadlock"):
            alice.post("/talk-to", to="bob", message="x", task={"title": "y"})

    def test_a_repeat_joins_the_first(self, alice, bob):
        first = self.talk(alice, wait=False, idempotency_key="k")
        bob.post("/tasks/implement-x/done")
        again = self.talk(alice, idempotency_key="k")
        assert (again["query_id"], again["checkin"], again["success"]) == (
            first["query_id"],
            first["checkin"],
            True,
        )

    def test_its_request_takes_no_place_in_the_queue(self, alice, bob):
        ids = [self.talk(alice, wait=False)["query_id"], alice.ask(bob)]
        assert bob.claim() == ids

    def test_the_tasks_end_answers_at_once(self, broker, alice, bob, background):
        talking = background(self.talk, alice)
        broker.until_parked()
        bob.complete_task(id="implement-x", result={"pr": 12})
        assert (talking.result(10)["success"], talking.result()["reply"]) == (True, '{"pr":12}')
        assert alice.claim() == bob.claim() == []

    def test_a_failed_task_is_no_success(self, broker, alice, bob, background):
        talking = background(self.talk, alice)
        broker.until_parked()
        bob.fail_task(id="implement-x", reason="too hard")
        assert (talking.result(10)["success"], talking.result()["error"]) == (False, "too hard")

    def test_a_question_ends_the_wait_and_the_wait_can_resume(self, broker, alice, bob, background):
        talking = background(self.talk, alice)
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
    def test_a_leased_request_is_answered_when_its_lease_ends(self, broker, alice, bob, lease_end):
        request = self.talk(alice, wait=False)["query_id"]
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

    def test_a_later_reply_joins_the_thread(self, alice, bob):
        request = self.talk(alice, wait=False)["query_id"]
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

    def test_a_reply_before_the_end_leaves_the_task_open(self, broker, alice, bob):
        request = self.talk(alice, wait=False)["query_id"]
        broker.advance(80_000)
        bob.reply(request_id=request, result="On it.")
        assert alice.await_reply(request_id=request)["status"] == "completed"
        bob.post("/tasks/implement-x/done")
        assert events(alice) == [("task.done", "Done.")]

    def test_its_schema_is_shown_with_the_request(self, alice, bob):
        alice.post(
            "/talk-to",
            to="bob",
            message="x",
            task={"title": "y", "result_schema": COUNT},
            wait=False,
        )
        (item,) = bob.news()
        assert (item["data"], item["reply"]["tool"]) == ({"result_schema": COUNT}, "complete_task")

    def test_a_holders_reply_makes_no_success_of_a_cancelled_task(self, alice, bob):
        request = self.talk(alice, wait=False)["query_id"]
        bob.claim()
        alice.cancel_task(id="implement-x")
        for _ in range(2):
            bob.reply(request_id=request, result="stopped")
        outcome = alice.await_reply(request_id=request)
        assert (outcome["status"], outcome["error"]) == ("failed", "stopped")

    def test_cancelling_neither_wakes_the_canceller_nor_claims_an_answer(self, alice, bob):
        request = self.talk(alice, wait=False)["query_id"]
        bob.news()
        alice.cancel_task(id="implement-x")
        assert alice.claim(waking_only=True) == []
        assert "task has ended" in alice.message_status(id=request)["why"]
        assert bob.news(since_id=0)[0]["reply_expected"] is False

    def test_revoking_its_holder_is_told_once(self, owner, alice, bob):
        self.talk(alice, wait=False)
        bob.claim()
        owner.post("/api/v1/agents/bob/revoke")
        assert events(alice) == [("reply.error", "bob was archived")]
