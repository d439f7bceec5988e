"""python3 -m generator API_FOLDER BUILD_FOLDER"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from .command import run_generator
from .constants import read_constants
from .entries import chapter_source
from .header import lists_header, public_header
from .model import ABIS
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


if __name__ == "__main__":
    run_generator("Generate mpi.h and the MPI entry points.", outputs)
