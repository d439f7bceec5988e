#!/usr/bin/env python3
"""Turns saved results into the tables and plots of the performance page.

It rewrites that page's sections of figures, and leaves its other text alone.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import interfaces
import plots
import report
import results
from cases import FAMILIES, INTERFACES, OVER_TCP, PLACES, STARTS, TWO
from mpis import HERE, MUSTER, TUNED
from outside import SUFFIX
from report import head, line, ratio_text
from results import FLOOR, Result, geometric_mean

PAGE, FOLDER, CASES = "performance.md", "performance", "cases.md"
WORST_SETS, WORST_CASES = 12, 3  # the losses that the page itself names

Groups = dict[str, list[Result]]


def grouped(some: Iterable[Result], key: Callable[[Result], str]) -> Groups:
    groups: Groups = {}
    for result in some:
        groups.setdefault(key(result), []).append(result)
    return groups


def position(result: Result) -> tuple[int, int]:
    """Sets keep their order, whichever were run first."""
    places, families = [place.name for place in PLACES], [family.name for family in FAMILIES]
    families.append(result.case.family)
    return places.index(result.case.place), families.index(result.case.family)


def is_program(result: Result) -> bool:
    return result.case.family.endswith(SUFFIX)


def part_of(result: Result) -> str:
    return "Others' programs" if is_program(result) else result.case.place


def mean_text(group: Iterable[Result]) -> str:
    return ratio_text(geometric_mean(result.ratio for result in group))


def without_tuning(result: Result) -> Result:
    return replace(
        result, medians={name: time for name, time in result.medians.items() if name != TUNED}
    )


def set_link(name: str) -> str:
    anchor = re.sub(r"[^\w -]", "", name.lower()).replace(" ", "-")
    return f"[{name}]({FOLDER}/{CASES}#{anchor})"


def case_text(result: Result) -> str:
    size = result.case.size_text
    return result.case.name + (f", {size}" if size else "")


def picture(folder: Path, name: str, title: str, draw: Callable[[Path, str], None]) -> str:
    draw(folder / f"{name}.svg", title)
    return f"\n![{title}]({FOLDER}/{name}.svg)"


def summary(compared: Sequence[Result], folder: Path) -> Iterator[str]:
    parts = grouped(sorted(compared, key=is_program), part_of)
    yield "Geometric means of the ratios, which are above 1 where Muster is faster.\n"
    yield head(["Place", "Cases", "Peers at their defaults", "With tuned Open MPI", "Losses"])
    for name, group in parts.items():
        means = mean_text(map(without_tuning, group)), mean_text(group)
        yield line([name, str(len(group)), *means, str(len(report.losses(group)))])
    yield picture(folder, "places", "Every case, by place", partial(plots.ratios, groups=parts))

    in_sets = [result for result in compared if result.case.place != STARTS[0].name]
    places = list(grouped(in_sets, lambda result: result.case.place))
    in_sets.sort(key=lambda result: position(result)[1])
    families = grouped(in_sets, lambda result: result.case.family)
    yield "\nEach set's mean against all peers and, in brackets, its losses out of its cases.\n"
    yield head(["Family", *places])
    for family, group in families.items():
        sets = grouped(group, lambda result: result.case.place)
        cells = {
            place: f"{mean_text(each)} ({len(report.losses(each))}/{len(each)})"
            for place, each in sets.items()
        }
        yield line([family, *(cells.get(place, "") for place in places)])
    if families:
        title = "Every case, by family"
        yield picture(folder, "families", title, partial(plots.ratios, groups=families))


def losses(compared: Sequence[Result]) -> Iterator[str]:
    lost = report.losses(compared)
    clear = sum((result.ratio or 0) < 1 / 1.1 for result in lost)
    yield (
        f"Muster is slower than some peer in {len(lost)} of {len(compared)} cases,"
        f" in {clear} of them by more than 10%. [All are listed]({FOLDER}/{CASES}#losses);"
        " these sets have the worst.\n"
    )
    yield head(["Set", "Losses", "The worst, and their ratios"])
    sets = grouped(lost, lambda result: result.case.set_name)
    for name, group in list(sets.items())[:WORST_SETS]:
        worst = (
            f"{case_text(each)}: {ratio_text(each.ratio) or 'no time'}"
            for each in group[:WORST_CASES]
        )
        yield line([set_link(name), str(len(group)), "; ".join(worst)])


def floors(floored: Sequence[Result], folder: Path) -> Iterator[str]:
    yield "Times over those of plain C with no MPI, as geometric means.\n"
    yield head(["Case", "Cases", MUSTER, "Muster at worst", "Best peer"])
    groups = grouped(floored, lambda result: f"{result.case.set_name}, {result.case.name}")
    for name, group in groups.items():
        own = [result.over_floor or 0 for result in group]
        peers = (
            each.medians[each.best_peer] / each.medians[FLOOR] for each in group if each.best_peer
        )
        figures = geometric_mean(own), max(own), geometric_mean(peers)
        yield line([name, str(len(group)), *map(ratio_text, figures)])
    for place, name in ((TWO, "latency"), (OVER_TCP, "tcp-latency")):
        if len(ladder := groups.get(f"{place.name}: messages, latency", [])) > 2:
            title = f"A message's time one way: {place.name}"
            yield picture(folder, name, title, partial(plots.ladder, results=ladder))


def all_cases(everything: Sequence[Result], compared: Sequence[Result]) -> Iterator[str]:
    yield "# Every case of the benchmark\n"
    yield f"`bench/publish.py` writes this. [Performance](../{PAGE}) has the machine and a summary."
    yield "Times are microseconds per operation, and a ratio is the best peer's time over Muster's."
    yield "\n## Losses\n"
    yield head(["Set", "Case", "Which", "Ratio"])
    for each in report.losses(compared):
        yield line(
            [each.case.set_name, case_text(each), each.best_peer or "", ratio_text(each.ratio)]
        )
    yield "\n## Sets"
    for name, group in grouped(everything, lambda result: result.case.set_name).items():
        if group[0].case.family == INTERFACES.name:
            names = [other for other in group[0].medians if other != MUSTER]
            yield interfaces.heading(name, names)
            yield from (interfaces.row(result, names) for result in group)
        else:
            yield report.heading(name, [])
            yield from (report.row(result, []) for result in group)
            yield from report.summary(group)


def with_section(page: str, title: str, lines: Iterable[str]) -> str:
    """In place of the page's section of that title, or else at its end."""
    section = f"## {title}\n\n" + "\n".join(lines) + "\n\n"
    old = re.search(rf"^## {title}\n.*?(?=^## |\Z)", page, re.MULTILINE | re.DOTALL)
    text = page[: old.start()] + section + page[old.end() :] if old else f"{page}\n{section}"
    return text.rstrip() + "\n"


def publish(file: Path, docs: Path) -> None:
    everything = sorted(results.load(file), key=position)
    rivalled = [result for result in everything if result.case.family != INTERFACES.name]
    compared = [result for result in rivalled if result.best_peer]
    if not any(result.ratio for result in compared):
        raise ValueError(f"{file} has no case with times of both Muster and a peer")
    page, folder = (docs / PAGE).read_text(), docs / FOLDER
    folder.mkdir(exist_ok=True)
    page = with_section(page, "Summary", summary(compared, folder))
    page = with_section(page, "Losses", losses(compared))
    page = with_section(page, "Floors", floors([r for r in rivalled if r.over_floor], folder))
    page = with_section(
        page, "All cases", [f"[The full tables]({FOLDER}/{CASES}) have each case's times."]
    )
    (folder / CASES).write_text("\n".join(all_cases(everything, compared)) + "\n")
    (docs / PAGE).write_text(page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = HERE.parent / "build/bench/results.jsonl"
    parser.add_argument("results", type=Path, nargs="?", default=default, help="what run.py saved")
    parser.add_argument("--docs", type=Path, default=HERE.parent / "docs", help="the page's folder")
    options = parser.parse_args()
    try:
        publish(options.results, options.docs)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"publish.py: {error}")


if __name__ == "__main__":
    main()
