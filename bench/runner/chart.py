"""The SVG chart: arcrt's time over a peer's, a bar for each workload."""

import math
from collections.abc import Mapping, Sequence
from html import escape

from .report import number
from .stats import Estimate

WIDTH, LEFT, RIGHT, TOP, ROW = 900, 450, 830, 84, 22
FASTER, SLOWER, INK, GRID = "#2b7bba", "#d9731a", "#222222", "#dddddd"


def text(x: float, y: float, content: str, anchor: str = "start", size: int = 13) -> str:
    return (f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}" '
            f'fill="{INK}">{escape(content)}</text>')


def box(x0: float, x1: float, y: float, height: float, colour: str) -> str:
    return (f'<rect x="{min(x0, x1):.1f}" y="{y:.1f}" width="{abs(x1 - x0):.1f}" '
            f'height="{height:.1f}" fill="{colour}"/>')


class Axis:
    """Logarithmic, so that twice as slow and twice as fast are bars of one length."""

    def __init__(self, values: Sequence[float]) -> None:
        self.first = math.floor(math.log2(min(0.5, *values)))
        self.last = math.ceil(math.log2(max(2.0, *values)))

    def x(self, value: float) -> float:
        share = (math.log2(value) - self.first) / (self.last - self.first)
        return LEFT + (RIGHT - LEFT) * min(1.0, max(0.0, share))

    def draw(self, bottom: float) -> list[str]:
        parts = []
        for power in range(self.first, self.last + 1):
            x = self.x(2.0 ** power)
            parts += [box(x - 0.5, x + 0.5, TOP - 6, bottom - TOP + 6, GRID if power else INK),
                      text(x, bottom + 16, f"{2.0 ** power:g}", "middle")]
        return parts + [text(self.x(1) - 8, TOP - 12, "arcrt is faster", "end"),
                        text(self.x(1) + 8, TOP - 12, "arcrt is slower")]


def bar(axis: Axis, y: float, title: str, estimate: Estimate) -> list[str]:
    colour = FASTER if estimate.value <= 1 else SLOWER
    return [text(LEFT - 12, y + 15, title, "end"),
            box(axis.x(1), axis.x(estimate.value), y + 4, ROW - 8, colour),
            box(axis.x(estimate.low), axis.x(estimate.high), y + ROW / 2 - 0.75, 1.5, INK),
            text(RIGHT + 12, y + 15, number(estimate.value))]


def render(groups: Mapping[str, Mapping[str, Estimate]], processor: str) -> str:
    """`groups` has the bars under each heading, by their titles."""
    axis = Axis([estimate.value for bars in groups.values() for estimate in bars.values()])
    bottom = TOP + ROW * sum(1 + len(bars) for bars in groups.values())
    height = bottom + 30
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
             f'viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif">',
             box(0, WIDTH, 0, height, "white"),
             text(16, 26, f"arcrt's time over its peers', on {processor}", size=17),
             text(16, 46, "A line is the 95% interval."), *axis.draw(bottom)]
    y = TOP
    for heading, bars in groups.items():
        parts.append(f'<g font-weight="bold">{text(16, y + 16, heading)}</g>')
        for title, estimate in bars.items():
            parts += bar(axis, y := y + ROW, title, estimate)
        y += ROW
    return "\n".join([*parts, "</svg>\n"])
