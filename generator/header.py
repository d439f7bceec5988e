"""Writes an ABI's mpi.h, and the lists of constants that the library itself needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from string import Template

from .constants import Constant
from .declarations import declare, prototype
from .model import Chapter

# Constants with these prefixes are the members of an enumeration that prototypes name.
_ENUMERATIONS = {"MPI_T_CB_REQUIRE_": "MPI_T_cb_safety", "MPI_T_SOURCE_": "MPI_T_source_order"}


def define(constant: Constant) -> str:
    name, c_type, value = constant.name, constant.c_type.replace("*", " *", 1), constant.value
    if value.startswith("*"):
        is_fortran_sentinel = name.startswith("MPI_F")
        return f"extern {declare(c_type, name if is_fortran_sentinel else f'const {name}')};"
    if constant.object_size:
        return f"#define {name} (({c_type})(void *){value})"
    if constant.symbol:
        return f"#define {name} {constant.symbol}"
    if c_type == "int":
        return f"#define {name} {f'({value})' if value.startswith('-') else value}"
    return f"#define {name} (({c_type}){value})"


def _objects(constants: list[Constant]) -> dict[str, str]:
    return {c.symbol: c.object_size for c in constants if c.object_size}


def _constant_lines(constants: list[Constant]) -> Iterator[str]:
    for symbol in _objects(constants):
        yield f"extern struct {symbol}_object {symbol};"
    for symbol, c_type in {c.symbol: c.c_type for c in constants if c.value[0] == "&"}.items():
        if c_type.endswith("_function*"):
            yield f"{c_type[:-1]} {symbol};"
    plain = [c for c in constants if not c.name.startswith(tuple(_ENUMERATIONS))]
    yield from map(define, sorted(plain, key=lambda constant: constant.c_type))


def _enumeration_lines(constants: list[Constant]) -> Iterator[str]:
    for prefix, name in _ENUMERATIONS.items():
        members = [f"    {c.name} = {c.value}" for c in constants if c.name.startswith(prefix)]
        if members:
            yield f"typedef enum {name} {{\n" + ",\n".join(members) + f"\n}} {name};"
        else:
            yield f"typedef int {name};"


def _prototype_lines(chapters: list[Chapter], abi: str, prefix: str) -> Iterator[str]:
    aliases = [alias for chapter in chapters for alias in chapter.aliases if alias.abi == abi]
    for row in (row for chapter in chapters for row in chapter.rows if abi in row.abis):
        for form in row.forms:
            for name in [form.name, *(a.name for a in aliases if a.target == form.name)]:
                yield prototype(row.result_type, prefix + name, form) + ";"


def public_header(
    template: str, types: str, constants: list[Constant], chapters: list[Chapter], abi: str
) -> str:
    return Template(template).substitute(
        types=types.strip(),
        enumerations="\n".join(_enumeration_lines(constants)),
        constants="\n".join(_constant_lines(constants)),
        functions="\n".join(_prototype_lines(chapters, abi, "")),
        profiling_functions="\n".join(_prototype_lines(chapters, abi, "P")),
    )


def _list_macro(name: str, items: Iterable[str]) -> str:
    return " \\\n    ".join([f"#define {name}(X)", *(f"X({item})" for item in items)]) + "\n"


def lists_header(constants: list[Constant]) -> str:
    handles = {(c.handle_kind, c.value): c for c in constants if c.handle_kind}.values()
    lists = {
        "ABI_PREDEFINED_HANDLES": (
            f"HANDLE_{c.handle_kind}, {c.name}, {c.number}" for c in handles if c.number
        ),
        "ABI_FORTRAN_HANDLES": (
            f"HANDLE_{c.handle_kind}, {c.name}, {c.fortran_value}" for c in handles if c.object_size
        ),
        "ABI_OBJECTS": (f"{symbol}, {size}" for symbol, size in _objects(constants).items()),
        "ABI_ERROR_CLASSES": (
            c.name for c in constants if "_ERR_" in c.name and c.name != "MPI_ERR_LASTCODE"
        ),
    }
    macros = "\n".join(_list_macro(name, items) for name, items in lists.items())
    return f"/* Generated from constants.tsv. */\n#pragma once\n\n{macros}"
