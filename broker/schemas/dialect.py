"""Makes `jsonschema` answer as the specification does. Only a checking process loads this."""

import decimal
import json
import re
from functools import lru_cache
from typing import Any

import jsonschema
import regress
from jsonschema import _keywords, _legacy_keywords, _utils
from jsonschema.protocols import Validator

_DRAFTS: dict[str, type[Validator]] = {
    "draft-04": jsonschema.Draft4Validator,
    "draft-06": jsonschema.Draft6Validator,
    "draft-07": jsonschema.Draft7Validator,
    "draft/2019-09": jsonschema.Draft201909Validator,
    "draft/2020-12": jsonschema.Draft202012Validator,
}
_DRAFT_URL = re.compile(r"https?://json-schema\.org/(.+)/schema#?")


class Unusable(Exception):
    """No result could ever be checked against this schema."""


class _Exact(decimal.Decimal):
    """In binary floating point, 19.99 is no multiple of 0.01."""

    def __repr__(self) -> str:
        return str(self)


class _EcmaPatterns:
    """Stands in for `re`, whose `$`, `\\d` and `\\p` differ from ECMA-262's."""

    @staticmethod
    def search(pattern: str, text: str) -> object:
        return compiled(pattern).find(text)


def _additional_properties(instance: dict[str, Any], schema: dict[str, Any]) -> list[str]:
    """jsonschema joins the patterns into one, which renumbers their backreferences."""
    patterns = [compiled(pattern) for pattern in schema.get("patternProperties", ())]
    unlisted = (name for name in instance if name not in schema.get("properties", ()))
    return [name for name in unlisted if not any(pattern.find(name) for pattern in patterns)]


def install() -> None:
    # Extending a validator would miss the keywords that match patterns indirectly,
    # and any subschema that names its own $schema.
    for module in (_keywords, _legacy_keywords, _utils):
        module.re = _EcmaPatterns  # type: ignore[attr-defined]
    _keywords.find_additional_properties = _additional_properties  # type: ignore[attr-defined]
    # Enough for the remainder of the longest integer by the smallest float.
    decimal.getcontext().prec = 5000


def loads(text: str) -> Any:
    def number(digits: str) -> int | _Exact:
        exact = _Exact(digits)
        return int(exact) if exact == exact.to_integral_value() else exact

    return json.loads(text, parse_float=number)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> regress.Regex:
    try:
        return regress.Regex(pattern, "u")
    except regress.RegressError as error:
        raise Unusable(f"the pattern {pattern[:100]!r} is not ECMA-262: {error}") from None


def take_draft(schema: dict[str, Any]) -> type[Validator]:
    """The draft that `$schema` names. It is removed, since jsonschema knows only one spelling."""
    named = schema.pop("$schema", "http://json-schema.org/draft-07/schema")
    match = _DRAFT_URL.fullmatch(str(named).strip())
    if not match or match[1] not in _DRAFTS:
        raise Unusable(f"$schema must name one of json-schema.org's {', '.join(_DRAFTS)}")
    return _DRAFTS[match[1]]
