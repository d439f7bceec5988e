"""Reads the constants of the ABIs."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Constant:
    """A constant as one ABI has it. The file's own comment explains the columns."""

    name: str
    c_type: str
    value: str
    object_size: str = ""
    fortran_value: str = ""
    handle_kind: str = ""
    number: str = ""

    @property
    def symbol(self) -> str:
        """The exported symbol that the constant stands for, if there is one."""
        return self.value[1:] if self.value[0] in "&*" else ""


def read_constants(path: Path, abi: str) -> list[Constant]:
    """The C constants that the ABI has."""
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line[:1] != "#"]
    return [
        Constant(
            row["name"],
            row["type"],
            row[abi],
            row.get(f"{abi}_size", ""),
            row.get(f"{abi}_fortran", ""),
            row["handle"],
            row["number"],
        )
        for row in csv.DictReader(lines, delimiter="\t", restval="")
        if row[abi]
    ]
