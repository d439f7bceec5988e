"""What the function table says, as plain values. docs/function-table.md describes the format."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

ABIS = ("standard", "mpich", "ompi")


class TableError(Exception):
    """A mistake in a data file."""


class Direction(Enum):
    IN = "in"
    OUT = "out"
    INOUT = "inout"
    FREED = "freed"  # a handle that is read, and becomes the null handle when the call succeeds


class Mode(Enum):
    """How a collective operation completes."""

    BLOCKING = "blocking"
    NONBLOCKING = "nonblocking"
    PERSISTENT = "persistent"


@dataclass(frozen=True)
class Kind:
    """A row of the kinds file. A column that does not apply is an empty string."""

    name: str
    c_type: str
    large_type: str = ""
    core_type: str = ""
    take: str = ""
    give: str = ""
    raises: str = ""

    @property
    def is_memory(self) -> bool:
        """Whether the C value is already the address of what the call reads or writes."""
        return self.c_type.startswith("const ") and self.c_type.endswith("*")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    direction: Direction = Direction.IN
    arguments: str = ""  # more arguments for the kind's take function
    length: str | None = None  # None unless it is an array; empty when the callee checks it

    @property
    def is_array(self) -> bool:
        return self.length is not None

    @property
    def is_indirect(self) -> bool:
        """Whether the C parameter points to values of the kind's type."""
        return self.is_array or (self.direction is not Direction.IN and not self.kind.is_memory)

    def c_type(self, large: bool) -> str:
        """The type of the value or, where the parameter is indirect, of what it points to."""
        c_type = self.kind.large_type if large and self.kind.large_type else self.kind.c_type
        return c_type if self.direction is Direction.IN else c_type.removeprefix("const ")


@dataclass(frozen=True)
class Form:
    """One exported function."""

    name: str
    parameters: tuple[Parameter, ...]
    large: bool
    mode: Mode


@dataclass
class Row:
    """One operation, which may have several forms."""

    name: str
    parameters: tuple[Parameter, ...]
    forms: tuple[Form, ...]
    options: dict[str, str]
    steps: list[str] = field(default_factory=list)

    @property
    def abis(self) -> tuple[str, ...]:
        return tuple(self.options["only"].split(",")) if "only" in self.options else ABIS

    @property
    def result_type(self) -> str:
        return self.options.get("returns", "int")


@dataclass(frozen=True)
class Alias:
    """Another name under which one ABI exports a form."""

    abi: str
    name: str
    target: str


@dataclass
class Chapter:
    name: str
    includes: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    aliases: list[Alias] = field(default_factory=list)
