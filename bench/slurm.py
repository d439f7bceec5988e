#!/usr/bin/env python3
"""Compares jobs that srun starts with those of mpiexec and with `srun true`, on a real Slurm."""

import argparse
import re
import shutil
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import sites
from report import figure, print_cells

HERE = Path(__file__).resolve().parent
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
WAYS = ("--mpi=none", "--mpi=pmi2", "--mpi=pmix")
STOPWATCH = 'start=$EPOCHREALTIME; "$@" >/dev/null && echo $start $EPOCHREALTIME'

Command = Sequence[str]


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def loop_time(user: Command, command: Command) -> float:
    output = output_of([*user, *command, "lmp", "-in", str(MELT), "-log", "none"])
    return float(re.findall(r"Loop time of (\S+) on 2 procs", output)[0])


def wall_time(user: Command, command: Command) -> float:
    start, end = output_of([*user, "bash", "-c", STOPWATCH, "bash", *command]).split()
    return float(end) - float(start)


def medians(
    measure: Callable[[Command, Command], float],
    user: Command,
    commands: Mapping[str, Command],
    rounds: int,
) -> dict[str, float]:
    """In milliseconds. The commands take turns, so that they share the machine's moods."""
    times = [{name: measure(user, each) for name, each in commands.items()} for _ in range(rounds)]
    return {name: statistics.median(turn[name] for turn in times) * 1e3 for name in commands}


def print_heading(title: str, columns: Sequence[str]) -> None:
    print(f"\n### {title}\n")
    print_cells(columns)
    print_cells(["---"] + ["---:"] * (len(columns) - 1))


def compare_lammps(user: Command, rounds: int) -> None:
    if not (shutil.which("lmp") and MELT.exists()):
        print("\nLAMMPS and its examples are not installed.")
        return
    shape = ("-N1", "-n2")
    commands = {"mpiexec": ["salloc", "--quiet", *shape, "mpiexec"]}
    commands |= {f"srun {way}": ["srun", *shape, way, "muster", "exec"] for way in WAYS}
    times = medians(loop_time, user, commands, rounds)
    print_heading("LAMMPS (melt) on 2 ranks", ["Started by", "Loop time, ms", "Over mpiexec"])
    for name, time in times.items():
        print_cells([f"`{name}`", figure(time), f"{time / times['mpiexec']:.3f}"])


def compare_starts(user: Command, rounds: int) -> None:
    print_heading("Start to end", ["Command", "`true`, ms", "MPI program, ms", "Ratio"])
    for shape in (("-N1", "-n2"), ("-N2", "-n4")):
        for way in WAYS:
            srun = ["srun", *shape, way]
            commands = {program: [*srun, program] for program in ("true", "program")}
            bare, mpi = medians(wall_time, user, commands, rounds).values()
            print_cells([f"`{' '.join(srun)}`", figure(bare), figure(mpi), f"{mpi / bare:.2f}"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--rounds", type=int, default=21, help="runs of each command (default 21)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        with sites.slurm(options.build, HERE / "scale_main.c", 2, {}) as user:
            compare_lammps(user, options.rounds)
            compare_starts(user, options.rounds)
    except (sites.Unavailable, subprocess.CalledProcessError, OSError) as error:
        print(f"slurm.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
