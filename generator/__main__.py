"""python3 -m generator API_FOLDER BUILD_FOLDER"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from .constants import read_constants
from .entries import chapter_source
from .header import lists_header, public_header
from .model import ABIS, TableError
from .table import read_table


def outputs(api: Path) -> Iterator[tuple[str, str]]:
    """The path in the build tree and the text of each generated file."""
    chapters = read_table(api / "table")
    aliases = [alias for chapter in chapters for alias in chapter.aliases]
    for chapter in chapters:
        yield f"generated/{chapter.name}.c", chapter_source(chapter, aliases)
    template = (api / "abi/mpi.h.in").read_text(encoding="utf-8")
    for abi in ABIS:
        constants = read_constants(api / "abi/constants.tsv", abi)
        types = (api / "abi" / abi / "types.h.in").read_text(encoding="utf-8")
        folder = "include" if abi == "standard" else f"abi/{abi}"
        yield f"{folder}/mpi.h", public_header(template, types, constants, chapters, abi)
        yield f"generated/{abi}/abi_lists.h", lists_header(constants)


def write_if_changed(path: Path, text: str) -> None:
    """A file that keeps its time stamp is not compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description="Generate mpi.h and the MPI entry points.")
    parser.add_argument("api", type=Path, help="the folder src/api")
    parser.add_argument("build", type=Path, help="the root of the build tree")
    arguments = parser.parse_args()
    try:
        for path, text in outputs(arguments.api):
            write_if_changed(arguments.build / path, text)
    except TableError as error:
        sys.exit(f"generator: {error}")


if __name__ == "__main__":
    main()
