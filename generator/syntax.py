"""The lexical level of the table: statements, lists and the names inside C expressions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from .model import TableError

_REFERENCE = re.compile(r'"[^"]*"|(?:\.|->)\w+|(?P<sigil>[@$]?)\b(?P<name>[A-Za-z_]\w*)\b(?!\()')


def _depth_change(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Each statement with its first line's number. It goes on while a bracket is open."""
    pending = ""
    first_line = 0
    for number, line in enumerate(text.splitlines(), 1):
        code = line.partition("#")[0].rstrip()
        if pending:
            pending += " " + code.lstrip()
        else:
            first_line, pending = number, code
        if pending and _depth_change(pending) <= 0:
            yield first_line, pending
            pending = ""
    if pending:
        raise TableError(f"a bracket that opens on line {first_line} is never closed")


def split_list(text: str) -> list[str]:
    """Splits at the commas that are outside all brackets."""
    items: list[str] = []
    for piece in text.split(","):
        if items and _depth_change(items[-1]) > 0:
            items[-1] += "," + piece
        else:
            items.append(piece)
    return [item.strip() for item in items if item.strip()]


def references(expression: str) -> list[tuple[str, str]]:
    """The sigil and name of each variable in an expression; functions and members are left out."""
    return [(m["sigil"], m["name"]) for m in _REFERENCE.finditer(expression) if m["name"]]


def substitute(expression: str, replace: Callable[[str, str], str]) -> str:
    """Puts replace(sigil, name) in place of each variable."""
    return _REFERENCE.sub(
        lambda match: replace(match["sigil"], match["name"]) if match["name"] else match[0],
        expression,
    )
