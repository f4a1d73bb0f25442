"""`bellpull service`."""

import os
import plistlib
import shutil
import subprocess
import sys

import pytest

from bellpull.cli.service import Service
from support.commands import environment

AWKWARD = "my 100% $HOME [a] %h 'x' \"y\" \\n é"


@pytest.fixture
def odd_home(tmp_path, monkeypatch):
    (tmp_path / AWKWARD).mkdir()
    monkeypatch.setenv("BELLPULL_HOME", str(tmp_path / AWKWARD))
    return tmp_path / AWKWARD


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_reads_back_awkward_paths(odd_home, tmp_path, monkeypatch):
    python = tmp_path / "my 100% $bin"
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    unit = tmp_path / "bellpull.service"
    unit.write_text(Service("watch", ["--key-file", "/a 5%h/$key"]).systemd_unit())
    verify = ["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", str(unit)]
    assert subprocess.run(verify, capture_output=True, check=True).stderr == b""
    # At this level it prints the unit as it understood it.
    env = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    understood = subprocess.run(verify, capture_output=True, text=True, env=env).stdout
    assert f"Environment: BELLPULL_HOME={odd_home}\n" in understood
    assert '-m bellpull.cli watch --key-file "/a 5%h/\\$key"\n' in understood
    pattern = str(odd_home).replace("\\", "\\\\").replace("[", "\\[")
    assert f"EnvironmentFile: -{pattern}/service.env\n" in understood


def test_a_plists_command_runs_with_the_settings_file(commands, broker, odd_home):
    job = plistlib.loads(commands.run("service", "worker", "--launchd").stdout.encode())
    lines = (f"{name}='{value}'\n" for name, value in environment(broker.settings).items())
    (odd_home / "service.env").write_text("".join(lines))
    with subprocess.Popen(
        job["ProgramArguments"], env=job["EnvironmentVariables"], stdout=subprocess.PIPE
    ) as worker:
        said = worker.stdout.readline()
        worker.terminate()
    assert (b"worker is up" in said, worker.returncode) == (True, 0)


@pytest.mark.parametrize("manager", ["--systemd", "--launchd"])
def test_no_secret_gets_into_a_unit(commands, manager):
    env = {"BELLPULL_REDIS_URL": "redis://:hunter2@db", "BELLPULL_METRICS_TOKEN": "hunter2"}
    done = commands.run("service", "serve", manager, "--", "--port", "4200", env=env)
    assert "4200" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr
    assert "BELLPULL_METRICS_TOKEN, BELLPULL_REDIS_URL" in done.stderr


@pytest.mark.parametrize(
    ("args", "problem"),
    [
        (["up", "--", "--redis-url", "redis://:hunter2@db"], "service.env"),
        (["worker", "--", "--port", "1"], "--port"),
        (["watch", "--", "--key-file", "key.json"], "full path"),
        (["serve", "--", "--host", "a\nUser=root"], "control character"),
    ],
)
def test_flags_that_could_not_work_are_refused(commands, args, problem):
    said = commands.error("service", *args)
    assert problem in said
    assert "hunter2" not in said
