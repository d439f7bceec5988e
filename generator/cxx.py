"""python3 -m generator.cxx SOURCE_FOLDER BUILD_FOLDER

Writes the classes of the C++ stand-ins. A method is its C function less the object's own handle,
with objects for handles and references for results. A flag, or else a lone result, is returned.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .command import run_generator
from .constants import Constant, read_constants
from .declarations import declare, declare_parameter
from .model import Direction, Parameter, Row, TableError
from .syntax import statements
from .table import read_table

_CLASS = re.compile(r"(\w+) (\w+)(?::(\w+))?\((.*)\)")
_METHOD = re.compile(r"(!?)(\w+)(?:=(\w+))?(?:>(\w+))?([-*]?)")
_PLAIN_CLASSES = ("Datatype", "Op", "Group", "Errhandler", "Info", "Request", "Win", "File")
_HANDLES = {f"MPI_{name}": name for name in ("Comm", *_PLAIN_CLASSES)}
_OPTIONAL = ("status", "array_of_errcodes")
_ARRAY_LENGTHS = {
    "sendtypes": "count_peers(handle, sendbuf)",
    "recvtypes": "count_peers(handle, recvbuf)",
    "array_of_datatypes": "max_datatypes",
    "array_of_info": "count_at_root(handle, root, count)",
    "remain_dims": "Get_dim()",
}
_OBJECT_NAMES = {
    "CXX_BOOL": "BOOL",
    "COMPLEX": "F_COMPLEX",
    "DOUBLE_COMPLEX": "F_DOUBLE_COMPLEX",
    "CXX_FLOAT_COMPLEX": "COMPLEX",
    "CXX_DOUBLE_COMPLEX": "DOUBLE_COMPLEX",
    "CXX_LONG_DOUBLE_COMPLEX": "LONG_DOUBLE_COMPLEX",
}


@dataclass(frozen=True)
class Class:
    name: str
    base: str
    methods: list[str]

    @property
    def kind(self) -> str:
        """What its handle is called in C."""
        if "comm" in self.name.lower():
            return "Comm"
        return "Request" if self.name.endswith("request") else self.name


class Method:
    def __init__(self, owner: Class, row: Row, result_class: str, shortened: bool) -> None:
        self.owner, self.row, self.result_class = owner, row, result_class
        own_types = (f"MPI_{owner.kind}", f"const MPI_{owner.kind} *")
        given = (p for p in row.parameters if p.direction is not Direction.OUT)
        self.own = next((p for p in given if p.kind.c_type in own_types), None)
        self.result = self.find_result()
        self.parameters: list[str] = []
        self.arguments = [self.convert(parameter, shortened) for parameter in row.parameters]
        if row.name == "MPI_Unpack":  # the one method whose parameters are in another order
            self.parameters.insert(4, self.parameters.pop(2))

    def find_result(self) -> Parameter | None:
        outputs = [p for p in self.row.parameters if p.direction is Direction.OUT]
        values = [p for p in outputs if not p.is_array and not p.kind.is_memory]
        flags = [p for p in values if p.kind.name == "logical"]
        if flags or (len(values) == 1 and all(p.kind.name != "string" for p in outputs)):
            return (flags or values)[0]
        return None

    @property
    def result_type(self) -> str:
        if not self.result:
            return "void"
        c_type = self.result.kind.c_type
        if c_type == "MPI_Comm":
            return self.result_class or self.owner.name
        if c_type == "MPI_Request" and self.row.name.endswith("_init"):
            return "Prequest"
        return "bool" if self.result.kind.name == "logical" else _HANDLES.get(c_type, c_type)

    def convert(self, parameter: Parameter, shortened: bool) -> str:
        """Declares the C++ parameter, if there is one, and gives the C argument."""
        name, is_input = parameter.name, parameter.direction is Direction.IN
        is_status = "MPI_Status" in parameter.kind.c_type
        if parameter is self.own:
            return "&handle" if is_status or not is_input else "handle"
        if parameter is self.result:
            return "&result"
        if shortened and name in _OPTIONAL:
            return "MPI_STATUS_IGNORE" if is_status else "MPI_ERRCODES_IGNORE"
        cxx_type = "Status" if is_status else _HANDLES.get(parameter.kind.c_type, "")
        cxx_type = "bool" if parameter.kind.name == "logical" else cxx_type
        qualified = "const " * is_input + cxx_type
        if cxx_type and parameter.is_array:
            self.parameters.append(f"{qualified} *{name}")
            dimensions = "ndims" if is_input else "maxdims"
            length = _ARRAY_LENGTHS.get(name, dimensions)
            return f"Converted<{qualified}, {parameter.kind.c_type}>({name}, {length}).data()"
        if cxx_type and cxx_type != "bool":
            self.parameters.append(f"{qualified} &{name}")
            return f"{'&' * (not is_input)}{name}.handle"
        if parameter.is_indirect and not parameter.is_array:
            self.parameters.append(f"{parameter.c_type(False)} &{name}")
            return f"&{name}"
        self.parameters.append(f"bool {name}" if cxx_type else declare_parameter(parameter, False))
        return name

    def head(self, name: str) -> str:
        is_const = self.own and self.own.direction is Direction.IN
        return f"{name}({', '.join(self.parameters)}){' const' if is_const else ''}"

    def definition(self, name: str) -> str:
        call = f"{self.row.name}({', '.join(self.arguments)});"
        if self.result:
            c_type = self.result.kind.c_type
            start = f"{c_type.upper()}_NULL" if c_type in _HANDLES else "0"
            call = f"{declare(c_type, 'result')} = {start}; {call} return result;"
        return f"{self.result_type} {self.head(name)} {{ {call} }}"


def _methods(owner: Class, rows: dict[str, Row]) -> Iterator[tuple[str, str]]:
    """The declaration and the definition of each."""
    scope = "" if owner.name == "MPI" else f"{owner.name}::"
    for word in owner.methods:
        if not (match := _METHOD.fullmatch(word)):
            raise TableError(f"classes.txt: cannot read '{word}'")
        is_plain, name, function, result_class, mark = match.groups()
        virtual = "" if is_plain else "virtual "
        if word == "Clone":
            is_abstract = owner.name == "Comm"
            head, body = "Clone() const", f"{{ return *new {owner.name}(duplicate(handle)); }}"
            definition = "" if is_abstract else f"Comm &{scope}{head} {body}"
            yield f"virtual Comm &{head}{' = 0' * is_abstract};", definition
            continue
        if name == "Init":
            yield f"{virtual}void Init(User_function *function, bool commute);", ""
            continue
        prefix = owner.kind.replace("Datatype", "Type")
        names = [function] if function else [f"{prefix}_{name.lower()}", name]
        row = next((rows[f"MPI_{each}"] for each in names if f"MPI_{each}" in rows), None)
        if not row:
            raise TableError(f"classes.txt: {owner.name}'s {name} has no C function")
        for shortened in {"": [False], "-": [True], "*": [False, True]}[mark]:
            method = Method(owner, row, result_class, shortened)
            start = virtual if method.own else "static "
            yield (
                f"{start}{method.result_type} {method.head(name)};",
                method.definition(scope + name),
            )


def _objects(constants: list[Constant], abi: str) -> Iterator[str]:
    for constant in (constant for constant in constants if constant.name.startswith("MPI_")):
        name = constant.name.removeprefix("MPI_")
        name = _OBJECT_NAMES.get(name, re.sub("^2", "TWO", name))
        cxx_type = _HANDLES.get(constant.c_type)
        if name == "COMM_NULL":
            cxx_type = "Comm_Null" if abi == "ompi" else "Nullcomm"
        elif cxx_type == "Comm":
            cxx_type = "Intracomm"
        if cxx_type:
            yield f"{cxx_type} {name}({constant.name});"
        elif abi == "mpich" and constant.c_type in ("int", "MPI_Offset"):
            yield f"#undef {name}\nextern const {constant.c_type} {name} = {constant.name};"


def _in_namespace(start: str, lines: list[str]) -> str:
    opening = ["#pragma GCC visibility push(default)", "namespace MPI {"]
    closing = ["}", "#pragma GCC visibility pop", ""]
    return "\n".join(["/* Generated from classes.txt. */", start, *opening, *lines, *closing])


def outputs(source: Path) -> Iterator[tuple[str, str]]:
    rows = {row.name: row for each in read_table(source / "src/api/table") for row in each.rows}
    classes: dict[str, list[Class]] = {"mpich": [], "ompi": []}
    for number, line in statements((source / "bindings/cxx/classes.txt").read_text("utf-8")):
        if not (match := _CLASS.fullmatch(line)):
            raise TableError(f"classes.txt:{number}: cannot read this class")
        classes[match[1]].append(Class(match[2], match[3] or "", match[4].split()))
    for abi, owners in classes.items():
        header = [f"struct {owner.name};" for owner in owners if owner.name != "MPI"]
        code = []
        for owner in owners:
            methods = list(_methods(owner, rows))
            code += [definition for _, definition in methods]
            if owner.name != "MPI":
                start = "DERIVED" if owner.base else "ROOT"
                header.append(f"{start}_CLASS({owner.name}, {owner.base or f'MPI_{owner.kind}'})")
                header += [*(declaration for declaration, _ in methods), f"MORE_OF({owner.name})"]
                header.append("};")
        code += _objects(read_constants(source / "src/api/abi/constants.tsv", abi), abi)
        yield f"generated/{abi}/cxx_classes.h", _in_namespace("#pragma once", header)
        yield f"generated/{abi}/cxx.cpp", _in_namespace('#include "cxx/classes.h"', code)


if __name__ == "__main__":
    run_generator("Generate the C++ stand-ins.", outputs)
