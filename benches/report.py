"""The results, as Markdown tables and a chart."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

BEGIN, END = "<!-- benches/run writes from here -->", "<!-- to here -->"
CHART = "performance.svg"


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    theirs: str
    ours: str
    ratios: list[float]
    target: float
    goal: str
    is_met: bool
    is_rate: bool = True

    def cells(self) -> list[str]:
        ratio = f"**{median(self.ratios):.1f}** ({min(self.ratios):.1f} to {max(self.ratios):.1f})"
        return [
            self.work,
            f"{self.peer}: {self.theirs}",
            self.ours,
            ratio,
            f"{self.goal}: {verdict(self.is_met)}",
        ]


@dataclass(frozen=True)
class Growth:
    what: str
    unit: str
    small: float
    large: float
    ratio: float
    limit: float

    def cells(self) -> list[str]:
        sizes = [f"{value:,.{2 if value < 10 else 0}f} {self.unit}" for value in (self.small, self.large)]
        return [
            self.what,
            *sizes,
            f"**{self.ratio:.2f}**",
            f"{self.limit:g}: {verdict(self.ratio <= self.limit)}",
        ]


class PolicyGrowth(Growth):
    """It names its two sizes itself."""


@dataclass(frozen=True)
class Bound(Growth):
    peak_megabytes: float

    def cells(self) -> list[str]:
        return [*super().cells(), f"{self.peak_megabytes:.0f} MB"]


@dataclass(frozen=True)
class Figure:
    what: str
    result: str

    def cells(self) -> list[str]:
        return [self.what, self.result]


Row = Comparison | Growth | Figure
SECTIONS = [
    (Comparison, "Beside peers", ["Work", "Peer", "govledger", "Ratio (range)", "Target"]),
    (Growth, "Growth", ["Work", "Small", "Ten times as large", "Ratio", "Limit"]),
    (PolicyGrowth, "Policy", ["Work", "Small", "Large", "Ratio", "Limit"]),
    (Bound, "Bounds", ["Work", "Usual", "Ten times as many", "Ratio", "Limit", "Peak memory there"]),
    (Figure, "Other figures", ["What", "Result"]),
]


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def tables(rows: Sequence[Row]) -> str:
    sections = []
    for kind, title, columns in SECTIONS:
        if cells := [row.cells() for row in rows if type(row) is kind]:
            lines = (f"| {' | '.join(line)} |" for line in [columns, ["---"] * len(columns), *cells])
            sections.append(f"## {title}\n\n" + "\n".join(lines))
    return "\n\n".join(sections)


def chart(comparisons: Sequence[Comparison]) -> str:
    """A pair of bars for each comparison, scaled to the longer one."""
    shapes = []
    for position, it in enumerate(comparisons):
        top, ratio = 26 + 78 * position, median(it.ratios)
        better = "longer" if it.is_rate else "shorter"
        shapes.append(f'<text x="12" y="{top}" font-weight="600">{it.work} ({better} is better)</text>')
        bars = (("govledger", ratio, it.ours, "#2563eb"), (it.peer, 1.0, it.theirs, "#94a3b8"))
        for y, (name, value, shown, colour) in zip((top + 8, top + 30), bars, strict=True):
            width = 420 * value / max(ratio, 1)
            shapes.append(f'<text x="12" y="{y + 13}">{name}</text>')
            shapes.append(f'<rect x="110" y="{y}" width="{width:.0f}" height="17" rx="2" fill="{colour}"/>')
            shapes.append(f'<text x="{118 + width:.0f}" y="{y + 13}">{shown}</text>')
    size = f'width="720" height="{78 * len(comparisons) + 12}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#0f172a">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])


def write(page: Path, rows: Sequence[Row]) -> None:
    """Replaces the figures in the page, and the chart beside it."""
    [processor, *_] = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["unknown"]
    machine = (
        f"Measured on {os.cpu_count()} cores ({processor}), which load, servers and databases all share."
    )
    before, rest = page.read_text().split(BEGIN)
    figures = f"{machine}\n\n![The comparisons below, as bars]({CHART})\n\n{tables(rows)}"
    page.write_text(f"{before}{BEGIN}\n{figures}\n{END}{rest.split(END)[1]}")
    page.with_name(CHART).write_text(chart([row for row in rows if isinstance(row, Comparison)]))
