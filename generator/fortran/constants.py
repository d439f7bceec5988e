"""Writes the constants of mpif.h and the modules."""

from __future__ import annotations

from collections.abc import Iterator

from ..constants import Constant
from .routines import HANDLES
from .symbols import CALLBACKS

_STATUS_NAMES = {
    "MPI_F_SOURCE": "MPI_SOURCE",
    "MPI_F_TAG": "MPI_TAG",
    "MPI_F_ERROR": "MPI_ERROR",
}
_KINDS = {"MPI_ADDRESS_KIND": 8, "MPI_COUNT_KIND": 8, "MPI_OFFSET_KIND": 8, "MPI_INTEGER_KIND": 4}
# Older programs compare with these combiners, which no datatype has any more.
_REMOVED = {
    f"MPI_COMBINER_{name}_INTEGER": value
    for value, name in enumerate(("HVECTOR", "HINDEXED", "STRUCT"), 125)
}

# The type and shape of each. bindings/fortran/sentinels.h has their symbols.
_SENTINELS = {
    "BOTTOM": ("INTEGER", ""),
    "IN_PLACE": ("INTEGER", ""),
    "BUFFER_AUTOMATIC": ("INTEGER", ""),
    "ERRCODES_IGNORE": ("INTEGER", "(1)"),
    "UNWEIGHTED": ("INTEGER", "(1)"),
    "WEIGHTS_EMPTY": ("INTEGER", "(1)"),
    "ARGV_NULL": ("CHARACTER", "(1)"),
    "ARGVS_NULL": ("CHARACTER", "(1,1)"),
    "STATUS_IGNORE": ("INTEGER", "(MPI_STATUS_SIZE)"),
    "STATUSES_IGNORE": ("INTEGER", "(MPI_STATUS_SIZE,1)"),
}
_F08_SENTINELS = _SENTINELS | {
    "STATUS_IGNORE": ("TYPE(MPI_Status)", ""),
    "STATUSES_IGNORE": ("TYPE(MPI_Status)", "(1)"),
}


def numbers(constants: list[Constant]) -> Iterator[tuple[str, str, int]]:
    """The type, name and value of each constant of the standard ABI that is no handle."""
    for name, value in (_KINDS | _REMOVED).items():
        yield "INTEGER", name, value
    for constant in constants:
        name = constant.name
        if constant.c_type == "MPI_Offset":
            yield "INTEGER(KIND=MPI_OFFSET_KIND)", name, int(constant.value)
        elif constant.c_type != "int" or name.startswith("MPI_T_"):
            continue
        elif name in _STATUS_NAMES:
            yield "INTEGER", _STATUS_NAMES[name], int(constant.value) + 1
        elif name == "MPI_F_STATUS_SIZE":
            yield "INTEGER", "MPI_STATUS_SIZE", int(constant.value)
        else:  # C's limits on strings count the final null character
            yield "INTEGER", name, int(constant.value) - name.startswith("MPI_MAX_")


def handles(constants: list[Constant]) -> Iterator[tuple[str, str, int]]:
    for constant in constants:
        if constant.c_type.removeprefix("MPI_") in HANDLES:
            value = int(constant.fortran_value or constant.value, 0)
            yield constant.c_type, constant.name, value - (value >> 31 << 32)


def _parameter(fortran_type: str, name: str, value: object) -> Iterator[str]:
    yield f"{fortran_type} {name}"
    yield f"PARAMETER ({name}={value})"


def integer_style_lines(constants: list[Constant]) -> Iterator[str]:
    """What mpif.h and the module mpi have, beside the numbers."""
    for _, name, value in handles(constants):
        yield from _parameter("INTEGER", name, value)
    for name in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING"):
        yield from _parameter("LOGICAL", name, ".FALSE.")
    for name, (fortran_type, shape) in _SENTINELS.items():
        yield f"{fortran_type} MPI_{name}{shape}"
        yield f"COMMON /MPI_FORTRAN_{name}/ MPI_{name}"
    yield from (f"EXTERNAL {name}" for name in CALLBACKS if not name.endswith("_C"))


def f08_sentinel_lines() -> Iterator[str]:
    for name, (fortran_type, shape) in _F08_SENTINELS.items():
        yield f'{fortran_type}, BIND(C, NAME="mpi_fortran_{name.lower()}_") :: MPI_{name}{shape}'


def include_file(constants: list[Constant]) -> str:
    """No line is continued or passes column 72, so both source forms can include it."""
    lines = [line for number in numbers(constants) for line in _parameter(*number)]
    lines += integer_style_lines(constants)
    for fortran_type, names in (
        ("REAL(KIND=8)", "MPI_WTIME, MPI_WTICK, PMPI_WTIME, PMPI_WTICK"),
        ("INTEGER(KIND=MPI_ADDRESS_KIND)", "MPI_AINT_ADD, MPI_AINT_DIFF"),
        ("INTEGER(KIND=MPI_ADDRESS_KIND)", "PMPI_AINT_ADD, PMPI_AINT_DIFF"),
    ):
        lines += [f"{fortran_type} {names}", f"EXTERNAL {names}"]
    title = "! mpif.h - the Fortran interface of Muster, for fixed and free form.\n"
    return title + "".join(f"      {line}\n" for line in lines)
