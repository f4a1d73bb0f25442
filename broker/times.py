"""Times and lengths of time, as people read them."""

import re
from datetime import UTC, datetime

from bellpull.broker.model import Millis

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))
_UNIT_SECONDS = {name[0]: seconds for name, seconds in _UNITS}
_PART = re.compile(
    r"(\d{1,9}(?:\.\d+)?) *(days?|d|hours?|hrs?|h|min(?:ute)?s?|m|sec(?:ond)?s?|s) *"
)
_SECONDS = re.compile(r"\d{1,12}(\.\d+)?")


def duration_seconds(typed: object) -> int:
    """Whole seconds, from a number or a text such as `90s`, `10m`, `1h30m` or `2d`."""
    text = str(typed).strip().lower()
    if len(text) < 40:
        if _SECONDS.fullmatch(text):
            return int(float(text))
        if text and not _PART.sub("", text):
            parts = _PART.findall(text)
            return int(sum(float(count) * _UNIT_SECONDS[unit[0]] for count, unit in parts))
    raise ValueError("give seconds, or a duration such as 90s, 10m, 1h30m or 2d")


def iso(at: Millis) -> str:
    moment = datetime.fromtimestamp(at / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def spoken(length_ms: int) -> str:
    seconds = max(length_ms, 0) // 1000
    unit, size = next((unit for unit in _UNITS if seconds >= unit[1]), _UNITS[-1])
    count = seconds // size
    return f"{count} {unit}{'' if count == 1 else 's'}"
