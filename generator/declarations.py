"""C declarations of parameters and functions."""

from __future__ import annotations

from .model import Direction, Form, Parameter


def declare(c_type: str, name: str) -> str:
    return f"{c_type}{name}" if c_type.endswith("*") else f"{c_type} {name}"


def declare_parameter(parameter: Parameter, large: bool) -> str:
    """Arrays are declared as pointers: compilers warn when a sentinel is passed for an array."""
    c_type = parameter.c_type(large)
    if c_type == "...":
        return c_type
    if not parameter.is_indirect:
        return declare(c_type, parameter.name)
    element, bracket, inner_length = c_type.partition("[")
    if bracket:
        return f"{element} {parameter.name}[][{inner_length}"
    is_const = parameter.direction is Direction.IN and not c_type.endswith("*")
    return declare(f"const {c_type}" if is_const else c_type, f"*{parameter.name}")


def prototype(result_type: str, name: str, form: Form) -> str:
    parameters = ", ".join(declare_parameter(p, form.large) for p in form.parameters)
    return f"{result_type} {name}({parameters or 'void'})"
