"""Times one case on every contender, in short alternating rounds."""

import statistics
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from cases import OUTPUT, START, Case
from mpis import MUSTER
from results import FAILED, FLOOR, LEFT_OUT, TOO_SLOW, Result
from runners import START_LIMIT, Failure, Runner, is_crowded

ROUND_SECONDS = 0.006
OUTPUT_ROUND_SECONDS = 0.04  # so that the delay of the last line counts for little
LEAST_ROUNDS = 3
CASE_SECONDS = 1.0  # after which a case that has had its least rounds gets no more
# After so many rounds, a peer that has always taken so many times the best peer's median is left
# out: it cannot turn out to be the best.
HOPELESS = ((2, 5.0), (3, 2.0))
STRIKES = 3
SPINNING = 10.0  # times the best peer's time, where ranks outnumber cores


@dataclass(frozen=True)
class Rules:
    rounds: int
    limit: float  # seconds that a peer may take for a round
    patient: bool  # gives each case all its rounds, and each peer all the cases


@dataclass
class Entry:
    runner: Runner
    steps: int = 0
    samples: list[float] = field(default_factory=list)  # seconds per operation
    absence: str = ""

    @property
    def is_peer(self) -> bool:
        return self.runner.name not in (MUSTER, FLOOR)

    def _calibrate(self, case: Case, limit: float) -> tuple[float, int]:
        """Finds the steps that fill a round, and gives the measurement that did."""
        self.steps = 1
        length = OUTPUT_ROUND_SECONDS if case.kernel == OUTPUT else ROUND_SECONDS
        while True:
            seconds, operations = self.runner.measure(case, self.steps, limit)
            if seconds * self.steps >= length / 2 or case.kernel == START:
                return seconds, operations
            self.steps = min(int(length / seconds) + 1, self.steps * 100)

    def take_sample(self, case: Case, peers_limit: float) -> None:
        limit = peers_limit if self.is_peer else START_LIMIT
        try:
            if self.samples and self.steps > 1:
                seconds, operations = self.runner.measure(case, self.steps, limit)
            else:  # a single long step may have been a cold one
                seconds, operations = self._calibrate(case, limit)
            self.samples.append(seconds / operations)
        except Failure as failure:
            self.absence = failure.absence
            if failure.absence == FAILED or not self.is_peer:
                self.samples.clear()
                cause = " ".join(str(failure).split())[:300]
                print(f"{self.runner.name}, {case.name} {case.size_text}: {cause}", file=sys.stderr)


def best_time(entries: Sequence[Entry]) -> float:
    return min(statistics.median(peer.samples) for peer in entries if peer.is_peer and peer.samples)


def is_hopeless(entry: Entry, entries: Sequence[Entry]) -> bool:
    return entry.is_peer and any(
        len(entry.samples) >= rounds and min(entry.samples) > factor * best_time(entries)
        for rounds, factor in HOPELESS
    )


def judge(entry: Entry, entries: Sequence[Entry], case: Case) -> None:
    """Peers that hang, and those that spin where ranks outnumber cores, would use up the run."""
    runner = entry.runner
    may_spin = is_crowded(case.ranks) and not runner.has_kept_up
    if entry.samples and not (may_spin and min(entry.samples) > SPINNING * best_time(entries)):
        runner.strikes, runner.has_kept_up = 0, True
    elif entry.samples or entry.absence == TOO_SLOW:
        runner.strikes += 1
    if runner.strikes == STRIKES:
        runner.stop()


def run_contest(case: Case, runners: Sequence[Runner], rules: Rules) -> Result:
    entries = [
        Entry(runner, absence=LEFT_OUT if runner.strikes >= STRIKES else "")
        for runner in runners
        if runner.takes(case)
    ]
    deadline = time.monotonic() + CASE_SECONDS
    for number in range(rules.rounds):
        if number >= LEAST_ROUNDS and time.monotonic() > deadline and not rules.patient:
            break
        first = number % max(len(entries), 1)
        for entry in entries[first:] + entries[:first]:
            if not entry.absence and not is_hopeless(entry, entries):
                entry.take_sample(case, rules.limit)
    for entry in entries:
        if entry.is_peer and not rules.patient:
            judge(entry, entries, case)
    return Result(
        case,
        {entry.runner.name: statistics.median(entry.samples) for entry in entries if entry.samples},
        {entry.runner.name: entry.absence for entry in entries if not entry.samples},
    )
