"""Results, and the file that keeps them: a line of JSON for each case."""

import json
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cases import Case
from mpis import MUSTER

FLOOR = "Floor"
# Why a contender has no time.
FAILED, TOO_SLOW, LACKING, LEFT_OUT = "failed", "over the limit", "lacks the call", "left out"


@dataclass(frozen=True)
class Result:
    case: Case
    medians: dict[str, float]  # seconds per operation, by contender
    absences: dict[str, str]

    @property
    def best_peer(self) -> str | None:
        peers = [name for name in self.medians if name not in (MUSTER, FLOOR)]
        return min(peers, key=self.medians.__getitem__) if peers else None

    @property
    def ratio(self) -> float | None:
        if self.best_peer is None or MUSTER not in self.medians:
            return None
        return self.medians[self.best_peer] / self.medians[MUSTER]

    @property
    def over_floor(self) -> float | None:
        if FLOOR not in self.medians or MUSTER not in self.medians:
            return None
        return self.medians[MUSTER] / self.medians[FLOOR]


def geometric_mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value]
    return statistics.geometric_mean(known) if known else None


def load(file: Path) -> list[Result]:
    records = map(json.loads, file.read_text().splitlines())
    return [Result(Case(**each["case"]), each["medians"], each["absences"]) for each in records]


def merge(file: Path, results: Sequence[Result]) -> None:
    """A case that the file already has is replaced whole, so a ratio never mixes two runs."""
    merged = {result.case: result for result in [*(load(file) if file.exists() else []), *results]}
    draft = file.with_name(f"{file.name}.new")
    draft.write_text("".join(f"{json.dumps(asdict(result))}\n" for result in merged.values()))
    draft.replace(file)
