"""The store's clock, jumping by a day."""

import pytest

from support.waiting import eventually

DAY = 86_400


def firings(agent):
    return [item["data"]["iteration_count"] for item in agent.news(since_id=0)]


def test_a_jump_ahead_ends_each_timer_once_and_loses_no_mail(broker, alice, bob, carol):
    held = alice.send(bob)
    bob.claim()
    request, task = alice.ask(bob), alice.delegate(bob, deadline="1h")
    carol.create_checkin(interval="1m")
    broker.advance(DAY)
    broker.start_worker()

    eventually(lambda: alice.whoami()["unread"] == 2 and firings(carol))
    ended = {item["type"]: item["query_id"] or item["task_id"] for item in alice.news()}
    assert ended == {"reply.error": request, "task.failed": task}
    (message,) = bob.mailbox_claim(message_ids=[held])["messages"]
    assert (message["attempts"], firings(carol)) == (2, [1])


def test_a_jump_back_keeps_the_order_and_only_lengthens_a_lease(broker, alice, bob):
    held, earlier = alice.send(bob), alice.send(bob)
    bob.claim(limit=1, lease_seconds=60)
    broker.advance(-DAY)
    later = alice.send(bob)
    assert [item["message_id"] for item in bob.news(since_id=0)] == [held, earlier, later]
    broker.advance(61)
    assert bob.claim() == [earlier, later]
    broker.advance(DAY)
    assert bob.claim() == [held, earlier, later]


def test_a_jump_back_neither_repeats_nor_undoes_what_has_happened(broker, alice, bob, carol):
    broker.start_worker()
    request = alice.ask(bob)
    carol.create_checkin(interval="1h")
    broker.advance(3601)
    eventually(lambda: firings(carol) and alice.whoami()["unread"])

    broker.advance(-DAY)
    assert alice.await_reply(request_id=request)["status"] == "expired"
    # Its expiry shows that the worker has been through the same hour again.
    alice.ask(bob)
    broker.advance(DAY)
    assert len(alice.news(wait_seconds=20)) == 1
    assert firings(carol) == [1]


@pytest.mark.settings(rate_limit=2)
def test_a_clock_set_back_does_not_stretch_the_rate_limits_minute(broker, alice, bob):
    alice.send(bob)
    broker.advance(-3600)
    alice.send(bob)
    broker.advance(120)
    alice.send(bob)
    assert bob.whoami()["unread"] == 3
