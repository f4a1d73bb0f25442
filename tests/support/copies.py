import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def patched_copy(folder, patches):
    """Copies the product with each `(file, old, new)` applied, and gives a PYTHONPATH for it."""
    for part in ("broker", "checkins", "workers", "api", "client", "watcher", "cli"):
        shutil.copytree(ROOT / part, folder / "bellpull" / part)
    for file, old, new in patches:
        path = folder / "bellpull" / file
        assert path.read_text().count(old) == 1, f"{file} has changed, so its patch must too"
        path.write_text(path.read_text().replace(old, new))
    return str(folder)
