import pytest

HOOK = ("webhook", "--url", "http://127.0.0.1:9/wake")
SECRET = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="


@pytest.fixture(autouse=True)
def key_files(broker, bob):
    broker.save_keys(bob)


def test_a_local_delivery_is_set_shown_tested_and_removed(commands):
    def delivery(*args):
        return commands.json("agent", "delivery", "bob", *args)

    machine = commands.json("watch", "--status", exit_code=1)["machine"]
    local = ("local", "--driver", "TMUX", "--target", " %3 ")
    assert delivery(*local, "--wake-budget", "7", "--concurrency", "2") == {
        "delivery": {"mode": "local", "driver": "tmux", "target": "%3", "machine": machine},
        "wake_budget": 7,
        "concurrency": 2,
    }
    assert "target: %3" in commands.on_terminal("agent", "delivery", "bob")
    tested = delivery(*local, "--machine", "any", "--test")
    assert ("machine" in tested["delivery"], tested["test"]["wake"]) == (False, "queued")
    assert delivery("none")["delivery"] == {"mode": "none"}


@pytest.mark.parametrize(
    ("auth", "typed"), [("bearer", SECRET), ("hmac", SECRET), ("headers", f'{{"X-K": "{SECRET}"}}')]
)
def test_a_webhooks_secret_comes_from_a_pipe_and_is_not_shown(commands, auth, typed):
    shown = commands.json("agent", "delivery", "bob", *HOOK, "--auth", auth, stdin=typed.encode())
    assert shown["delivery"] == {"mode": "webhook", "url": HOOK[2], "auth_type": auth}


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        (("webhook",), "needs --url"),
        ((*HOOK, "--auth", "headers"), "must be JSON"),
        (("--target", "%3"), "--target goes with"),
        (("local", "--driver", "screen", "--target", "1"), "tmux, herdr"),
        (("local", "--driver", "tmux", "--target", "main:1"), "such as %3"),
    ],
)
def test_a_mistake_is_named(commands, args, advice):
    assert advice in commands.error("agent", "delivery", "bob", *args)


@pytest.mark.parametrize("mode", ["hermes", "routine"])
def test_a_pushed_delivery_takes_its_key_from_a_pipe(commands, alice, mode):
    args = ("agent", "delivery", "bob", mode, "--url", HOOK[2], "--allow-from", "Alice")
    shown = commands.json(*args, stdin=SECRET.encode())
    assert shown["delivery"] == {"mode": mode, "url": HOOK[2], "auth_type": "bearer"}
    assert shown["allow_from"] == ["alice"]
