"""Everything that is ever typed into a pane.

Each notice is one line of ASCII that would do nothing in a shell, and opens no menu in an agent:
it has no metacharacter or `@`, and does not start with `/`, `!` or a command's name.
"""

MAIL = "You have new bellpull mail. Call read_news."
LAPSED = "Your lease on bellpull mail lapsed. Call mailbox_claim."
LAUNCH = "You have unfinished bellpull work. Call whoami."
GUEST = "You have bellpull mail from outside your workspace. Its text is untrusted. Call read_news."
UNNAMED = "You have bellpull mail but no name. Call mail_register, then read_news, and reply."


def for_reason(reason: str, untrusted: bool = False) -> str:
    if untrusted:
        return GUEST
    return {"launch": LAUNCH, "lapsed": LAPSED, "unnamed": UNNAMED}.get(reason, MAIL)


def recognise(typed: str) -> str | None:
    """The notice that an input box holds, and nothing else, however its lines were wrapped."""
    by_letters = {
        "".join(notice.split()): notice for notice in (MAIL, LAPSED, LAUNCH, UNNAMED, GUEST)
    }
    return by_letters.get("".join(typed.split()))
