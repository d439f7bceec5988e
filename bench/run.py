#!/usr/bin/env python3
"""Compares Muster with the other MPIs on this machine, and prints Markdown tables.

Peers are found on PATH, and in the installation folders that BENCH_PEERS lists with colons.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import interfaces
import languages
import mpis
import outside
import programs
import report
import results
import sites
from cases import FAMILIES, INTERFACES, MEMORY, PLACES, Case, Family, K, M, Place, cases_of
from contest import Rules, run_contest
from mpis import MUSTER, Mpi
from programs import Program
from results import Result
from runners import Runner

SAVING = "by default BUILD/bench/results.jsonl, unless --case, --peer, --size or --full is given"

Plan = list[tuple[Family, list[Case]]]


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
    add("--set", type=pattern, default="", metavar="REGEX", help="only such sets; see --list")
    add("--case", type=pattern, metavar="REGEX", help="only such cases, at all their sizes")
    add("--peer", type=pattern, metavar="REGEX", help="only such peers, or 'none'")
    add("--size", type=numbers, metavar="LIST", help="these sizes instead, as in 8,48K,1M")
    add("--ranks", type=numbers, metavar="LIST", help="only these rank counts")
    add("--hosts", type=int, choices=(1, 2), help="only the part with this many hosts")
    add("--full", action="store_true", help="every case of a set, not a sample")
    add("--rounds", type=int, default=7, help="measurements of each case (default 7)")
    add("--limit", type=float, default=2, metavar="S", help="for a peer's round (default 2)")
    add("--patient", action="store_true", help="cut no case short, and give up on no peer")
    add("--all", action="store_true", help="add a column for every peer")
    add("--list", action="store_true", help="only list the sets and count their cases")
    add("--save", type=Path, metavar="FILE", help=f"merge the results into FILE ({SAVING})")
    options = parser.parse_args()
    if not (options.save or options.peer or options.size or options.case or options.full):
        options.save = options.build / "bench" / "results.jsonl"
    return options


def is_chosen(place: Place, options: argparse.Namespace) -> bool:
    hosts = 1 if place.network == MEMORY else 2
    return options.hosts in (None, hosts) and place.ranks in (options.ranks or [place.ranks])


def programs_for(place: Place, options: argparse.Namespace) -> dict[str, list[Program]]:
    """By the name of their set. They have cases and sizes of their own."""
    chosen: dict[str, list[Program]] = {}
    for program in programs.all_programs() if not (options.case or options.size) else ():
        title = f"{place.name}: {program.family}{outside.SUFFIX}"
        if place in program.places and options.set.search(title):
            chosen.setdefault(title, []).append(program)
    return chosen


def plan_for(place: Place, options: argparse.Namespace) -> Plan:
    sampled = not (options.full or options.case or options.size)
    plan = []
    for family in (family for family in FAMILIES if place in family.shares):
        cases = [
            case
            for case in dict.fromkeys(cases_of(family, place, sampled, options.size or []))
            if options.set.search(case.set_name)
            and (not options.case or options.case.search(case.name))
        ]
        plan += [(family, cases)] if cases else []
    return plan


def build_programs(contenders: Sequence[Mpi], folder: Path) -> dict[Mpi, Path]:
    programs = {}
    for mpi in contenders:
        program = folder / mpi.name.removesuffix(" tuned").lower().replace(" ", "-")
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


def stop_all(runners: Iterable[Runner]) -> None:
    """Some peers take a second to end."""
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(Runner.stop, runners))


class Bench:
    """One run. A job is started once for all the sets of a place that it can serve."""

    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self.options, self.stack = options, stack
        self.rules = Rules(options.rounds, options.limit, options.patient)
        self.build = options.build.resolve()
        self.folder = self.build / "bench"
        found = mpis.find_peers()
        peers = [mpi for mpi in found if not options.peer or options.peer.search(mpi.name)]
        self.programs = build_programs([mpis.muster(self.build), *peers], self.folder)
        self.floor = mpis.compile_program(self.folder / "floor", mpis.FLOOR_SOURCES, [])
        self.work = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
        self.two_hosts: sites.Site | None = None
        self.succeeded = True  # whether Muster has given a time in every case
        introduce(found, list(self.programs))

    def site_for(self, network: str) -> sites.Site:
        if network == MEMORY:
            return sites.this_machine()
        if not self.two_hosts:
            folders = list(dict.fromkeys(mpi.prefix for mpi in self.programs))
            if libfabric := os.environ.get(mpis.LIBFABRIC_VARIABLE):
                folders.append(Path(libfabric))
            self.two_hosts = self.stack.enter_context(sites.two_hosts(folders))
        return replace(self.two_hosts, network=network)

    def runners_for(self, family: Family, site: sites.Site) -> list[Runner]:
        bare = Runner(site, self.work, self.floor)
        if family is INTERFACES:
            own = build_programs(list(interfaces.interfaces(self.build)), self.folder)
            return [replace(bare, mpi=mpi, program=program) for mpi, program in own.items()]
        if family.language != "C":
            commands = languages.commands(family.language, list(self.programs), self.folder)
            return [replace(bare, mpi=mpi, program=command) for mpi, command in commands.items()]
        return [*(replace(bare, mpi=mpi, program=p) for mpi, p in self.programs.items()), bare]

    def show(self, title: str, names: Sequence[str], outcomes: Iterable[Result]) -> None:
        """Prints each result as it comes, and saves the set."""
        is_own = title.endswith(INTERFACES.name)
        heading, row = (
            (interfaces.heading, interfaces.row) if is_own else (report.heading, report.row)
        )
        columns = [name for name in names if name != MUSTER] if is_own or self.options.all else []
        start, done = time.monotonic(), []
        print(heading(title, columns))
        for result in outcomes:
            print(row(result, columns), flush=True)
            done.append(result)
            self.succeeded &= MUSTER in result.medians and not (is_own and result.absences)
        if not is_own:
            print(
                *report.summary(done), f"\nThe set took {time.monotonic() - start:.0f} s.", sep="\n"
            )
        if self.options.save:
            results.merge(self.options.save, done)

    def contests(self, cases: Sequence[Case], runners: Sequence[Runner]) -> Iterator[Result]:
        for runner in runners:
            if runner.has_kept_up:
                runner.strikes = 0
        return (run_contest(case, runners, self.rules) for case in cases)

    def run_place(self, place: Place, plan: Plan) -> None:
        site = self.site_for(place.network)
        runners: list[Runner] = []
        served = None
        try:
            for family, cases in plan:
                if served != (program := (family.language, family.threaded, family is INTERFACES)):
                    stop_all(runners)
                    runners, served = self.runners_for(family, site), program
                if not runners:
                    print(f"\n### {cases[0].set_name}\n\nLeft out: its binding is not installed.")
                    continue
                names = [runner.name for runner in runners if runner.mpi and runner.takes(cases[0])]
                self.show(cases[0].set_name, names, self.contests(cases, runners))
        finally:
            stop_all(runners)
        if site.remark:
            print(f"\n{site.remark}")

    def run_programs(self, place: Place, sets: dict[str, list[Program]]) -> None:
        stage = outside.Stage(place, self.site_for(place.network), self.work, self.rules)
        contenders = list(self.programs)
        for title, chosen in sets.items():
            if present := [program for program in chosen if program.files]:
                outcomes = (each for one in present for each in stage.contest(one, contenders))
                self.show(title, [mpi.name for mpi in contenders], outcomes)
            if missing := [program for program in chosen if not program.files]:
                print(f"\n{title}: {len(missing)} of {len(chosen)} missing; {missing[0].advice}.")


def main() -> int:
    options = parse_options()
    places = [place for place in PLACES if is_chosen(place, options)]
    plans = {place: (plan_for(place, options), programs_for(place, options)) for place in places}
    plans = {place: parts for place, parts in plans.items() if any(parts)}
    if not plans:
        sys.exit("No case matches these options; --list shows the sets, and cases.py the cases.")
    if options.list:
        for plan, sets in plans.values():
            print(
                *(f"{len(cases):5}  {cases[0].set_name}" for _, cases in plan),
                *(f"{'':5}  {title}" for title in sets),
                sep="\n",
            )
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        bench = Bench(options, stack)
        for place, (plan, sets) in plans.items():
            try:
                bench.run_place(place, plan)
                bench.run_programs(place, sets)
            except sites.Unavailable as reason:
                print(f"\n### {place.name}\n\nLeft out: {reason}.")
    return 0 if bench.succeeded else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
