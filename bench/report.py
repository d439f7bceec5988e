"""Writes results as Markdown tables, a row at a time."""

import statistics
from collections.abc import Sequence

from contest import Result
from mpis import MUSTER
from runners import FLOOR, TooSlow


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def time_of(result: Result, name: str | None) -> str:
    if name in result.medians:
        return figure(result.medians[name] * 1e6)
    if name in result.failures:
        return "too slow" if isinstance(result.failures[name], TooSlow) else "failed"
    return ""


def print_cells(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(title: str, further_columns: Sequence[str]) -> None:
    columns = ["Case", "Size", "Ranks", MUSTER, "Best peer", "Which", "Ratio", FLOOR]
    columns += further_columns
    print(f"\n### {title}\n")
    print_cells(columns)
    print_cells(["---" if column in ("Case", "Which") else "---:" for column in columns])


def print_row(result: Result, further_columns: Sequence[str]) -> None:
    case, peer = result.case, result.best_peer
    print_cells(
        [case.row.name, case.size_text, str(case.ranks)]
        + [time_of(result, MUSTER), time_of(result, peer), peer or ""]
        + [f"{result.ratio:.2f}" if result.ratio else ""]
        + [time_of(result, name) for name in (FLOOR, *further_columns)]
    )


def print_summary(results: Sequence[Result]) -> None:
    ratios = [result.ratio for result in results if result.ratio]
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(
            f"\nGeometric mean of {len(ratios)} ratios: **{mean:.2f}**."
            f" Muster is slower in {sum(ratio < 1 for ratio in ratios)}."
        )
    failures: dict[str, list[Result]] = {}
    for result in results:
        for name in result.failures.keys() - result.medians.keys():
            failures.setdefault(name, []).append(result)
    for name, failed in sorted(failures.items()):
        cause = " ".join(str(failed[0].failures[name]).split())[:300]
        print(f"\n{name} gave no time in {len(failed)} of {len(results)} cases. First: {cause}")
