import json

import pytest

from bellpull.watcher.drivers import driver
from support.panes import TmuxServer, install


@pytest.fixture
def tmux(monkeypatch):
    with TmuxServer() as server:
        monkeypatch.setenv("TMUX_TMPDIR", server.env["TMUX_TMPDIR"])
        yield server


@pytest.fixture
def impatient(monkeypatch):
    """For tests in which the screen never changes."""
    monkeypatch.setattr(driver, "_REDRAW_SECONDS", 0.2)


class StandIn:
    def __init__(self, path, answers):
        self._path = path
        self._answers = {}
        path.with_suffix(".calls").touch()
        for verb, answer in answers.items():
            self.answers(verb, answer)

    def answers(self, verb, *in_turn):
        self._answers[verb] = in_turn
        self._path.with_suffix(".answers").write_text(json.dumps(self._answers))

    def calls(self, verb, part="args"):
        calls = map(json.loads, self._path.with_suffix(".calls").read_text().splitlines())
        return [call[part] for call in calls if " ".join(call["args"]).startswith(verb)]


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a program of the given name first on PATH."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return lambda name, answers: StandIn(install(tmp_path, name, "stand_in_program.py"), answers)
