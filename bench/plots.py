"""The plots of the performance page, drawn by gnuplot."""

import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cases import GOLDEN_RATIO
from mpis import EXPECTED, MUSTER
from results import FLOOR, Result, geometric_mean

WIN, LOSS, INK = "#0072b2", "#d55e00", "#222222"
# A peer keeps its colour from plot to plot. These differ for the colour-blind too.
PEER_COLOURS = ("#e69f00", "#d55e00", "#cc79a7", "#56b4e9", "#999999", "#009e73")
WIDEST_RATIO = 64
STYLE = f"""set border 3 linecolor "#888888"
set tics nomirror out scale 0.5 textcolor "{INK}"
set style line 9 linecolor "#e4e4e4"
"""


def block(name: str, points: Iterable[Sequence[object]]) -> str:
    rows = "".join(" ".join(map(str, point)) + "\n" for point in points)
    return f"${name} << END\n{rows}END\n"


def draw(file: Path, height: int, script: str) -> None:
    terminal = (
        f'set terminal svg size 760,{height} font "sans-serif,12" noenhanced background "white"\n'
    )
    with file.open("w") as picture:
        subprocess.run(
            ["gnuplot"], input=terminal + STYLE + script, text=True, stdout=picture, check=True
        )


def ratios(file: Path, title: str, groups: Mapping[str, Sequence[Result]]) -> None:
    """A row for each group, with a dot for each case and a mark at the geometric mean."""
    dots, means = [], []
    for row, group in enumerate(groups.values()):
        known = [result.ratio for result in group if result.ratio]
        for i, ratio in enumerate(known):
            offset = (i * GOLDEN_RATIO + 0.5) % 1 - 0.5
            dots.append((min(ratio, WIDEST_RATIO), round(row + 0.6 * offset, 2)))
        means.append((min(geometric_mean(known) or 1, WIDEST_RATIO), row))
    labels = ", ".join(f'"{name}" {row}' for row, name in enumerate(groups))
    ticks = ", ".join(f'"{"1/" * (n < 0)}{2 ** abs(n)}" {2.0**n}' for n in (-10, -7, *range(-4, 6)))
    script = f"""{block("dots", dots)}{block("means", means)}
set title "{title}"
set logscale x 2
set xrange [{min(0.5, *(ratio for ratio, _ in dots)) / 1.1}:{WIDEST_RATIO * 1.2}]
set xtics ({ticks}, "{WIDEST_RATIO}+" {WIDEST_RATIO})
set xlabel "The best peer's time over Muster's"
set yrange [{len(groups) - 0.4}:-0.6]
set ytics ({labels})
set grid xtics linestyle 9
set arrow from 1, graph 0 to 1, graph 1 nohead linecolor "{INK}"
set key above samplen 1 reverse Left
dot = 0.4
plot $dots using ($1 < 1 ? $1 : NaN):2 pt 7 ps dot lc "{LOSS}" title "Muster is slower", \\
     $dots using ($1 >= 1 ? $1 : NaN):2 pt 7 ps dot lc "{WIN}" title "Muster is faster", \\
     $means pt 12 ps 1.3 lw 2 lc "{INK}" title "Geometric mean"
"""
    draw(file, 140 + 26 * len(groups), script)


def ladder(file: Path, title: str, results: Sequence[Result]) -> None:
    """Each MPI's time over the floor's, by size. That cancels the machine's changes of speed."""
    ordered = sorted((each for each in results if each.case.size), key=lambda each: each.case.size)
    script, curves = "", []
    for number, (name, colour) in enumerate(
        [*zip(EXPECTED, PEER_COLOURS, strict=True), (MUSTER, INK)]
    ):
        points = [
            (each.case.size, each.medians[name] / each.medians[FLOOR])
            for each in ordered
            if name in each.medians
        ]
        if points:
            script += block(f"curve{number}", points)
            width = 3 if name == MUSTER else 1.5
            curves.append(
                f'$curve{number} with lines linewidth {width} linecolor "{colour}" title "{name}"'
            )
    script += f"""set title "{title}"
set logscale xy 2
set autoscale xfix
set xtics ("8 B" 8, "128 B" 128, "2 KiB" 2**11, "32 KiB" 2**15, "512 KiB" 2**19, "8 MiB" 2**23)
set ytics format "%.3g"
set ylabel "Time over the floor's (lower is faster)"
set grid ytics linestyle 9
set arrow from graph 0, first 1 to graph 1, first 1 nohead dashtype 2 linecolor "{INK}"
set key outside right top samplen 2 reverse Left
plot {", ".join(curves)}
"""
    draw(file, 340, script)
