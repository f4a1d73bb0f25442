"""Building blocks for the typed values that scripts return."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue
from pydantic_core import to_json

T = TypeVar("T")

# Milliseconds since the epoch, by the store's clock.
Millis = int

# Lua has one empty table, and it arrives as `{}`.
LuaList = Annotated[list[T], BeforeValidator(lambda items: [] if items == {} else items)]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)


class Nothing(Model):
    """The result of a script that only has effects."""


def json_text(value: JsonValue) -> str:
    """Users' JSON enters scripts as text, because Lua would bend `[]` and long numbers."""
    return to_json(value).decode()
