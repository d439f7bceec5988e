"""Writes the C functions that Fortran calls.

One function serves mpif.h, the module mpi and, where there is no buffer, the module mpi_f08: their
arguments are alike in memory. Where there is one, another function unwraps gfortran's descriptors.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from ..model import Direction
from .routines import Argument, Role, Routine

_NAMES_WITH_LEADING_BLANKS = ("comm_name", "type_name", "win_name", "string")
_BUFFER_WITH_TYPE = re.compile(r"\$(\w*count), \$(\w+)")
_KINDS_WITH_OWN_TYPE = ("buffer", "operand", "file_data")


def plain_name(routine: Routine) -> str:
    return f"entry_{routine.name.lower()}"


def _c_parameter(argument: Argument, buffer_type: str) -> str:
    c_type = {
        Role.CHOICE: buffer_type,
        Role.POINTER: "void",
        Role.STATUS: "void",
        Role.STRING: "char",
        Role.STRINGS: "char",
        Role.PROCEDURE: "adapted_function",
        Role.HANDLE: "int",
        Role.LOGICAL: "int",
    }.get(argument.role, argument.c_type.replace("int[3]", "void"))
    return f"{c_type} *{argument.name}"


def _lengths(routine: Routine) -> list[str]:
    """Fortran passes the length of each string after the declared arguments."""
    return [f"{a.name}_length" for a in routine.arguments if a.role in (Role.STRING, Role.STRINGS)]


def _head(routine: Routine, name: str, buffer_type: str = "void") -> str:
    parameters = [_c_parameter(argument, buffer_type) for argument in routine.arguments]
    parameters += ["int *ierror"] * routine.has_ierror
    parameters += [f"size_t {length}" for length in _lengths(routine)]
    return f"PROCEDURE {routine.result_type or 'void'} {name}({', '.join(parameters) or 'void'}) {{"


def _forward(routine: Routine, name: str, replaced: dict[str, str]) -> str:
    names = [a.name for a in routine.arguments] + ["ierror"] + _lengths(routine)
    return f"{name}({', '.join(replaced.get(each, each) for each in names)});"


def _function(head: str, statements: list[str]) -> list[str]:
    return [head, *(f"    {statement}" for statement in statements), "}"]


class _Plain:
    """Converts the arguments, calls C, and converts the results."""

    def __init__(self, routine: Routine, special: str) -> None:
        self.routine = routine
        self.special = special
        self.before: list[str] = []
        self.after: list[str] = []

    def array_length(self, argument: Argument) -> str:
        is_sent = argument.name == "sendtypes"
        if argument.parameter.length:
            return f"*{argument.parameter.length}"
        if argument.name == "array_of_datatypes":
            return "*max_datatypes"
        if "neighbor" in self.routine.name.lower():
            return f"count_{'destinations' if is_sent else 'sources'}(*comm)"
        return f"count_peers(*comm, {'sendbuf' if is_sent else 'recvbuf'})"

    def handles(self, argument: Argument) -> str:
        name, kind, length = argument.name, argument.handle, self.array_length(argument)
        if self.special:
            return name
        self.before.append(f"MPI_{kind} *{name}_ = take_{kind}_array(&scratch, {name}, {length});")
        if not argument.is_input:
            self.after.append(f"give_{kind}_array({name}, {name}_, {length});")
        return f"{name}_"

    def handle(self, argument: Argument) -> str:
        name, kind = argument.name, argument.handle
        if argument.parameter.is_array:
            return self.handles(argument)
        if argument.is_input:
            return f"take_{kind}(*{name})"
        is_new = argument.parameter.direction is Direction.OUT
        start = f"MPI_{kind.upper()}_NULL" if is_new else f"take_{kind}(*{name})"
        self.before.append(f"MPI_{kind} {name}_ = {start};")
        self.after.append(f"*{name} = give_{kind}({name}_);")
        return f"&{name}_"

    def string(self, argument: Argument) -> str:
        name = argument.name
        text = f"(struct text){{{name}, {name}_length}}"
        if argument.role is Role.STRINGS or (self.special and not argument.is_input):
            return text
        if argument.is_input:
            take = "take_name" if name in _NAMES_WITH_LEADING_BLANKS else "take_text"
            return f"{take}(&scratch, {text})"
        self.before.append(f"char *{name}_ = room_for_text(&scratch, LONGEST_TEXT);")
        self.after.append(f"if (!code) give_text({text}, {name}_);")
        return f"{name}_"

    def short_address(self, argument: Argument) -> str:
        name = argument.name
        if argument.parameter.is_array:
            return f"take_short_addresses(&scratch, {name}, {self.array_length(argument)})"
        if argument.is_input:
            return f"*{name}"
        self.before.append(f"MPI_Aint {name}_ = 0;")
        self.after.append(f"*{name} = (int){name}_;")
        return f"&{name}_"

    def number(self, argument: Argument) -> str:
        name, parameter = argument.name, argument.parameter
        if argument.kind == "weights":
            return f"take_weights({name})"
        if name == "array_of_errcodes":
            return f"take_error_codes({name})"
        if name == "array_of_indices":
            self.before.append("*outcount = 0;")
            self.after.append(f"give_indices({name}, *outcount);")
        elif name == "indx" and not parameter.is_array:
            self.before.append(f"*{name} = MPI_UNDEFINED;")
            self.after.append(f"give_indices({name}, 1);")
        is_value = argument.is_input and not parameter.is_array
        return f"*{name}" if is_value and "*" not in parameter.kind.c_type else name

    def value(self, argument: Argument) -> str:
        name, role = argument.name, argument.role
        if role is Role.HANDLE:
            return self.handle(argument)
        if role in (Role.STRING, Role.STRINGS):
            return self.string(argument)
        if role is Role.SHORT_ADDRESS:
            return self.short_address(argument)
        if role in (Role.INTEGER, Role.LOGICAL):
            return self.number(argument)
        if role is Role.CHOICE:
            is_attached = "attach" in self.routine.name and name == "buffer"
            return f"take_{'attached_' * is_attached}buffer({name})"
        return {Role.OMITTED: "0", Role.STATUS: f"take_status({name})"}.get(role, name)

    def watch_requests(self) -> None:
        """See stages.h."""
        name = self.routine.name
        requests = self.routine.find("request") or self.routine.find("array_of_requests")
        if not requests or requests.parameter.direction is Direction.OUT:
            return
        if requests.is_input and not name.startswith("MPI_Request_get_status"):
            return
        length = self.array_length(requests) if requests.parameter.is_array else "1"
        self.before.append(f"struct stage *stages = stages_claim({requests.name}, {length});")
        if name.startswith("MPI_Start"):
            self.before.append("if (stages) stages_refresh(stages);")
        if requests.parameter.direction is Direction.FREED:
            self.before.append("if (stages) stages_abandon(stages);")
        else:
            self.after.append("if (stages) stages_settle(stages);")

    def lines(self) -> list[str]:
        routine = self.routine
        values = ", ".join(self.value(argument) for argument in routine.every_argument)
        call = f"{self.special or f'C_FUNCTION({routine.name})'}({values});"
        self.watch_requests()
        if not routine.has_ierror:
            statements = ["return " * bool(routine.result_type) + call]
        else:
            statements = [*self.before, f"int code = {call}", *self.after]
            if any("&scratch" in statement for statement in statements):
                opening = ["struct scratch scratch;", "scratch_open(&scratch);"]
                statements = [*opening, *statements, "scratch_close(&scratch);"]
            statements.append("give_code(ierror, code);")
        return _function(_head(routine, plain_name(routine)), statements)


def _tenure(routine: Routine) -> str:
    is_persistent = "_init" in routine.name
    if routine.find("partitions") or routine.name.endswith(("_begin", "_begin_c")):
        return "OPEN_ENDED"
    if routine.find("win") or routine.find("size"):  # one-sided calls, and memory that is lent
        return "OPEN_ENDED"
    if routine.find("request"):
        return "UNTIL_FREED" if is_persistent else "UNTIL_COMPLETE"
    return "FOR_THE_CALL"


def _uses_elements(buffer: Argument, routine: Routine) -> bool:
    """Whether the call touches more of the buffer than its first element."""
    if routine.name in ("MPI_Fetch_and_op", "MPI_Compare_and_swap", "MPI_Free_mem"):
        return False
    return not (buffer.kind == "address" and (buffer.is_input or routine.name.endswith("_end")))


def _section_statements(routine: Routine, buffers: list[Argument]) -> list[str]:
    comm = "comm" if routine.find("comm") else "NULL"
    start = f'.function = "{routine.name}", .tenure = {_tenure(routine)}, .comm = {comm}'
    statements = [f"struct sections sections = {{{start}}};"]
    replaced = {a.name: f"{a.name}->base" for a in routine.buffers} | {"ierror": "&sections.code"}
    for buffer in buffers:
        name = buffer.name
        given = f"&sections, {name}, {'false' if buffer.is_input else 'true'}"
        match = _BUFFER_WITH_TYPE.match(buffer.parameter.arguments)
        count = routine.find(match[1]) if match else None
        replaced[name] = f"{name}_"
        if match and count and (buffer.kind in _KINDS_WITH_OWN_TYPE or len(routine.buffers) == 1):
            datatype = match[2]
            statements += [
                f"MPI_Count {count.name}_ = *{count.name};",
                f"int {datatype}_ = *{datatype};",
                f"void *{name}_ = take_typed_section({given}, &{count.name}_, &{datatype}_);",
            ]
            replaced[count.name] = f"&({count.c_type}){{{count.name}_}}"
            replaced[datatype] = f"&{datatype}_"
        else:
            statements.append(f"void *{name}_ = take_section({given});")
    request = "request" if routine.find("request") else "NULL"
    return [
        *statements,
        f"if (!sections.code) {_forward(routine, plain_name(routine), replaced)}",
        f"give_code(ierror, finish_sections(&sections, {request}));",
    ]


def _descriptor_lines(routine: Routine) -> Iterator[str]:
    plain, descriptor = plain_name(routine), "const struct descriptor"
    statements = [_forward(routine, plain, {a.name: f"{a.name}->base" for a in routine.buffers})]
    buffers = [buffer for buffer in routine.buffers if _uses_elements(buffer, routine)]
    if buffers:
        head = "COLD " + _head(routine, f"{plain}_sections", descriptor)
        yield from _function(head, _section_statements(routine, buffers))
        test = " && ".join(f"is_contiguous({buffer.name})" for buffer in buffers)
        statements = [
            f"if ({test}) {statements[0]}",
            f"else {_forward(routine, f'{plain}_sections', {})}",
        ]
    yield from _function(_head(routine, f"{plain}_descriptors", descriptor), statements)


def entry_lines(routine: Routine, specials: Collection[str], descriptors: bool) -> Iterator[str]:
    """specials are the functions that special.h declares."""
    special = "fortran_" + routine.name.lower().removeprefix("mpi_")
    yield from _Plain(routine, special if special in specials else "").lines()
    if descriptors and routine.in_f08 and routine.buffers:
        yield from _descriptor_lines(routine)
    if routine.find("buffer_addr") and not routine.form.large:
        # Outside mpi_f08 the argument is any variable, often the buffer itself, and is not written.
        call = _forward(routine, plain_name(routine), {"buffer_addr": "&(void *){NULL}"})
        head = _head(routine, f"{plain_name(routine)}_unwritten")
        yield from _function(head, ["(void)buffer_addr;", call])
