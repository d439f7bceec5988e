"""The names under which each ABI exports the entry points, and the procedures of procedures.h."""

from __future__ import annotations

from collections.abc import Iterator

from ..model import Alias
from .entries import plain_name
from .routines import HANDLES, Routine

Symbol = tuple[str, str]  # an exported name, and the C function

# The specific procedures of our MPI_SIZEOF: a type, a kind, and the size in bytes.
SIZEOF = [
    *((name, kind, kind) for name in ("integer", "logical") for kind in (1, 2, 4, 8, 16)),
    *(("real", kind, kind) for kind in (4, 8, 16)),
    *(("complex", kind, 2 * kind) for kind in (4, 8, 16)),
    ("character", 1, 1),
]
CALLBACKS = {
    f"MPI_{owner}{name}_FN": function
    for owner in ("", "COMM_", "TYPE_", "WIN_")
    for name, function in (
        ("DUP", "copy_address" if owner else "copy_integer"),
        ("NULL_COPY", "copy_nothing"),
        ("NULL_DELETE", "delete_nothing"),
    )
} | {"MPI_CONVERSION_FN_NULL": "do_nothing", "MPI_CONVERSION_FN_NULL_C": "do_nothing"}

_SIZES_BY_BITS = {
    **{f"int{bits}": bits // 8 for bits in (8, 16, 32, 64)},
    **{f"real{bits}": bits // 8 for bits in (32, 64, 128)},
    **{f"complex{bits}": bits // 4 for bits in (32, 64, 128)},
    "character": 1,
    "logical": 4,
}
_MPICH_SIZES = {"ch": 1, "ch1": 1, "cx": 8, "cx8": 8, "cx16": 16, "d": 8, "i": 4, "l": 4, "r": 4}
_MPICH_SIZES |= {name: int(name[1]) for name in ("i1", "i2", "i4", "i8", "l4", "r4", "r8")}


def _external(name: str, function: str, abi: str) -> Iterator[Symbol]:
    """A routine of mpif.h. The peers export it as every compiler might spell it."""
    for full in (name.lower(), f"p{name.lower()}"):
        spellings = [full, f"{full}__", full.upper()] if abi != "standard" else []
        yield from ((spelling, function) for spelling in [f"{full}_", *spellings])


def _f08(name: str, suffix: str, function: str, abi: str) -> Iterator[Symbol]:
    stems = [f"{name.lower()}_{suffix}"]
    if abi == "mpich" and name.endswith("_c"):  # as MPICH 4.0 has it
        stems.append(f"{name.lower()[:-2]}_{suffix}_large")
    for stem in stems:
        yield f"{stem}_", function
        yield f"p{stem}_", function
        if abi == "mpich":
            yield f"{stem.replace('mpi', 'pmpir', 1)}_", function


def routine_symbols(routine: Routine, aliases: list[Alias], abi: str) -> Iterator[Symbol]:
    plain = plain_name(routine)
    others = [alias.name for alias in aliases if (alias.abi, alias.target) == (abi, routine.name)]
    for name in (routine.name, *others):
        if not routine.form.large:
            yield from _external(
                name, plain + "_unwritten" * bool(routine.find("buffer_addr")), abi
            )
            if routine.find("baseptr"):
                yield from _external(f"{name}_cptr", plain, abi)
        if routine.in_f08 and routine.buffers and abi != "ompi":
            yield from _f08(name, "f08ts", f"{plain}_descriptors", abi)
        if routine.in_f08 and not (routine.buffers and abi == "mpich"):
            yield from _f08(name, "f08", plain, abi)


def _in_module(module: str, name: str, function: str) -> Symbol:
    return f"__{module}_MOD_{name.lower()}", function


def _standard_symbols() -> Iterator[Symbol]:
    for handle in HANDLES:
        yield f"muster_{handle.lower()}_equal_", "are_equal"
        yield f"muster_{handle.lower()}_unequal_", "are_unequal"
    for name, kind, size in SIZEOF:
        yield f"mpi_sizeof_{name}{kind}_", f"size_{size}"


def _mpich_symbols() -> Iterator[Symbol]:
    for handle in HANDLES:
        for test, function in (("eq", "are_equal"), ("neq", "are_unequal")):
            yield _in_module("mpi_constants", handle + test, function)
            for operands in (test, f"f08_{test}_f", f"f_{test}_f08"):
                yield _in_module("mpi_f08_types", f"mpi_{handle}_{operands}", function)
    for name, size in _SIZES_BY_BITS.items():
        stem = "x" + name if name[-1].isdigit() else name
        yield _in_module("mpi_f08_types", f"mpi_sizeof_{stem}", f"size_{size}")
    for name, size in _MPICH_SIZES.items():
        for shape in ("", "v"):
            yield _in_module("mpi_sizeofs", f"mpi_sizeof_{name}{shape}", f"size_{size}")
    for prefix in ("mpi", "pmpi"):
        for conversion in ("f2f08", "f082f"):
            yield _in_module("mpi_f08_types", f"{prefix}_status_{conversion}", "copy_status")
    yield "mpirinitf_", "do_nothing"


def _ompi_symbols() -> Iterator[Symbol]:
    for module in ("mpi_f08_types", "mpi_types"):
        for handle in HANDLES:
            yield _in_module(module, f"ompi_{handle}_op_eq", "are_equal")
            yield _in_module(module, f"ompi_{handle}_op_ne", "are_unequal")
    for name, size in _SIZES_BY_BITS.items():
        for shape in ("scalar", *(f"r{rank}" for rank in range(1, 16))):
            for prefix in ("mpi", "pmpi"):
                yield f"{prefix}_sizeof_{name}_{shape}_", f"size_{size}"


def other_symbols(abi: str) -> Iterator[Symbol]:
    for name, function in CALLBACKS.items():
        yield from _external(name, function, abi)
        if abi != "standard":
            yield _in_module("mpi_f08_callbacks", name, function)
    for name, function in (
        ("MPI_F_sync_reg", "do_nothing"),
        ("MPI_Status_f2f08", "copy_status"),
        ("MPI_Status_f082f", "copy_status"),
    ):
        yield from _external(name, function, abi)
        for suffix in ("f08", "f08ts"):
            yield from _f08(name, suffix, function, abi)
    yield from {"standard": _standard_symbols, "mpich": _mpich_symbols, "ompi": _ompi_symbols}[
        abi
    ]()
