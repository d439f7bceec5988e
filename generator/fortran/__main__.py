"""python3 -m generator.fortran SOURCE_FOLDER BUILD_FOLDER"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ..command import run_generator
from ..constants import read_constants
from ..model import ABIS, Alias
from ..table import read_table
from .constants import include_file
from .entries import entry_lines
from .modules import foreign_module_source, module_source
from .routines import Routine, routines_of
from .symbols import other_symbols, routine_symbols


def entries_source(
    routines: list[Routine], aliases: list[Alias], specials: Collection[str], abi: str
) -> str:
    """The assembler makes the thousands of exported names much faster than the compiler would."""
    lines = ["/* Generated from the function table. */"]
    lines += [f'#include "fortran/{name}.h"' for name in ("procedures", "special", "stages")]
    names: dict[str, list[str]] = {}
    symbols = list(other_symbols(abi))
    for routine in routines:
        lines += entry_lines(routine, specials, descriptors=abi != "ompi")
        symbols += routine_symbols(routine, aliases, abi)
    for name, function in symbols:
        names.setdefault(function, []).append(name)
    for function, exported in names.items():
        directives = "".join(f".weak {name}; .set {name}, {function}\\n" for name in exported)
        lines.append(f'__asm__("{directives}");')
    return "\n".join(lines) + "\n"


def outputs(source: Path) -> Iterator[tuple[str, str]]:
    """The path in the build tree and the text of each generated file."""
    api, bindings = source / "src/api", source / "bindings/fortran"
    chapters = read_table(api / "table")
    aliases = [alias for chapter in chapters for alias in chapter.aliases]
    specials = re.findall(r"int (fortran_\w+)", (bindings / "special.h").read_text("utf-8"))
    for abi in ABIS:
        routines = list(routines_of(chapters, abi))
        constants = read_constants(api / "abi/constants.tsv", abi)
        yield f"generated/{abi}/fortran.c", entries_source(routines, aliases, specials, abi)
        if abi == "standard":
            template = (bindings / "modules.F90.in").read_text("utf-8")
            yield "include/mpif.h", include_file(constants)
            yield "lib/muster/fortran/modules.F90", module_source(template, routines, constants)
        else:
            yield f"generated/{abi}/modules.f90", foreign_module_source(constants, abi)


if __name__ == "__main__":
    run_generator("Generate the Fortran bindings.", outputs)
