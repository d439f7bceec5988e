"""Writes the C function that all forms of a row share: check, convert, call, give back, raise.

The user's value of parameter x is the C variable x, and the core's value is x_.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from . import devices, watch
from .declarations import declare, declare_parameter
from .model import Direction, Kind, Parameter, Row, TableError
from .syntax import references, substitute

# The hidden parameter that tells a collective's forms apart.
FORM = Parameter(
    "form",
    Kind("form", "const struct form *", "", "struct taken_form", "take_form", "give_form"),
    Direction.INOUT,
)


def _attempt(call: str) -> list[str]:
    return [f"if (unlikely(outcome = {call}))", "    goto done;"]


def _indent(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _call(function: str, *arguments: str) -> str:
    return f"{function}({', '.join(filter(None, arguments))})"


class Body:
    def __init__(self, row: Row) -> None:
        if not row.steps:
            raise TableError(f"{row.name} has no steps")
        self.row = row
        self.name = row.name.lower()
        self.parameters = [p for p in row.parameters if p.kind.c_type != "..."]
        if "collective" in row.options:
            self.parameters.append(FORM)
        self.by_name = {parameter.name: parameter for parameter in self.parameters}
        checked = self._find_checked()
        self.owner = self._find_owner(checked)
        self.converted = self._order_conversions(checked)

    def _find_checked(self) -> list[Parameter]:
        """All but those that the row only ever passes on untouched, as @name or $name."""
        texts = [*self.row.steps, *(parameter.arguments for parameter in self.parameters)]
        used = [reference for text in texts for reference in references(text)]
        untouched = {name for sigil, name in used if sigil and ("", name) not in used}
        return [parameter for parameter in self.parameters if parameter.name not in untouched]

    def _find_owner(self, checked: list[Parameter]) -> Parameter | None:
        """The object whose error handler is called."""
        wanted = self.row.options.get("raise")
        for parameter in checked:
            raises = parameter.kind.raises
            is_wanted = raises == wanted if wanted else raises not in ("", "errhandler")
            if is_wanted and parameter.direction is not Direction.OUT:
                return parameter
        return None

    def _order_conversions(self, checked: list[Parameter]) -> list[Parameter]:
        """The owner first, then the table's order, but each after those that it depends on."""
        ordered: list[Parameter] = []

        def visit(parameter: Parameter) -> None:
            for sigil, name in references(f"{parameter.arguments} {parameter.length or ''}"):
                if not sigil and name in self.by_name:
                    visit(self.by_name[name])
            if parameter not in ordered:
                ordered.append(parameter)

        if self.owner:
            visit(self.owner)
        for parameter in checked:
            visit(parameter)
        return ordered

    def _is_wide(self, parameter: Parameter) -> str:
        return "large" if parameter.kind.c_type == "int" else "true"

    def _named(self, parameter: Parameter) -> str:
        named = f'"{parameter.name}", {parameter.name}'
        if parameter.is_array and parameter.kind.large_type:
            return f"numbers_of({named}, {self._is_wide(parameter)})"
        return named

    def expand(self, expression: str) -> str:
        """Turns an expression of the table into C."""

        def replace(sigil: str, name: str) -> str:
            parameter = self.by_name.get(name)
            if not parameter:
                if sigil:
                    raise TableError(f"{self.row.name} has no parameter {name}")
                return name
            if sigil:
                return self._named(parameter) if sigil == "$" else name
            if parameter.kind.core_type:
                return f"{name}_"
            return f"(*{name})" if parameter.is_indirect and not parameter.is_array else name

        return substitute(expression, replace)

    def _declare_parameter(self, parameter: Parameter) -> str:
        if parameter is FORM:
            return declare(FORM.kind.c_type, FORM.name)
        if parameter.kind.large_type and parameter.is_indirect:
            const = "const " if parameter.direction is Direction.IN else ""
            return f"{const}void *{parameter.name}"
        return declare_parameter(parameter, large=True)

    def _declare_local(self, parameter: Parameter) -> str:
        core_type, local = parameter.kind.core_type, f"{parameter.name}_"
        if not parameter.is_array:
            return f"{declare(core_type, local)} = {{0}};"
        const = "const " if parameter.kind.large_type else ""
        return f"{const}{declare(core_type, '*' + local)} = NULL;"

    def _take_value(self, parameter: Parameter, value: str, local: str) -> list[str]:
        kind = parameter.kind
        if not kind.take:
            return [f"{local} = {value};"] if kind.core_type else []
        result = f"&{local}" if kind.core_type else ""
        arguments = self.expand(parameter.arguments)
        return _attempt(_call(kind.take, f'"{parameter.name}"', value, arguments, result))

    def _take_array(self, parameter: Parameter) -> list[str]:
        name, length = parameter.name, self.expand(parameter.length or "")
        if not length:
            return []
        if parameter.kind.large_type:
            numbers = self._named(parameter)
            return _attempt(f"take_numbers({numbers}, {length}, &scratch, &{name}_)")
        lines = _attempt(f'check_array("{name}", {name}, {length})')
        if parameter.kind.core_type:
            lines.append(f"{name}_ = scratch_take(&scratch, {length}, sizeof *{name}_);")
            if parameter.direction is Direction.IN:
                take = self._take_value(parameter, f"{name}[item]", f"{name}_[item]")
                lines += [f"for (int64_t item = 0; item < {length}; item++)", *_indent(take)]
        return lines

    def _take(self, parameter: Parameter) -> list[str]:
        name = parameter.name
        if parameter.is_array:
            return self._take_array(parameter)
        if not parameter.is_indirect:
            return self._take_value(parameter, name, f"{name}_")
        lines = _attempt(f'check_pointer("{name}", {name})')
        if parameter.direction is Direction.OUT:
            return lines
        if parameter.kind.large_type:
            value = f"number_load({name}, {self._is_wide(parameter)})"
        else:
            value = f"*{name}"
        return lines + self._take_value(parameter, value, f"{name}_")

    def _give(self, parameter: Parameter) -> list[str]:
        name, give = parameter.name, parameter.kind.give
        if parameter.direction is Direction.IN:
            return []
        if parameter.kind.large_type:
            return [f"number_store({name}, {self._is_wide(parameter)}, {name}_);"]
        if not give:
            return []
        if parameter.direction is Direction.FREED:
            return ["if (!outcome)", f"    {give}({name}, NULL);"]
        if parameter.length:
            length = self.expand(parameter.length)
            return [
                f"for (int64_t item = 0; !outcome && item < {length}; item++)",
                f"    {give}(&{name}[item], {name}_[item]);",
            ]
        return [f"{give}({name}, {name}_);"]

    def _steps(self, *after: str) -> Iterator[str]:
        for step in (*self.row.steps, *after):
            code = self.expand(step.removeprefix("try "))
            yield "if (likely(!outcome))"
            yield f"    outcome = {code};" if step.startswith("try ") else f"    {code};"

    def _watched_steps(self) -> list[str]:
        return [
            "struct visit visit;",
            "watch_enter(&visit, function);",
            *(f"{self.expand(step)};" for step in watch.steps_before(self.row)),
            *self._steps(*watch.steps_after(self.row)),
            "watch_leave(&visit, !outcome);",
        ]

    def _leave(self) -> str:
        raises = self.owner.kind.raises if self.owner else self.row.options.get("raise", "comm")
        owner = f"{self.owner.name}_" if self.owner else "NULL"
        return f"unlikely(outcome) ? raise_on_{raises}(function, outcome, {owner}) : leave()"

    def lines(self) -> list[str]:
        """A hot row hands a call that is watched, or may have device memory, to a copy, so that
        its own code stays as it is."""
        steps = list(self._steps())
        locating = [f"{self.expand(step)};" for step in devices.steps(self.row)]
        if not watch.is_watched(self.row):
            return [self._heading(), *self._block([*locating, *steps]), "}"]
        watched = _indent(self._watched_steps())
        general = ["if (unlikely(watch_is_on)) {", *watched, "} else {", *_indent(steps), "}"]
        if "hot" not in self.row.options:
            return [self._heading(), *self._block([*locating, *general]), "}"]
        copy = f"{self.name}_general"
        handover = f"    return {_call(copy, 'function', 'large', *self.by_name)};"
        detour = ["if (gpu_is_possible()) {", "    lock_leave();", handover, "}"]
        return [
            f"static NOINLINE int {self._signature(copy)} {{",
            *self._block([*locating, *general] if locating else self._watched_steps()),
            "}",
            self._heading(),
            *_indent(["if (watch_diverts())", handover]),
            *self._block(steps, detour if locating else []),
            "}",
        ]

    def _block(self, steps: list[str], opening: Iterable[str] = ()) -> list[str]:
        work = list(opening)
        if "anytime" not in self.row.options:
            work += _attempt("check_running()")
        work += [line for parameter in self.converted for line in self._take(parameter)]
        work += steps
        work += [line for parameter in self.converted for line in self._give(parameter)]
        if any("goto done" in line for line in work):
            work.append("done:;")  # a declaration may follow
        start = [self._declare_local(p) for p in self.converted if p.kind.core_type]
        if any("&scratch" in line for line in work):
            start += ["struct scratch scratch;", "scratch_open(&scratch);"]
            work.append("scratch_close(&scratch);")
        end = [f"return {self._leave()};"]
        if "anytime" in self.row.options:
            start.append("lock_gate_enter();")
            end = [f"int returned = {self._leave()};", "lock_gate_leave();", "return returned;"]
        start += ["enum error outcome = ERROR_NONE;", "lock_enter();"]
        return _indent([*start, *work, *end])

    def _heading(self) -> str:
        if "hot" in self.row.options:
            inlining = "ALWAYS_INLINE "
        else:
            inlining = "NOINLINE " if len(self.row.forms) > 1 else ""
        return f"static {inlining}int {self._signature(self.name)} {{"

    def _signature(self, name: str) -> str:
        parameters = map(self._declare_parameter, self.parameters)
        return _call(name, "const char *function", "bool large", *parameters)
