"""The Fortran view of the function table: which routines there are, and their arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from ..model import Chapter, Direction, Form, Parameter, Row, TableError

HANDLES = "Comm Datatype Errhandler File Group Info Message Op Request Session Win".split()  # noqa: SIM905

_C_NAMES = re.compile(r"MPIX_|.*_(toint|fromint|[cf]2f|f2c|[cf]2f08|f082[cf])$")
_NOT_IN_F08 = re.compile(r"MPI_(Attr|Keyval)_")
_C_PARAMETERS = ("argc", "varargs")
_STANDARD_NAMES = {"indx": "index"}
_INTEGERS = ("int", "int[3]", "MPI_Aint", "MPI_Count", "MPI_Offset")


class Role(Enum):
    """What an argument is in Fortran."""

    OMITTED = auto()  # only C has it
    INTEGER = auto()
    SHORT_ADDRESS = auto()  # an MPI_Aint in C, and a default integer in Fortran
    OPAQUE = auto()  # a void * in C, and an integer in Fortran
    LOGICAL = auto()
    HANDLE = auto()
    CHOICE = auto()  # a buffer of any type
    POINTER = auto()  # an address that the call returns
    STRING = auto()
    STRINGS = auto()
    STATUS = auto()
    PROCEDURE = auto()


@dataclass(frozen=True)
class Argument:
    parameter: Parameter
    role: Role
    c_type: str = ""  # of an integer or a handle, or the name of a procedure's type

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def keyword(self) -> str:
        return _STANDARD_NAMES.get(self.name, self.name)

    @property
    def kind(self) -> str:
        return self.parameter.kind.name

    @property
    def is_input(self) -> bool:
        return self.parameter.direction is Direction.IN

    @property
    def handle(self) -> str:
        return self.c_type.removeprefix("MPI_")


@dataclass(frozen=True)
class Routine:
    row: Row
    form: Form
    every_argument: tuple[Argument, ...]  # as C has them
    in_f08: bool

    @property
    def name(self) -> str:
        return self.form.name

    @property
    def arguments(self) -> list[Argument]:
        return [a for a in self.every_argument if a.role is not Role.OMITTED]

    @property
    def result_type(self) -> str:
        """Empty for a subroutine."""
        return "" if self.row.result_type == "int" else self.row.result_type

    @property
    def has_ierror(self) -> bool:
        return not self.result_type and self.name != "MPI_Pcontrol"

    @property
    def buffers(self) -> list[Argument]:
        """The arguments that are buffers in mpi_f08."""
        return [a for a in self.arguments if a.role is Role.CHOICE]

    def find(self, name: str) -> Argument | None:
        return next((a for a in self.arguments if a.name == name), None)


_ROLES_BY_NAME = {
    "attribute_val": Role.OPAQUE,
    "extra_state": Role.OPAQUE,
    "baseptr": Role.POINTER,
    "buffer_addr": Role.POINTER,
    "logical_true": Role.LOGICAL,
    "logical_false": Role.LOGICAL,
}
_ROLES_BY_TYPE = {
    "void *": Role.CHOICE,
    "char *": Role.STRING,
    "char **": Role.STRINGS,
    "char ***": Role.STRINGS,
    "MPI_Status *": Role.STATUS,
    **{f"MPI_{handle}": Role.HANDLE for handle in HANDLES},
    **dict.fromkeys(_INTEGERS, Role.INTEGER),
}


def _argument(parameter: Parameter, form: Form, is_removed: bool) -> Argument:
    name, c_type = parameter.name, parameter.c_type(form.large).removeprefix("const ")
    if name in _C_PARAMETERS or (name == "argv" and form.parameters[0].name == "argc"):
        return Argument(parameter, Role.OMITTED)
    if name in _ROLES_BY_NAME:
        return Argument(
            parameter, _ROLES_BY_NAME[name], "int" if _NOT_IN_F08.match(form.name) else "MPI_Aint"
        )
    if parameter.kind.name == "logical":
        return Argument(parameter, Role.LOGICAL, "int")
    if is_removed and c_type == "MPI_Aint":
        return Argument(parameter, Role.SHORT_ADDRESS, "int")
    if c_type == "int *":
        return Argument(parameter, Role.INTEGER, "int")
    if "_function" in c_type:
        return Argument(parameter, Role.PROCEDURE, c_type.rstrip(" *"))
    if c_type not in _ROLES_BY_TYPE:
        raise TableError(f"{form.name}: Fortran has no form for the kind {parameter.kind.name}")
    return Argument(parameter, _ROLES_BY_TYPE[c_type], c_type)


def routines_of(chapters: list[Chapter], abi: str) -> Iterator[Routine]:
    for chapter in (chapter for chapter in chapters if chapter.name != "tools"):
        is_removed = chapter.name == "legacy"
        for row in (row for row in chapter.rows if abi in row.abis):
            for form in row.forms:
                # Open MPI has no large counts.
                if _C_NAMES.match(form.name) or (form.large and abi == "ompi"):
                    continue
                arguments = tuple(_argument(p, form, is_removed) for p in form.parameters)
                in_f08 = not is_removed and not _NOT_IN_F08.match(form.name)
                yield Routine(row, form, arguments, in_f08)
