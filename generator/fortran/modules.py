"""Writes the modules mpi and mpi_f08. They hold declarations alone: every procedure is in C."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from string import Template

from ..constants import Constant
from .constants import f08_sentinel_lines, handles, integer_style_lines, numbers
from .routines import HANDLES, Argument, Role, Routine
from .symbols import SIZEOF

_INTEGERS = {
    "int": "INTEGER",
    "int[3]": "INTEGER",
    "MPI_Aint": "INTEGER(MPI_ADDRESS_KIND)",
    "MPI_Count": "INTEGER(MPI_COUNT_KIND)",
    "MPI_Offset": "INTEGER(MPI_OFFSET_KIND)",
}
_RESULTS = {"double": "REAL(8)", "MPI_Aint": _INTEGERS["MPI_Aint"]}
_ANY_TYPE = (
    "!GCC$ ATTRIBUTES NO_ARG_CHECK ::",
    "!DEC$ ATTRIBUTES NO_ARG_CHECK ::",
    "!DIR$ IGNORE_TKR",
)


@dataclass(frozen=True)
class Style:
    f08: bool
    descriptors: bool = False  # whether buffers are passed with their shape
    c_pointer: bool = False  # whether an address is returned as a C_PTR


def _shape(argument: Argument, style: Style) -> str:
    if argument.role is Role.STATUS:
        inner = [] if style.f08 else ["MPI_STATUS_SIZE"]
        extents = inner + ["*"] * (argument.kind == "statuses")
        return f"({', '.join(extents)})" if extents else ""
    if argument.name == "array_of_argv":
        return "(count, *)"
    if argument.c_type == "int[3]":
        return "(3, *)"
    is_list = argument.role is Role.STRINGS or argument.kind == "weights"
    return "(*)" if is_list or argument.parameter.is_array else ""


def _type(argument: Argument, style: Style) -> str:
    role = argument.role
    if role in (Role.HANDLE, Role.STATUS):
        return f"TYPE({argument.c_type.rstrip(' *')})" if style.f08 else "INTEGER"
    if role is Role.POINTER and (style.f08 or style.c_pointer):
        return "TYPE(C_PTR)"
    if role in (Role.STRING, Role.STRINGS):
        return "CHARACTER(*)"
    return "LOGICAL" if role is Role.LOGICAL else _INTEGERS[argument.c_type]


def _declaration(argument: Argument, style: Style) -> Iterator[str]:
    """Buffers have no intent, since the library may keep their address. Results have none, since
    INTENT(OUT) lets a compiler drop a value that the call leaves as it is."""
    name = argument.keyword
    if argument.role is Role.CHOICE and style.descriptors:
        yield f"TYPE(*), ASYNCHRONOUS :: {name}(..)"
    elif argument.role is Role.CHOICE or (name == "buffer_addr" and not style.f08):
        yield from (f"{directive} {name}" for directive in _ANY_TYPE)
        yield f"TYPE(*) :: {name}(*)"
    elif argument.role is Role.PROCEDURE:
        yield f"PROCEDURE({argument.c_type}) :: {name}" if style.f08 else f"EXTERNAL :: {name}"
    else:
        intent = ", INTENT(IN)" * argument.is_input
        yield f"{_type(argument, style)}{intent} :: {name}{_shape(argument, style)}"


def _body(routine: Routine, name: str, style: Style) -> Iterator[str]:
    names = [argument.keyword for argument in routine.arguments] + ["ierror"] * routine.has_ierror
    rows = ", &\n    ".join(", ".join(names[at : at + 4]) for at in range(0, len(names), 4))
    unit = "FUNCTION" if routine.result_type else "SUBROUTINE"
    yield f"{unit} {name}( &\n    {rows})"
    yield "  IMPORT"
    for argument in routine.arguments:
        yield from (f"  {line}" for line in _declaration(argument, style))
    if routine.has_ierror:
        yield f"  INTEGER{', OPTIONAL' * style.f08}, INTENT(OUT) :: ierror"
    if routine.result_type:
        yield f"  {_RESULTS[routine.result_type]} :: {name}"
    yield f"END {unit}"


def _generic(name: str, specifics: list[tuple[Routine, str, Style]]) -> Iterator[str]:
    for prefix in ("", "P"):
        yield f"INTERFACE {prefix}{name}"
        for routine, specific, style in specifics:
            yield from _body(routine, prefix + specific, style)
        yield "END INTERFACE"


def _mpi_lines(routines: list[Routine]) -> Iterator[str]:
    plain, with_pointer = Style(f08=False), Style(f08=False, c_pointer=True)
    for routine in (routine for routine in routines if not routine.form.large):
        name = routine.name
        if routine.find("baseptr"):
            yield from _generic(
                name, [(routine, name, plain), (routine, f"{name}_cptr", with_pointer)]
            )
        else:
            yield "INTERFACE"
            yield from _body(routine, name, plain)
            yield from _body(routine, f"P{name}", plain)
            yield "END INTERFACE"


def _signature(routine: Routine) -> list[str]:
    """What tells specific procedures apart. The kinds of addresses, counts and offsets are one."""
    wide = ("MPI_Aint", "MPI_Count", "MPI_Offset")
    return ["wide" if a.c_type in wide else a.c_type for a in routine.arguments]


def _f08_generics(routines: list[Routine]) -> dict[str, list[Routine]]:
    """A large-count form goes under the plain name, unless only a procedure's type differs."""
    generics: dict[str, list[Routine]] = {}
    for routine in (routine for routine in routines if routine.in_f08):
        has_procedure = any(argument.role is Role.PROCEDURE for argument in routine.arguments)
        name = routine.name if has_procedure else routine.name.removesuffix("_c")
        specifics = generics.setdefault(name, [])
        if _signature(routine) not in map(_signature, specifics):
            specifics.append(routine)
    return generics


def _f08_lines(generics: dict[str, list[Routine]], buffers: bool, suffix: str) -> Iterator[str]:
    style = Style(f08=True, descriptors=suffix == "f08ts")
    for name, routines in generics.items():
        if bool(routines[0].buffers) == buffers:
            yield from _generic(name, [(each, f"{each.name}_{suffix}", style) for each in routines])


def type_lines(status_members: str) -> Iterator[str]:
    for handle in HANDLES:
        yield f"TYPE, BIND(C) :: MPI_{handle}\n  INTEGER(C_INT) :: MPI_VAL\nEND TYPE"
    yield f"TYPE, BIND(C) :: MPI_Status\n  INTEGER(C_INT) :: {status_members}\nEND TYPE"


def _operator_lines() -> Iterator[str]:
    for operator, word in (("==", "equal"), ("/=", "unequal")):
        yield f"INTERFACE OPERATOR({operator})"
        for handle in HANDLES:
            yield f"ELEMENTAL LOGICAL FUNCTION muster_{handle}_{word}(left, right)"
            yield f"  IMPORT\n  TYPE(MPI_{handle}), INTENT(IN) :: left, right\nEND FUNCTION"
        yield "END INTERFACE"
        yield from (f"PRIVATE :: muster_{handle}_{word}" for handle in HANDLES)


def _sizeof_lines() -> Iterator[str]:
    for name, kind, _ in SIZEOF:
        lines = [
            f"SUBROUTINE MPI_Sizeof_{name}{kind}(x, size, ierror)",
            f"  {name.upper()}({'*' if name == 'character' else kind}), INTENT(IN) :: x(..)",
            "  INTEGER, INTENT(OUT) :: size",
            "  INTEGER, OPTIONAL, INTENT(OUT) :: ierror",
            "END SUBROUTINE",
        ]
        needs = "__GFC_REAL_16__" if name in ("real", "complex") else "__GFC_INT_16__"
        yield from [f"#ifdef {needs}", *lines, "#endif"] if kind == 16 else lines


def handle_lines(constants: list[Constant]) -> Iterator[str]:
    for c_type, name, value in handles(constants):
        yield f"TYPE({c_type}), PARAMETER :: {name} = {c_type}({value})"


def module_source(template: str, routines: list[Routine], constants: list[Constant]) -> str:
    generics = _f08_generics(routines)
    parts: dict[str, Iterable[str]] = {
        "numbers": ("{}, PARAMETER :: {} = {}".format(*number) for number in numbers(constants)),
        "types": type_lines("MPI_SOURCE, MPI_TAG, MPI_ERROR, MPI_internal(5)"),
        "operators": _operator_lines(),
        "sizeof": _sizeof_lines(),
        "integer_constants": integer_style_lines(constants),
        "integer_routines": _mpi_lines(routines),
        "f08_constants": [*handle_lines(constants), *f08_sentinel_lines()],
        "f08_routines": _f08_lines(generics, False, "f08"),
        "routines_with_descriptors": _f08_lines(generics, True, "f08ts"),
        "routines_with_addresses": _f08_lines(generics, True, "f08"),
    }
    return Template(template).substitute({name: "\n".join(part) for name, part in parts.items()})


def foreign_module_source(constants: list[Constant], abi: str) -> str:
    """gfortran gives a module's types and typed constants symbols, which programs may import."""
    is_mpich = abi == "mpich"
    types = "\n".join(type_lines(f"members({5 if is_mpich else 6})"))
    values = "\n".join(handle_lines(constants))
    if is_mpich:
        bodies = {"mpi_constants": types, "mpi_f08_types": types}
        bodies["mpi_f08_compile_constants"] = f"USE mpi_f08_types\n{values}"
    else:
        bodies = {"mpi_types": types, "mpi_f08_types": f"{types}\n{values}"}
    return "".join(
        f"MODULE {name}\nUSE iso_c_binding, ONLY: C_INT\n{body}\nEND MODULE\n"
        for name, body in bodies.items()
    )
