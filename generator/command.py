"""The command line that the generators share."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from .model import TableError


def write_if_changed(path: Path, text: str) -> None:
    """A file that keeps its time stamp is not compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def run_generator(purpose: str, outputs: Callable[[Path], Iterable[tuple[str, str]]]) -> None:
    """outputs gives the path in the build tree and the text of each generated file."""
    parser = argparse.ArgumentParser(description=purpose)
    parser.add_argument("source", type=Path, help="the folder to read from")
    parser.add_argument("build", type=Path, help="the root of the build tree")
    arguments = parser.parse_args()
    try:
        for path, text in outputs(arguments.source):
            write_if_changed(arguments.build / path, text)
    except TableError as error:
        sys.exit(f"generator: {error}")
