#!/usr/bin/env python3
"""Compares Muster with the other MPIs on this machine, and prints Markdown tables.

Peers are found on PATH, and in the installation folders that BENCH_PEERS lists with colons.
"""

import argparse
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import languages
import mpis
import report
import sites
from cases import INTERFACES, SETS, Case, K, M, Set, cases_of
from contest import run_contest
from interfaces import interfaces, run_interfaces
from mpis import Mpi
from runners import Runner


def numbers(text: str) -> list[int]:
    factors = {"K": K, "M": M}
    return [int(word.rstrip("KM")) * factors.get(word[-1:], 1) for word in text.upper().split(",")]


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=mpis.HERE.parent / "build", help="Muster's build folder")
    add("--set", type=pattern, default="", metavar="REGEX", help="only sets with such a title")
    add("--case", type=pattern, default="", metavar="REGEX", help="only cases with such a name")
    add("--peer", type=pattern, default="", metavar="REGEX", help="only such peers, or 'none'")
    add("--size", type=numbers, metavar="LIST", help="these sizes instead, as in 8,48K,1M")
    add("--ranks", type=numbers, metavar="LIST", help="only these rank counts")
    add("--hosts", type=int, choices=(1, 2), help="only the part with this many hosts")
    add("--rounds", type=int, default=9, help="measurements of each case (default 9)")
    add("--all", action="store_true", help="add a column for every peer")
    return parser.parse_args()


def chosen_cases(group: Set, options: argparse.Namespace) -> list[Case]:
    if options.hosts not in (None, group.hosts) or not options.set.search(group.name):
        return []
    cases = [
        case
        for case in cases_of(group)
        if options.case.search(case.row.name) and case.ranks in (options.ranks or group.ranks)
    ]
    if options.size:
        sized = (case for case in cases if case.row.unit)
        cases = [Case(c.row, size, c.ranks, c.hosts) for c in sized for size in options.size]
    return list(dict.fromkeys(cases))


def build_programs(contenders: Sequence[Mpi], folder: Path) -> dict[Mpi, Path]:
    programs = {}
    for mpi in contenders:
        program = folder / mpi.name.lower().replace(" ", "-")
        try:
            programs[mpi] = mpis.compile_program(program, mpis.MPI_SOURCES, mpi.flags)
        except subprocess.CalledProcessError as error:
            print(f"Cannot build for {mpi.name}:\n{error.stderr}", file=sys.stderr)
    return programs


def introduce(found: Sequence[Mpi], contenders: Sequence[Mpi]) -> None:
    print("Microseconds per operation (medians). A ratio is the best peer's time over Muster's.")
    print(f"Compared: {', '.join(mpi.name for mpi in contenders)}.")
    if missing := [name for name in mpis.EXPECTED if all(mpi.name != name for mpi in found)]:
        print(f"Not found on PATH or in {mpis.PEERS_VARIABLE}: {', '.join(missing)}.")


def run_set(
    title: str, cases: Sequence[Case], runners: Sequence[Runner], options: argparse.Namespace
) -> bool:
    """Says whether Muster gave a time in every case."""
    peers = [r.name for r in runners if r.mpi and r.name != mpis.MUSTER and r.takes(cases[0])]
    columns = peers if options.all else []
    results = []
    report.print_heading(title, columns)
    try:
        for case in cases:
            results.append(run_contest(case, runners, options.rounds))
            report.print_row(results[-1], columns)
    finally:
        for runner in runners:
            runner.stop()
    report.print_summary(results)
    if runners[0].site.remark:
        print(f"\n{runners[0].site.remark}")
    return all(mpis.MUSTER in result.medians for result in results)


def main() -> int:
    options = parse_options()
    plan = [(group, cases) for group in SETS if (cases := chosen_cases(group, options))]
    if not plan:
        sys.exit("No case matches these options; bench/cases.py lists the cases.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    build = options.build.resolve()
    found = mpis.find_peers()
    peers = [mpi for mpi in found if options.peer.search(mpi.name)]
    programs = build_programs([mpis.muster(build), *peers], build / "bench")
    floor = mpis.compile_program(build / "bench" / "floor", mpis.FLOOR_SOURCES, [])
    introduce(found, list(programs))

    succeeded = True
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=build / "bench")))
        site_for = {1: sites.this_machine()}
        for group, cases in plan:
            try:
                if group.hosts not in site_for:
                    folders = [build, *dict.fromkeys(mpi.prefix for mpi in peers)]
                    site_for[group.hosts] = stack.enter_context(sites.two_hosts(folders))
            except sites.Unavailable as reason:
                print(f"\n### {group.name}\n\nLeft out: {reason}.")
                continue
            site = site_for[group.hosts]
            if group is INTERFACES:
                own = build_programs(list(interfaces(build)), build / "bench")
                runners = [Runner(site, work, floor, *contender) for contender in own.items()]
                succeeded &= run_interfaces(group.name, cases, runners, options.rounds)
                continue
            if group.language != "C":
                commands = languages.commands(group.language, list(programs), build / "bench")
                if not commands:
                    print(f"\n### {group.name}\n\nLeft out: its binding is not installed.")
                    continue
                runners = [Runner(site, work, floor, *contender) for contender in commands.items()]
                succeeded &= run_set(group.name, cases, runners, options)
                continue
            runners = [Runner(site, work, floor, *contender) for contender in programs.items()]
            succeeded &= run_set(group.name, cases, [*runners, Runner(site, work, floor)], options)
    return 0 if succeeded else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
