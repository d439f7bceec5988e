#!/usr/bin/env python3
"""Counts the instructions of the hot paths under callgrind, and holds them to budgets.txt."""

import argparse
import math
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUDGETS = HERE / "budgets.txt"
HEADING = (
    "# The most instructions that each hot path may take. `instructions.py --write` writes this.\n"
)
SLACK = 1.1
INIT_SLACK = 1.25  # it reads the environment, in which the lengths of paths differ
SKIPPED = 77
SETTINGS = ("MUSTER_LTO:BOOL=ON", "CMAKE_BUILD_TYPE:STRING=RelWithDebInfo")
EMPTY_SETTINGS = ("MUSTER_SANITIZE:STRING=", "CMAKE_C_FLAGS:STRING=")
CALLGRIND = (
    "--quiet --tool=callgrind --toggle-collect=counted --dump-after=counted --combine-dumps=yes"
    " --callgrind-out-file=counts"
)


def obstacle(build: Path) -> str | None:
    """Why this build cannot be held to the budgets."""
    cache = (build / "CMakeCache.txt").read_text().splitlines()
    if not all(setting in cache for setting in (*SETTINGS, *EMPTY_SETTINGS)):
        return "the budgets are for the default build, optimised and with LTO"
    if b"GCC: (Debian 12." not in (build / "lib/libmpi_abi.so").read_bytes():
        return "the budgets are for Debian 12's gcc"
    if platform.machine() != "x86_64" or " avx2" not in Path("/proc/cpuinfo").read_text():
        return "the budgets are for x86-64 with AVX2"
    return None if shutil.which("valgrind") else "valgrind is not installed"


def count(build: Path, folder: Path) -> dict[str, int]:
    """The median call of each path, which leaves out the first ones and periodic chores."""
    source, program = HERE / "instructions_main.c", folder / "program"
    subprocess.run([build / "bin/mpicc", "-O2", "-D_GNU_SOURCE", source, "-o", program], check=True)
    for rank in "01":
        os.mkfifo(folder / rank)
    watched = [str(shutil.which("valgrind")), *CALLGRIND.split(), str(program)]
    names = subprocess.run(
        [str(build / "bin/mpiexec"), "-n", "1", *watched, ":", "-n", "1", str(program)],
        cwd=folder,
        env={"PATH": os.defpath, "TMPDIR": str(folder)},  # MPI_Init reads through the environment
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout.split()
    totals = re.findall(r"^totals: (\d+)", (folder / "counts").read_text(), re.MULTILINE)
    calls = defaultdict(list)
    for name, total in zip(names, totals[:-1], strict=True):  # the last is written at exit
        calls[name].append(int(total))
    return {name: statistics.median_low(each) for name, each in calls.items()}


def write_budgets(counts: dict[str, int]) -> None:
    lines = (
        f"{name} {math.ceil(instructions * (INIT_SLACK if name == 'init' else SLACK))}\n"
        for name, instructions in counts.items()
    )
    BUDGETS.write_text(HEADING + "".join(lines))


def is_within_budgets(counts: dict[str, int]) -> bool:
    pairs = re.findall(r"^(\w+) +(\d+)", BUDGETS.read_text(), re.MULTILINE)
    budgets = {name: int(budget) for name, budget in pairs}
    print(f"{'Path':20} {'Count':>8} {'Budget':>8}")
    over = [name for name in counts if counts[name] > budgets.get(name, 0)]
    for name, instructions in counts.items():
        print(f"{name:20} {instructions:8} {budgets.get(name, 0):8}{'  over' * (name in over)}")
    if over:
        print("If the new instructions are worth their cost, run bench/instructions.py --write.")
    return not over


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--write", action="store_true", help="set the budgets from this build")
    options = parser.parse_args()
    try:
        if reason := obstacle(options.build):
            print(f"Not counted: {reason}.")
            return SKIPPED
        with tempfile.TemporaryDirectory() as folder:
            counts = count(options.build.resolve(), Path(folder))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"instructions.py: {error}")
    if options.write:
        write_budgets(counts)
    return 0 if is_within_budgets(counts) else 1


if __name__ == "__main__":
    sys.exit(main())
