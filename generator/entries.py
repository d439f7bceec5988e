"""Writes a chapter's entry points. One source file serves every ABI."""

from __future__ import annotations

from collections.abc import Iterator

from .body import FORM, Body
from .declarations import prototype
from .model import ABIS, Alias, Chapter, Form, Mode, Row

_FORM_ARGUMENTS = {
    Mode.BLOCKING: "BLOCKING_FORM",
    Mode.NONBLOCKING: "NONBLOCKING_FORM(request)",
    Mode.PERSISTENT: "PERSISTENT_FORM(info, request)",
}


def _only_in(abis: tuple[str, ...], lines: list[str]) -> list[str]:
    if abis == ABIS:
        return lines
    return ["#if " + " || ".join(f"defined(ABI_{abi.upper()})" for abi in abis), *lines, "#endif"]


def _alias(row: Row, form: Form, name: str, weak: bool) -> str:
    attributes = f'{"weak, " if weak else ""}alias("P{form.name}")'
    return f"{prototype(row.result_type, name, form)} __attribute__(({attributes}));"


def _result(body: Body, form: Form) -> str:
    """A row that returns a value is one expression, with no lock and no checks."""
    if "returns" in body.row.options:
        return body.expand(body.row.steps[0].removeprefix("return "))
    arguments = [_FORM_ARGUMENTS[form.mode] if p is FORM else p.name for p in body.parameters]
    large = "true" if form.large else "false"
    return f"""{body.name}({", ".join([f'"{form.name}"', large, *arguments])})"""


def _row_lines(row: Row, aliases: list[Alias]) -> Iterator[str]:
    body = Body(row)
    if "returns" not in row.options:
        yield from body.lines()
    for form in row.forms:
        flat = "hot" in row.options and form.mode is Mode.BLOCKING and not form.large
        yield "FLATTEN " * flat + prototype(row.result_type, f"P{form.name}", form) + " {"
        yield f"    return {_result(body, form)};"
        yield "}"
        yield _alias(row, form, form.name, weak=True)
        for alias in aliases:
            if alias.target == form.name:
                strong = _alias(row, form, f"P{alias.name}", weak=False)
                yield from _only_in(
                    (alias.abi,), [strong, _alias(row, form, alias.name, weak=True)]
                )


def chapter_source(chapter: Chapter, aliases: list[Alias]) -> str:
    lines = [
        f"/* Generated from {chapter.name}.table. */",
        '#include "api/entry.h"',
        *(f"#include {include}" for include in chapter.includes),
        '#pragma GCC diagnostic ignored "-Wunused-parameter"',
    ]
    for row in chapter.rows:
        lines += ["", *_only_in(row.abis, list(_row_lines(row, aliases)))]
    return "\n".join(lines) + "\n"
