import os
from pathlib import Path

ROOT = Path(__file__).parents[2]


def check(name, text):
    """Holds a file to what the code gives now. `make snapshots` writes it."""
    path = ROOT / name
    if os.environ.get("WRITE_SNAPSHOTS"):
        path.write_text(text)
    assert path.read_text().splitlines() == text.splitlines(), (
        f"{name} is out of date. If the change breaks no caller, run `make snapshots`."
    )
