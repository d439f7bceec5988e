"""Reads the kinds file and the chapters of the function table."""

from __future__ import annotations

import re
from pathlib import Path

from .model import ABIS, Alias, Chapter, Direction, Form, Kind, Mode, Parameter, Row, TableError
from .syntax import split_list, statements

_OPTIONS = {"anytime", "collective", "hot", "large", "only", "raise", "returns"}
_ROW = re.compile(r"(?P<name>MPIX?_\w+)\((?P<parameters>.*)\)(?P<options>[^()]*)")
_PHRASE = re.compile(r"phrase (?P<name>\w+)\((?P<parameters>.*)\)")
_ALIAS = re.compile(rf"alias ({'|'.join(ABIS)}) (\w+) = (\w+)")
_PARAMETER = re.compile(
    r"(?:(?P<name>\w+): )?(?:(?P<direction>out|inout|freed) )?(?P<kind>\w+)"
    r"(?:\((?P<arguments>.*)\))?(?:\[(?P<length>.*)\])?"
)
_EXTRA_PARAMETERS = {
    Mode.BLOCKING: "",
    Mode.NONBLOCKING: "out request",
    Mode.PERSISTENT: "info: hints, out request",
}


def parse_kinds(text: str) -> dict[str, Kind]:
    """Columns are set apart by two spaces or more; a dash is an empty one."""
    kinds = {}
    for _, line in statements(text):
        columns = ["" if column == "-" else column for column in re.split(r" {2,}", line)]
        kinds[columns[0]] = Kind(*columns)
    return kinds


def _parse_options(text: str) -> dict[str, str]:
    options = {name: value for name, _, value in (word.partition("=") for word in text.split())}
    for name in options.keys() - _OPTIONS:
        raise TableError(f"unknown option {name}")
    return options


def _form_name(name: str, mode: Mode, large: bool) -> str:
    prefix, _, operation = name.partition("_")
    if mode is Mode.NONBLOCKING:
        operation = "I" + operation.lower()
    elif mode is Mode.PERSISTENT:
        operation += "_init"
    return f"{prefix}_{operation}{'_c' if large else ''}"


class _ChapterParser:
    def __init__(self, name: str, kinds: dict[str, Kind]) -> None:
        self.chapter = Chapter(name)
        self.kinds = kinds
        self.phrases: dict[str, tuple[Parameter, ...]] = {}
        self.default_options: dict[str, str] = {}

    def add(self, statement: str) -> None:
        keyword, _, rest = statement.partition(" ")
        if not keyword and self.chapter.rows:
            self.chapter.rows[-1].steps.append(rest.strip())
        elif keyword == "include":
            self.chapter.includes.append(rest)
        elif keyword == "options":
            self.default_options = _parse_options(rest)
        elif match := _ALIAS.fullmatch(statement):
            self.chapter.aliases.append(Alias(*match.groups()))
        elif match := _PHRASE.fullmatch(statement):
            self.phrases[match["name"]] = self.parameters(match["parameters"])
        elif match := _ROW.fullmatch(statement):
            self.chapter.rows.append(self.row(match))
        else:
            raise TableError(f"cannot read '{statement}'")

    def row(self, match: re.Match[str]) -> Row:
        parameters = self.parameters(match["parameters"])
        options = self.default_options | _parse_options(match["options"])
        modes = list(Mode) if "collective" in options else [Mode.BLOCKING]
        widths = [False, True] if "large" in options else [False]
        forms = tuple(
            Form(
                _form_name(match["name"], mode, large),
                parameters + self.parameters(_EXTRA_PARAMETERS[mode]),
                large or match["name"].endswith("_c"),
                mode,
            )
            for mode in modes
            for large in widths
        )
        return Row(match["name"], parameters, forms, options)

    def parameters(self, text: str) -> tuple[Parameter, ...]:
        result: list[Parameter] = []
        for item in split_list(text):
            if item.startswith("...") and item[3:] in self.phrases:
                result += self.phrases[item[3:]]
            else:
                result.append(self.parameter(item))
        return tuple(result)

    def parameter(self, text: str) -> Parameter:
        match = _PARAMETER.fullmatch(text)
        if not match:
            raise TableError(f"'{text}' is neither a parameter nor a known phrase")
        if match["kind"] not in self.kinds:
            raise TableError(f"unknown kind {match['kind']}")
        return Parameter(
            match["name"] or match["kind"],
            self.kinds[match["kind"]],
            Direction(match["direction"] or "in"),
            match["arguments"] or "",
            match["length"],
        )


def parse_chapter(name: str, text: str, kinds: dict[str, Kind]) -> Chapter:
    parser = _ChapterParser(name, kinds)
    for line, statement in statements(text):
        try:
            parser.add(statement)
        except TableError as error:
            raise TableError(f"{name}.table:{line}: {error}") from None
    return parser.chapter


def check_names(chapters: list[Chapter]) -> None:
    """No name is defined twice, and each alias has its target."""
    names: set[str] = set()
    for form in (form for chapter in chapters for row in chapter.rows for form in row.forms):
        if form.name in names:
            raise TableError(f"{form.name} is defined twice")
        names.add(form.name)
    for alias in (alias for chapter in chapters for alias in chapter.aliases):
        if alias.target not in names:
            raise TableError(f"{alias.name} is an alias of {alias.target}, which has no row")


def read_table(folder: Path) -> list[Chapter]:
    kinds = parse_kinds((folder / "kinds.txt").read_text(encoding="utf-8"))
    chapters = [
        parse_chapter(path.stem, path.read_text(encoding="utf-8"), kinds)
        for path in sorted(folder.glob("*.table"))
    ]
    check_names(chapters)
    return chapters
