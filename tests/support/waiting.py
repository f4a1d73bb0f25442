import time


def eventually(condition, seconds=30):
    """Waits for a condition in another thread or process, and gives its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value
