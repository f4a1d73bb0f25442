import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from support.commands import BELLPULL
from support.waiting import eventually


def install(folder, name, script):
    """Makes one of the scripts beside this file a program."""
    source = Path(__file__).with_name(script).read_text()
    (folder / name).write_text(f"#!{sys.executable} -S\n{source}")
    (folder / name).chmod(0o755)
    return folder / name


class TmuxServer:
    """A real tmux, which is also the default one for whatever has its `env`."""

    def __enter__(self):
        # Not in the test's folder, whose path can be too long for a socket.
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self.env = {"TMUX_TMPDIR": str(self.folder)}
        self.program = install(self.folder, "codex", "stand_in_agent.py")
        self.run("-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "24", "sh", "-i")
        return self

    def __exit__(self, *_):
        self.run("kill-server")
        self._scratch.cleanup()

    def run(self, *args):
        env = os.environ | self.env
        done = subprocess.run(["tmux", "-u", *args], env=env, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def agent(self, launched_as=None):
        """A stand-in agent, started from a shell in a new window."""
        launch = [BELLPULL, "launch", launched_as, "--"] if launched_as else []
        pane = AgentPane(self)
        pane.start(*launch, str(self.program))
        return pane


class AgentPane:
    def __init__(self, tmux):
        self._tmux = tmux
        self._folder = Path(tempfile.mkdtemp(dir=tmux.folder))
        os.mkfifo(self._folder / "control")
        setting = f"STAND_IN_FOLDER={self._folder}"
        self.id = tmux.run("new-window", "-d", "-P", "-F", "#{pane_id}", "-e", setting, "sh", "-i")

    def start(self, *command):
        self.tmux("select-pane", "-T", "starting")
        self.tmux("send-keys", shlex.join(command), "Enter")
        self._until_drawn("idle")

    def tmux(self, verb, *args):
        return self._tmux.run(verb, "-t", self.id, *args)

    def become(self, state):
        (self._folder / "control").write_text(state)
        if state == "quit":
            eventually(lambda: self.tmux("display", "-p", "#{pane_current_command}") == "sh")
        else:
            self._until_drawn(state)

    def type(self, text):
        self.tmux("send-keys", "-l", text)
        eventually(lambda: text in self.screen)

    def clear_box(self):
        self.tmux("send-keys", "C-u")
        eventually(lambda: "Ask anything" in self.screen)

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p")

    def __getattr__(self, name):
        """`keys`, `prompts`, `approvals`, `box`, `args`, `env` or `pid`."""
        return json.loads((self._folder / "record").read_text())[name]

    def _until_drawn(self, state):
        eventually(lambda: self.tmux("display", "-p", "#{pane_title}") == state)
