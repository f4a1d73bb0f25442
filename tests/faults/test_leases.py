"""The edges of a lease that the mailbox's own tests leave."""


def test_two_processes_with_one_run_id_are_one_holder(broker, alice, bob):
    id = alice.send(bob)
    bob.claim(run_id="shared", lease_seconds=1)
    broker.advance(2)
    assert bob.claim(run_id="shared") == [id]
    held = {"message_ids": [id], "run_id": "shared"}
    assert bob.mailbox_ack(**held, reply_text="from the stale one")["acked"] == [id]
    with broker.refuses(400, "reply_no_new_messages"):
        bob.mailbox_ack(**held, reply_text="from the fresh one")
    assert len(alice.news()) == 1


def test_the_largest_batch_can_be_extended_released_lapsed_and_acked(broker, alice, bob):
    ids = [alice.send(bob) for _ in range(100)]
    held = {"message_ids": ids, "run_id": "r"}
    assert bob.claim(**held) == bob.mailbox_extend(**held)["extended"] == ids
    assert bob.mailbox_release(**held)["released"] == bob.claim() == ids
    broker.advance(301)
    assert bob.claim(**held) == bob.mailbox_ack(**held, reply_text="all done")["acked"] == ids
