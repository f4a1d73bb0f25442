import pytest
from playwright.sync_api import expect, sync_playwright

from support import needs
from support.office import Office

expect.set_options(timeout=20_000)


# Not for the whole session, because Playwright keeps an event loop in the main thread.
@pytest.fixture(scope="module")
def browser():
    chromium = needs.program(
        "chromium",
        "chromium-browser",
        "google-chrome",
        how="`apt install chromium`, or put Chrome on PATH as google-chrome",
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def stranger(browser, broker):
    """A tab that is not signed in. It may load nothing from elsewhere, and no script may fail."""
    problems = []

    def on_console(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    with browser.new_context(base_url=broker.url) as context:
        tab = context.new_page()
        tab.on("pageerror", problems.append)
        tab.on("console", on_console)
        tab.on("request", lambda sent: sent.url.startswith(broker.url) or problems.append(sent.url))
        tab.on(
            "dialog", lambda box: box.accept() if box.type == "confirm" else problems.append(box)
        )
        yield tab
    assert problems == []


@pytest.fixture
def tab(stranger, owner):
    stranger.goto(owner.post("/api/v1/sign-in-links")["url"])
    stranger.wait_for_url("/")
    return stranger


@pytest.fixture
def office(broker):
    return Office(broker)
