"""Results as rows of Markdown tables."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mpis import MUSTER
from results import FLOOR, Result, geometric_mean

WORDS = ("Case", "Set", "Which", "Family", "Place", "The worst, and their ratios")  # not figures


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio_text(ratio: float | None) -> str:
    return f"{ratio:,.2f}" if ratio else ""


def time_of(result: Result, name: str | None) -> str:
    if name in result.medians:
        return figure(result.medians[name] * 1e6)
    return result.absences.get(name or "", "")


def line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def print_cells(cells: Sequence[str]) -> None:
    print(line(cells), flush=True)


def head(columns: Sequence[str]) -> str:
    return f"{line(columns)}\n{line(['---' if name in WORDS else '---:' for name in columns])}"


def heading(title: str, further_columns: Sequence[str]) -> str:
    columns = ["Case", "Size", "Ranks", MUSTER, "Best peer", "Which", "Ratio", FLOOR]
    return f"\n### {title}\n\n{head([*columns, *further_columns])}"


def row(result: Result, further_columns: Sequence[str]) -> str:
    case, peer = result.case, result.best_peer
    return line(
        [case.name, case.size_text, str(case.ranks)]
        + [time_of(result, MUSTER), time_of(result, peer), peer or "", ratio_text(result.ratio)]
        + [time_of(result, name) for name in (FLOOR, *further_columns)]
    )


def losses(results: Sequence[Result]) -> list[Result]:
    """The worst first. A case in which only Muster has no time is the worst of all."""
    lost = [result for result in results if result.best_peer and (result.ratio or 0) < 1]
    return sorted(lost, key=lambda result: result.ratio or 0)


def summary(results: Sequence[Result]) -> Iterator[str]:
    if mean := geometric_mean(result.ratio for result in results):
        count = sum(bool(result.ratio) for result in results)
        yield (
            f"\nGeometric mean of {count} ratios: **{mean:.2f}**."
            f" Muster is slower in {len(losses(results))}."
        )
    absences = Counter(item for result in results for item in result.absences.items())
    if absences:
        notes = (f"{name} in {count} ({why})" for (name, why), count in sorted(absences.items()))
        yield f"\nCases with no time: {', '.join(notes)}."
