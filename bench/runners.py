"""Takes single measurements, from an MPI or from the floor. serve.h describes the protocol."""

import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cases import MEMORY, OUTPUT, START, TCP, Case
from mpis import Mpi
from results import FAILED, FLOOR, LACKING, TOO_SLOW
from sites import Site

START_LIMIT = 30.0

Commands = list[list[str]]


class Failure(Exception):
    """A job gave no measurement."""

    absence = FAILED


class TooSlow(Failure):
    absence = TOO_SLOW


class Lacking(Failure):
    absence = LACKING


def end_processes(folder: Path) -> None:
    """Ends the job that has this folder, which is its alone, among its arguments."""
    for arguments in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if bytes(folder) in arguments.read_bytes().split(b"\0"):
                os.kill(int(arguments.parent.name), signal.SIGKILL)


def end_job(launcher: subprocess.Popen[bytes], patience: float) -> None:
    """A launcher that is asked first removes its MPI's files."""
    for stop in (launcher.terminate, launcher.kill):
        try:
            launcher.wait(patience)
        except subprocess.TimeoutExpired:
            stop()
            patience = 2
    launcher.wait()


def is_crowded(ranks: int) -> bool:
    return ranks > len(os.sched_getaffinity(0))


def cpus_for(ranks: int) -> str:
    """The CPU of each rank and, where there are enough, of each rank's second thread."""
    cpus = sorted(os.sched_getaffinity(0))
    wanted = 2 * ranks if 2 * ranks <= len(cpus) else ranks
    return "any" if is_crowded(ranks) else ",".join(map(str, cpus[:wanted]))


class Job:
    """A running job whose ranks wait for commands."""

    def __init__(self, work: Path, ranks: int, commands: Callable[[Path], Commands]) -> None:
        self.ranks = ranks
        self.folder = Path(tempfile.mkdtemp(dir=work))
        self.pipes = [self._make_pipe(str(rank)) for rank in range(ranks)]
        self.results = self._make_pipe("results")
        self.output = self.folder / "output"
        with (self.folder / "log").open("w") as log, self.output.open("a") as output:
            self.processes = [
                subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=log)
                for command in commands(self.folder)
            ]

    def _make_pipe(self, name: str) -> int:
        os.mkfifo(self.folder / name)
        return os.open(self.folder / name, os.O_RDWR)

    def _answers(self, limit: float) -> list[list[str]]:
        text = ""
        deadline = time.monotonic() + limit
        while text.count("\n") < self.ranks:
            if select.select([self.results], [], [], 0.2)[0]:
                text += os.read(self.results, 1 << 16).decode()
            elif any(process.poll() is not None for process in self.processes):
                raise Failure((self.folder / "log").read_text(errors="replace").strip())
            elif time.monotonic() > deadline:
                raise TooSlow(f"no answer in {limit:g} s")
        return [line.split() for line in text.splitlines()]

    def await_ready(self, hosts: int) -> None:
        answers = self._answers(START_LIMIT)
        if any(answer[:2] != ["ready", str(self.ranks)] for answer in answers):
            raise Failure("the ranks did not form one job")
        if len({tuple(answer[2:]) for answer in answers}) != hosts:
            raise Failure(f"the ranks are not on {hosts} hosts")

    def _await_output(self, size: int, limit: float) -> float:
        """The time at which the launcher had passed it all on."""
        deadline = time.monotonic() + limit
        while self.output.stat().st_size < size:
            if time.monotonic() > deadline:
                raise TooSlow(f"output is missing after {limit:g} s")
            time.sleep(50e-6)
        end = time.monotonic()
        if len(self.output.read_bytes().replace(b"\r", b"")) != size:
            raise Failure("the output arrived wrong")
        return end

    def measure(self, case: Case, steps: int, limit: float) -> tuple[float, int]:
        """Seconds per step, from the first rank's start to the last one's end; its operations."""
        os.truncate(self.output, 0)
        for pipe in self.pipes:
            os.write(pipe, f"{case.kernel} {case.size} {steps}\n".encode())
        starts, ends, operations = zip(*self._answers(limit), strict=True)
        if operations[0] == "0":
            raise Lacking
        end = max(map(float, ends))
        if case.kernel == OUTPUT:
            end = self._await_output(self.ranks * steps * case.size, limit)
        return (end - min(map(float, starts))) / steps, int(operations[0])

    def end(self, patience: float) -> None:
        for pipe in self.pipes:
            os.close(pipe)
        for process in self.processes:
            end_job(process, patience)
        end_processes(self.folder)
        os.close(self.results)
        shutil.rmtree(self.folder)


@dataclass
class Runner:
    """One contender at one place: an MPI with its build of the program, or else the floor."""

    site: Site
    work: Path
    floor: Path
    mpi: Mpi | None = None
    program: Path | tuple[str, ...] | None = None  # a file, or a command
    job: Job | None = None
    strikes: int = 0  # the cases in a row that it has wasted
    has_kept_up: bool = False  # in any case so far

    @property
    def name(self) -> str:
        return self.mpi.name if self.mpi else FLOOR

    def takes(self, case: Case) -> bool:
        if self.mpi:
            return self.mpi.speaks(self.site.network)
        if self.site.network not in (MEMORY, TCP):
            return False
        if case.kernel.partition(":")[0] == "latency":
            return case.ranks == 2
        return case.kernel == START or (case.kernel == "barrier" and not self.site.hosts)

    def _launch(self, mpi: Mpi, ranks: int, arguments: Sequence[object]) -> list[str]:
        program = self.program if isinstance(self.program, tuple) else (self.program,)
        return [
            *mpi.launcher(self.site.network, ranks, self.site.hosts),
            *map(str, (*program, *arguments)),
        ]

    def _serving_commands(self, case: Case, folder: Path) -> Commands:
        ranks, mode = case.ranks, "share" if case.threaded else "serve"
        head, cpus = self.site.entries[0], cpus_for(ranks)
        if self.mpi:
            return [[*head, *self._launch(self.mpi, ranks, [mode, folder, cpus])]]
        if not self.site.hosts:
            return [[*head, str(self.floor), "memory", str(folder), cpus, str(ranks)]]
        return [
            [*entry, str(self.floor), "tcp", str(folder), cpus, str(rank), self.site.hosts[0]]
            for rank, entry in enumerate(self.site.entries)
        ]

    def _time_start_up(self, ranks: int) -> float:
        mark = self.work / "start-up"
        if self.mpi:
            command = self._launch(self.mpi, ranks, ["start", mark, ranks])
        elif self.site.hosts:
            command = ["ssh", self.site.hosts[1], "true"]
        else:
            command = [str(self.floor), "spawn", str(ranks)]
        try:
            result = subprocess.run(
                [*self.site.entries[0], str(self.floor), "time", *command],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=START_LIMIT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            end_processes(mark)
            raise TooSlow(f"no end in {START_LIMIT:g} s") from None
        if result.returncode != 0:
            raise Failure(result.stderr.strip())
        return float(result.stdout.split()[-1])

    def measure(self, case: Case, steps: int, limit: float) -> tuple[float, int]:
        """Seconds per step, and the operations in a step."""
        if case.kernel == START:
            return self._time_start_up(case.ranks), 1
        try:
            if not self.job:
                self.job = Job(
                    self.work, case.ranks, lambda folder: self._serving_commands(case, folder)
                )
                self.job.await_ready(len(self.site.entries))
            return self.job.measure(case, steps, limit)
        except Failure as failure:
            if not isinstance(failure, Lacking):
                self.stop(patience=0)
            raise

    def stop(self, patience: float = 5) -> None:
        if self.job:
            self.job.end(patience)
            self.job = None
