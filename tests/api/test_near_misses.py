"""What models and people really send, where it is a little off."""

import pytest

from support.tasks import ask_sender, status_of


def test_a_cursor_of_0_is_the_first_page(alice, bob):
    alice.delegate(bob, checkin="1h")
    alice.post_task(title="t")
    assert len(alice.list_tasks(cursor=0)["tasks"]) == 2
    assert len(alice.list_checkins(cursor=0)["checkins"]) == 1
    assert len(alice.get("/tasks", cursor=0)["tasks"]) == 1


@pytest.mark.parametrize(
    ("tool", "sent", "meant"),
    [
        ("reply", "body", "result"),
        ("send_message", "message", "body"),
        ("send_message", "trigger", "wake"),
        ("send_message", "recipient_agent_id", "to"),
        ("talk_to", "timeout", "wait_seconds"),
    ],
)
def test_another_faces_word_suggests_its_meaning_here(broker, alice, tool, sent, meant):
    with broker.refuses(400, "unknown_field") as refusal:
        alice.post(f"/api/v1/tools/{tool}", **{sent: "x"})
    assert refusal.value.details["suggestion"] == meant


def test_a_news_items_number_works_as_its_id_for_its_reader_only(broker, alice, bob, carol):
    mail, request = alice.send(bob), alice.ask(bob)
    first, second = (item["id"] for item in bob.news())
    assert (
        bob.send_message(to="alice", body="x", in_reply_to=first)["message"]["in_reply_to"] == mail
    )
    assert bob.reply(request_id=second, result="yes")["request_id"] == request
    with broker.refuses(404, "not_found"):
        carol.message_status(id=first)


def test_a_brief_pasted_into_curl_may_have_real_line_ends(alice, bob):
    alice.http.post("/news-to", content='{"to": "bob", "message": "one\n\ttwo"}').raise_for_status()
    assert bob.news()[0]["message"] == "one\n\ttwo"


def test_news_to_answers_a_tasks_question(alice, bob):
    task = alice.delegate(bob)
    ask_sender(bob, task)
    alice.post("/news-to", to="bob", message="main", task_id=task)
    assert (alice.get_task(id=task)["task"]["status"], status_of(alice, task)) == ("open", "doing")


def test_addresses_may_have_a_space_and_a_stray_at_is_explained(broker, alice):
    ops = broker.agent("ops", roles=["ops"])
    for address in ("role: ops", f"agent: {ops.id}"):
        assert alice.send_message(to=address, body="x")["sent"][0]["to"] == "ops"
    task = {"title": "t", "description": "d", "result_schema": {}, "input": {}}
    with broker.refuses(404, "agent_not_found") as refusal:
        alice.create_task(to="@ops", **task)
    assert refusal.value.details["suggestion"] == "ops"
    assert alice.create_task(to="ops", **task)["task"]["status"] == "open"


def test_a_misspelt_tool_suggests_the_real_one(broker, alice):
    with broker.refuses(404, "not_found") as refusal:
        alice.post("/api/v1/tools/talk-to")
    assert refusal.value.details["suggestion"] == "talk_to"


def test_whoami_always_says_whether_a_watcher_is_online(alice):
    assert (alice.whoami()["watcher_online"], alice.whoami()["watcher_last_seen_at"]) == (
        False,
        None,
    )
