"""How an entry point finds out which of its buffers are in device memory (src/type/device.h)."""

from __future__ import annotations

from .model import Row

# The kinds that hot calls have. The others are located as they are taken.
_LOCATORS = {
    "buffer": "device_locate_buffer",
    "operand": "device_locate_buffer",
    "block": "locate_block",
    "operands": "locate_operands",
    "scattered_operands": "locate_operands",
}


def steps(row: Row) -> list[str]:
    """In the language of the table's steps. They run once the arguments have been checked."""
    located = (p for p in row.parameters if p.kind.name in _LOCATORS)
    return [f"{_LOCATORS[p.kind.name]}(&{p.name})" for p in located]
