#!/usr/bin/env python3
"""Checks that each folder of src/ includes only itself and the folders below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. Folders on one row do not include each other.
ROWS = [
    {"base"},
    {"gpu", "job"},
    {"type", "boot"},
    {"net"},
    {"msg"},
    {"coll"},
    {"comm"},
    {"rma"},
    {"io", "tool"},
    {"api"},
]
MAY_INCLUDE = {
    layer: {layer}.union(*ROWS[:height]) for height, row in enumerate(ROWS) for layer in row
} | {"launch": {"launch", "job", "base"}}

INCLUDE = re.compile(r'\s*#\s*include\s*"([^/"]+)/')


def faults(source: Path, layer: str) -> Iterator[str]:
    if layer not in MAY_INCLUDE:
        yield f"{source}: {layer} is not a layer; give it a row in {Path(__file__).name}"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        if not match:
            continue
        if match[1] == "..":
            yield f"{source}:{number}: write the include's path from src/"
        elif match[1] in MAY_INCLUDE and match[1] not in MAY_INCLUDE[layer]:
            yield f"{source}:{number}: {layer} may not include {match[1]}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "src"
    found = [
        fault
        for source in sorted(root.glob("*/**/*.[ch]"))
        for fault in faults(source, source.relative_to(root).parts[0])
    ]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
