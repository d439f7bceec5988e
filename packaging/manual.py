#!/usr/bin/env python3
"""Writes the parts of the manual that come from Muster's own tables.

manual.py settings                 prints docs/settings.md
manual.py pages BUILD [EMULATOR]   writes the man pages into a build tree
"""

import ast
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

HERE = Path(__file__).resolve().parent
OTHER_NAMES = {
    "mpiexec": ("mpirun",),
    "mpicc": ("mpicxx", "mpic++", "mpiCC", "mpifort", "mpif90", "mpif77", "mpijavac"),
}
VALUES = {"TEXT": "text", "NUMBER": "number", "SIZE": "size"}


@dataclass(frozen=True)
class Setting:
    variable: str
    values: str
    default: str
    help: str


def read_settings() -> list[Setting]:
    """A row of the C table is also a call in Python's syntax."""
    table = (HERE.parent / "src/base/settings.def").read_text(encoding="utf-8")
    rows = ast.parse(re.sub(r"^/\*.*?\*/", "", table, flags=re.DOTALL | re.MULTILINE))
    settings = []
    for row in (node for node in ast.walk(rows) if isinstance(node, ast.Call)):
        name, kind, default, choices, text = (
            cell.id if isinstance(cell, ast.Name) else ast.literal_eval(cell) for cell in row.args
        )
        values = VALUES.get(kind) or choices.replace("|", ", ")
        settings.append(Setting(f"MUSTER_{name}", values, default, text))
    return sorted(settings, key=lambda setting: setting.variable)


def markdown_row(setting: Setting) -> str:
    default = f"`{setting.default}`" if setting.default else ""
    meaning = re.sub(r"([|*<])", r"\\\1", setting.help)
    return f"| `{setting.variable}` | {setting.values} | {default} | {meaning} |"


def settings_page() -> str:
    template = Template((HERE / "settings.md.in").read_text(encoding="utf-8"))
    return template.substitute(rows="\n".join(map(markdown_row, read_settings())))


def roff_list(entries: list[tuple[str, str]]) -> str:
    def escaped(text: str) -> str:
        return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")

    return "\n".join(f".TP\n\\fB{escaped(term)}\\fR\n{escaped(text)}" for term, text in entries)


def help_entries(text: str) -> list[tuple[str, str]]:
    """A --help indents each term by two spaces, and its explanation further or after a gap."""
    entries = re.findall(r"^  (\S.*?)(?:\n {3,}| {2,})(?!\[|[A-Z]{2})(\S.*)$", text, re.MULTILINE)
    return [(" ".join(term.split()), meaning) for term, meaning in entries]


def write_pages(build: Path, emulator: list[str]) -> None:
    def answer(program: str, option: str) -> str:
        return subprocess.check_output([*emulator, build / "bin" / program, option], text=True)

    parts = {
        "version": answer("mpiexec", "--version").split()[-1],
        "options": roff_list(help_entries(answer("mpiexec", "--help"))),
        "commands": roff_list(help_entries(answer("muster", "--help"))),
        "settings": roff_list(
            [
                (f"{each.variable}={each.default}", f"({each.values}) {each.help}")
                for each in read_settings()
            ]
        ),
    }
    folder = build / "share/man/man1"
    folder.mkdir(parents=True, exist_ok=True)
    for template in (HERE / "man").iterdir():
        page = folder / template.stem
        page.write_text(Template(template.read_text(encoding="utf-8")).substitute(parts), "utf-8")
        for name in OTHER_NAMES.get(page.stem, ()):
            (folder / f"{name}.1").unlink(missing_ok=True)
            (folder / f"{name}.1").symlink_to(page.name)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["settings"]:
        print(settings_page(), end="")
    elif len(arguments) >= 2 and arguments[0] == "pages":
        emulator = [word for words in arguments[2:] for word in words.split(";") if word]
        write_pages(Path(arguments[1]), emulator)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
