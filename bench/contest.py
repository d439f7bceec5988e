"""Times one case on every contender, in short alternating rounds."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from cases import START, Case
from mpis import MUSTER
from runners import FLOOR, START_LIMIT, STEP_LIMIT, Failure, Runner, TooSlow

ROUND_SECONDS = 0.008
START_UP_ROUNDS = 5
# After so many rounds, a peer that has always taken so many times the best peer's median is left
# out: it cannot turn out to be the best.
HOPELESS = ((2, 5.0), (4, 2.0))


@dataclass
class Entry:
    runner: Runner
    steps: int = 0
    samples: list[float] = field(default_factory=list)  # seconds per operation
    failure: Failure | None = None

    @property
    def is_peer(self) -> bool:
        return self.runner.name not in (MUSTER, FLOOR)

    def _calibrate(self, case: Case, limit: float) -> tuple[float, int]:
        """Finds the steps that fill a round, and gives the measurement that did."""
        self.steps = 1
        while True:
            seconds, operations = self.runner.measure(case, self.steps, limit)
            if seconds * self.steps >= ROUND_SECONDS / 2 or case.kernel == START:
                return seconds, operations
            self.steps = min(int(ROUND_SECONDS / seconds) + 1, self.steps * 100)

    def take_sample(self, case: Case) -> None:
        limit = STEP_LIMIT if self.is_peer else START_LIMIT
        try:
            if self.samples and self.steps > 1:
                seconds, operations = self.runner.measure(case, self.steps, limit)
            else:  # a single long step may have been a cold one
                seconds, operations = self._calibrate(case, limit)
            self.samples.append(seconds / operations)
        except Failure as failure:
            self.failure = failure
            if not (self.is_peer and isinstance(failure, TooSlow)):
                self.samples.clear()


@dataclass(frozen=True)
class Result:
    case: Case
    medians: dict[str, float]  # seconds per operation, by contender
    failures: dict[str, Failure]

    @property
    def best_peer(self) -> str | None:
        peers = [name for name in self.medians if name not in (MUSTER, FLOOR)]
        return min(peers, key=self.medians.__getitem__) if peers else None

    @property
    def ratio(self) -> float | None:
        if self.best_peer is None or MUSTER not in self.medians:
            return None
        return self.medians[self.best_peer] / self.medians[MUSTER]


def is_hopeless(entry: Entry, entries: Sequence[Entry]) -> bool:
    if not (entry.is_peer and entry.samples):
        return False
    best = min(statistics.median(peer.samples) for peer in entries if peer.is_peer and peer.samples)
    return any(
        len(entry.samples) >= rounds and min(entry.samples) > factor * best
        for rounds, factor in HOPELESS
    )


def run_contest(case: Case, runners: Sequence[Runner], rounds: int) -> Result:
    entries = [Entry(runner) for runner in runners if runner.takes(case)]
    for number in range(min(rounds, START_UP_ROUNDS) if case.kernel == START else rounds):
        first = number % max(len(entries), 1)
        for entry in entries[first:] + entries[:first]:
            if not entry.failure and not is_hopeless(entry, entries):
                entry.take_sample(case)
    return Result(
        case,
        {entry.runner.name: statistics.median(entry.samples) for entry in entries if entry.samples},
        {entry.runner.name: entry.failure for entry in entries if entry.failure},
    )
