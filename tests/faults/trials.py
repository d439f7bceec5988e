#!/usr/bin/env python3
"""trials.py WAY SEATS SEED...: strikes one job with one fault for each seed, and judges its end.

The jobs are run by `seat`. Twenty seeds in a row cover each victim in each phase; the seed also
draws the size of the job, the process or link, the signal and the moment.
"""

import os
import random
import re
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import hosts
from hosts import Process

VICTIMS = ["rank", "agent", "mpiexec", "link"]
PHASES = ["start-up", "transfer", "collective", "file", "finalize"]
WRAPPERS = [
    "",
    """sh -c 'setsid sleep 600 & exec "$@"' -""",
    """sh -c 'setsid sleep 600 & "$@"; true' -""",
]
SHORT_TIMEOUTS = "MUSTER_HOST_TIMEOUT=3 MUSTER_START_TIMEOUT=5 MUSTER_MEET_TIMEOUT=5"
PATIENCE_SECONDS = 60
WRONG_DATA = 99
RETRIED = ("agent", "start-up")
WORK = Path("trials")
Found = TypeVar("Found")


class TrialFailed(Exception):
    pass


def wait_for(look: Callable[[], Found], complaint: Callable[[], str]) -> Found:
    start = time.monotonic()
    while not (found := look()):
        waited = time.monotonic() - start
        if waited > PATIENCE_SECONDS:
            raise TrialFailed(complaint())
        time.sleep(min(0.002 + waited / 20, 0.1))
    return found


class Seat:
    def __init__(self, number: int) -> None:
        self.orders = os.open(f"orders.{number}", os.O_RDWR)
        self.status_file = WORK / f"status.{number}"
        wait_for(Path(f"seat.{number}").exists, lambda: f"seat {number} was not taken")
        self.host, pid = Path(f"seat.{number}").read_text().split()
        self.pid = int(pid)
        self.root = hosts.root_of(self.host) / "proc" / pid / "root"

    def status(self) -> str:
        return self.status_file.read_text().strip() if self.status_file.exists() else ""


class Trial:
    def __init__(self, way: str, seats: list[Seat], seed: int) -> None:
        self.way, self.seats, self.draw = way, seats, random.Random(seed)
        self.victim = "rank" if way == "srun" else VICTIMS[seed % len(VICTIMS)]
        self.phase = PHASES[seed % len(PHASES)]
        self.size = self.draw.randint(len(hosts.NAMES), 6) if len(seats) <= 2 else len(seats)
        self.is_tree = way == "ssh" and self.draw.random() < 0.5
        self.command = self.draw_command()
        self.fault = "no fault"
        self.culprit = ""  # what the job's message must name
        self.cut_host = ""
        self.bystanders = {each for each in hosts.processes() if each.name != "mv"}

    def draw_command(self) -> str:
        needs_timeout = self.victim == "link" or (self.phase == "start-up" and self.way != "ssh")
        launcher = f"mpiexec -n {self.size}"
        if self.way == "ssh":
            names = hosts.NAMES[self.draw.randint(0, 1) :]
            launcher += f" -host {','.join(names)} --set fanout={1 if self.is_tree else 32}"
        wrapper = self.draw.choice(WRAPPERS)
        if self.way == "srun":  # which neither ends strays nor learns what a script hides
            way = self.draw.choice(["none", "pmi2", "pmix"])
            launcher, wrapper = f"srun --quiet -O -N2 -n{self.size} --mpi={way}", ""
        program = f"../phases {self.phase} {self.draw.randrange(self.size)}"
        timeouts = SHORT_TIMEOUTS if needs_timeout else ""
        return f"env {timeouts} {launcher} {wrapper} {program}"

    def job_processes(self) -> list[Process]:
        return sorted(hosts.processes() - self.bystanders, key=lambda each: (each.host, each.pid))

    def candidates(self) -> list[Process]:
        """The ranks; or both processes of mpiexec, which seat 0 started; or those of the agents."""
        name = "phases" if self.victim == "rank" else "mpiexec"
        named = {(each.host, each.pid): each for each in self.job_processes() if each.name == name}
        if self.victim == "rank":
            return list(named.values())
        found = []
        for each in named.values():
            front = named.get((each.host, each.parent), each)
            is_root = (front.host, front.parent) == (self.seats[0].host, self.seats[0].pid)
            if (front.host, front.parent) not in named and is_root == (self.victim == "mpiexec"):
                found.append(each)
        return found

    def has_ended(self) -> bool:
        return all(seat.status() for seat in self.seats)

    def is_in_phase(self) -> bool:
        return self.phase == "start-up" or len(list(WORK.glob("in.*"))) == self.size

    def kill_one(self) -> bool:
        candidates = self.candidates()
        if not candidates:
            return False
        process = self.draw.choice(candidates)
        number = self.draw.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
        rank = process.variable("PMI_RANK")
        if not process.kill(number):
            return False
        self.fault = f"{number.name} to {process}"
        if self.victim == "rank" and rank and self.way != "srun":
            self.culprit = f"rank {rank} "
        return True

    def strike(self) -> bool:
        """False if the job ended first: on a busy machine, a short timeout may do that."""
        wait_for(lambda: self.is_in_phase() or self.has_ended(), lambda: "the job did not start")
        time.sleep(self.draw.random() ** 3 * (0.5 if self.phase == "start-up" else 0.1))
        if self.victim != "link":
            wait_for(lambda: self.has_ended() or self.kill_one(), lambda: "no victim appeared")
        elif not self.has_ended():
            self.cut_host = self.draw.choice(hosts.NAMES[0 if self.way == "ssh" else 1 :])
            self.fault = f"{self.cut_host} is cut off"
            hosts.cut(self.cut_host)
        (WORK / "go").touch()
        return self.fault != "no fault"

    def files_left(self) -> list[Path]:
        roots = [hosts.root_of(host) for host in hosts.NAMES] + [seat.root for seat in self.seats]
        ours = re.compile(r"go|data|(in|out|err|status)\.\d+")
        files = [path for path in WORK.iterdir() if not ours.fullmatch(path.name)]
        return files + hosts.temporary_files(roots)

    def check_nothing_is_left(self) -> None:
        wait_for(self.has_ended, lambda: f"the job hangs: {self.job_processes()}")
        wait_for(lambda: not self.job_processes(), lambda: f"orphans: {self.job_processes()}")
        wait_for(lambda: not self.files_left(), lambda: f"files were left: {self.files_left()}")

    def judge(self) -> str:
        status, errors = int(self.seats[0].status()), (WORK / "err.0").read_text()
        finished = (WORK / "out.0").read_text().count("is done") == self.size
        # In a tree, mpiexec itself logs in to a host that an agent could not start.
        if not status and finished and self.is_tree and (self.victim, self.phase) == RETRIED:
            return "ran to its end after a second login"
        if status in (0, WRONG_DATA):
            raise TrialFailed(f"exit status {status}")
        messages = re.findall(r"^muster: .*", errors, re.MULTILINE)
        may_be_silent = self.way == "srun" or (self.victim == "mpiexec" and status > 128)
        if (len(messages) > 1 and self.way != "srun") or not (messages or may_be_silent):
            raise TrialFailed(f"{len(messages)} messages")
        if messages and self.culprit not in messages[0]:
            raise TrialFailed(f"the message does not name {self.culprit}")
        return "ended whole"

    def run(self) -> str | None:
        """What became of the job, or None if the fault missed it."""
        for path in WORK.iterdir():
            path.unlink()
        for seat in self.seats:
            os.write(seat.orders, f"{self.command}\n".encode())
        try:
            has_struck = self.strike()
            self.check_nothing_is_left()
            return self.judge() if has_struck else None
        finally:
            if self.cut_host:
                hosts.mend(self.cut_host)

    def report_and_clear(self, seed: int, failure: TrialFailed) -> None:
        print(f"FAILED: seed {seed}, {self.victim} in {self.phase}: {failure}")
        print(f"  {self.command}\n  {self.fault}")
        for path in sorted(WORK.glob("err.*")):
            print(f"  {path.name}: {path.read_text()}", flush=True)
        for process in self.job_processes():
            process.kill(signal.SIGKILL)
        wait_for(self.has_ended, lambda: "the seats do not answer")


def try_seed(way: str, seats: list[Seat], seed: int) -> str:
    trial = Trial(way, seats, seed)
    try:
        for _ in range(5):
            if outcome := trial.run():
                return outcome
            print(f"seed {seed} missed: {(WORK / 'err.0').read_text()}", flush=True)
        raise TrialFailed("the job keeps ending before the fault")
    except TrialFailed as failure:
        trial.report_and_clear(seed, failure)
        return "failed"


def main() -> int:
    way, seats = sys.argv[1], [Seat(number) for number in range(int(sys.argv[2]))]
    outcomes: Counter[str] = Counter()
    for seed in map(int, sys.argv[3:]):
        start = time.monotonic()
        outcome = try_seed(way, seats, seed)
        outcomes[outcome] += 1
        print(f"seed {seed}: {outcome}, {time.monotonic() - start:.1f} s", flush=True)
    print(f"{way}: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    return 1 if outcomes["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
