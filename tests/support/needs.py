import os
import shutil

import pytest


def program(*names, how):
    """The first of these on PATH. Without one the test is skipped, except in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This needs {names[0]}: {how}.")
    return found
