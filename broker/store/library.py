"""Assembles scripts and their helpers into one library of Redis functions.

A library's helpers are built once. In plain scripts that would be done on every call, and would
take longer than the call itself.
"""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

_STORE = Path(__file__).parent
_SHEBANG = re.compile(r"#!lua(?: flags=(\S+))?\n")


class Library:
    """The `.lua` files under a folder. Those that open with `#!lua` are its scripts, and each file
    in a `lib` folder is a table of its name that they all see."""

    defined: ClassVar[list["Library"]] = []

    def __init__(self, folder: Path, builds_on: Sequence["Library"] = ()) -> None:
        self._folder = folder
        self._builds_on = builds_on
        self.defined.append(self)

    def function_name(self, script: Path) -> str:
        return f"{self._name}_{self._script_name(script)}"

    @staticmethod
    def flag_of(script: Path) -> str | None:
        shebang = _SHEBANG.match(script.read_text("utf-8"))
        assert shebang, f"{script} must open with #!lua"
        return shebang[1]

    @cached_property
    def source(self) -> bytes:
        registrations = (
            f"register('{self.function_name(path)}', '{self._script_name(path)}', "
            f"{repr(flag) if (flag := self.flag_of(path)) else 'nil'})"
            for path in self._scripts
        )
        return "\n".join([f"#!lua name={self._name}", self._code, *registrations]).encode()

    @cached_property
    def _name(self) -> str:
        """From the code, so that two releases can run side by side on one store."""
        return f"bellpull_{hashlib.sha256(self._code.encode()).hexdigest()[:12]}"

    def _script_name(self, script: Path) -> str:
        return "_".join(script.relative_to(self._folder).with_suffix("").parts)

    @cached_property
    def _helpers(self) -> list[Path]:
        inherited = [path for library in self._builds_on for path in library._helpers]
        # The others use the store's helpers as they load.
        own = sorted(
            self._folder.rglob("lib/*.lua"), key=lambda path: (_STORE not in path.parents, path)
        )
        return inherited + own

    @cached_property
    def _scripts(self) -> list[Path]:
        return sorted(path for path in self._folder.rglob("*.lua") if _SHEBANG.match(_text(path)))

    @cached_property
    def _code(self) -> str:
        return "\n".join(
            [
                "local function build(config)",
                *(f"local {path.stem} = {{}}" for path in self._helpers),
                _text(_STORE / "context.lua"),
                *(f"do\n{_text(path)}end" for path in self._helpers),
                "local scripts = {}",
                *(
                    f"function scripts.{self._script_name(path)}() --{_text(path)}end"
                    for path in self._scripts
                ),
                _text(_STORE / "run.lua"),
                "end",
                _text(_STORE / "register.lua"),
            ]
        )


def _text(path: Path) -> str:
    return path.read_text("utf-8")


BROKER = Library(_STORE.parent)
