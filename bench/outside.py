"""Runs one of others' programs on each MPI that has its ABI, in turns."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from cases import Case, Place
from contest import Rules
from mpis import MUSTER, Mpi
from programs import MPICH_ABI, OPEN_MPI_ABI, Figure, Program
from results import FAILED, LEFT_OUT, TOO_SLOW, Result
from runners import Failure, TooSlow, end_job, end_processes, is_crowded
from sites import Site

SUFFIX = " program"  # of these families' names
ROUNDS = 3
PROGRAM_SECONDS = 15  # after which no further round starts
LIMIT_FACTOR = 5  # a peer's limit for a whole program, over that for a round of a kernel
MUSTER_LIMIT = 100.0
MPICH_NAMES = ("libmpi.so.12", "libmpich.so.12")  # one ABI; the second is Debian's name for it


def file_for(mpi: Mpi, program: Program) -> Path | None:
    if mpi.name == MUSTER:
        return next(iter(program.files.values()))
    return program.files.get(OPEN_MPI_ABI if mpi.name.startswith("Open MPI") else MPICH_ABI)


def library_setting(mpi: Mpi, folder: Path) -> list[str]:
    """Puts a peer's library under a program of its ABI. Muster's mpiexec does that by itself."""
    if mpi.name == MUSTER:
        return []
    own = [path for name in MPICH_NAMES for path in mpi.prefix.glob(f"lib/{name}")]
    own += mpi.prefix.glob(f"lib/*-linux-*/{MPICH_NAMES[1]}")
    for name in MPICH_NAMES if own else ():
        (folder / name).symlink_to(own[0])
    return ["env", f"LD_LIBRARY_PATH={mpi.prefix}/lib:{folder}"]


class Stage:
    """The programs' runs at one place."""

    def __init__(self, place: Place, site: Site, work: Path, rules: Rules) -> None:
        self.place, self.site, self.work, self.rules = place, site, work, rules
        self.spinners: set[str] = set()

    def _output_of(self, command: Sequence[str], program: Path, limit: float) -> str:
        log = program.with_name("log")
        with log.open("w") as output:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        try:
            status = process.wait(limit)
        except subprocess.TimeoutExpired:
            raise TooSlow(f"no end in {limit:g} s") from None
        finally:
            if process.poll() is None:
                end_job(process, patience=0)
                end_processes(program)
        text = log.read_text(errors="replace")
        if status != 0:
            raise Failure(f"status {status}: {text[-300:]}")
        return text

    def _run(self, program: Program, mpi: Mpi, file: Path) -> list[Figure]:
        limit = MUSTER_LIMIT if mpi.name == MUSTER else LIMIT_FACTOR * self.rules.limit
        ranks, site = self.place.ranks, self.site
        with tempfile.TemporaryDirectory(dir=self.work) as name:
            folder = Path(name)
            copy = Path(shutil.copy(file, folder))  # away from the libraries that its RPATH names
            command = [*site.entries[0], "env", "-C", name]
            command += mpi.launcher(site.network, ranks, site.hosts)
            command += [*library_setting(mpi, folder), str(copy), *program.arguments(folder, ranks)]
            output = self._output_of(command, copy, limit)
            try:
                figures = list(program.figures(output, folder, ranks))
            except (OSError, LookupError, ValueError, ZeroDivisionError) as error:
                raise Failure(f"its report cannot be read: {error!r}") from None
        if not figures:
            raise Failure(f"it reported nothing: {output[-300:]}")
        return figures

    def contest(self, program: Program, contenders: Sequence[Mpi]) -> Iterator[Result]:
        place = self.place
        files = {mpi: file_for(mpi, program) for mpi in contenders if mpi.speaks(place.network)}
        absences = {mpi.name: LEFT_OUT for mpi in files if files[mpi] and mpi.name in self.spinners}
        samples: dict[Case, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        deadline = time.monotonic() + PROGRAM_SECONDS
        for _ in range(self.rules.rounds if self.rules.patient else min(ROUNDS, self.rules.rounds)):
            for mpi, file in files.items():
                if not file or mpi.name in absences:
                    continue
                try:
                    for name, size, unit, seconds in self._run(program, mpi, file):
                        case = Case(
                            place.name, program.family + SUFFIX, name, size, unit, place.ranks
                        )
                        samples[case][mpi.name].append(seconds)
                except Failure as failure:
                    absences[mpi.name] = failure.absence
                    self._note(mpi, file, failure)
            if time.monotonic() > deadline and not self.rules.patient:
                break
        if not samples:
            samples[Case(place.name, program.family + SUFFIX, "all", 0, "", place.ranks)] = {}
        for case, times in samples.items():
            trusted = {name: each for name, each in times.items() if absences.get(name) != FAILED}
            medians = {name: statistics.median(each) for name, each in trusted.items()}
            # A program may leave out a time that is too short for it to print.
            if all(mpi.name in (*medians, *absences) for mpi in files if files[mpi]):
                yield Result(
                    case, medians, {n: why for n, why in absences.items() if n not in medians}
                )

    def _note(self, mpi: Mpi, file: Path, failure: Failure) -> None:
        is_spinning = failure.absence == TOO_SLOW and is_crowded(self.place.ranks)
        if is_spinning and mpi.name != MUSTER and not self.rules.patient:
            self.spinners.add(mpi.name)
        print(f"{mpi.name}, {file.name}: {' '.join(str(failure).split())}", file=sys.stderr)
