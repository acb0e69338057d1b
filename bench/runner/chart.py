"""The SVG chart: arcrt's time over the fastest counting peer's, a bar for each workload."""

import math
from collections.abc import Sequence
from html import escape

from .judge import Comparison
from .report import number

WIDTH, LEFT, RIGHT, TOP, ROW = 940, 350, 730, 84, 26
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


def bar(axis: Axis, y: float, title: str, found: Comparison) -> list[str]:
    estimate = found.estimate
    colour = FASTER if estimate.value <= 1 else SLOWER
    parts = [text(LEFT - 12, y + 17, title, "end"),
             box(axis.x(1), axis.x(estimate.value), y + 5, ROW - 10, colour),
             box(axis.x(estimate.low), axis.x(estimate.high), y + ROW / 2 - 0.75, 1.5, INK),
             text(RIGHT + 12, y + 17, f"{number(estimate.value)}  {found.baseline}")]
    if found.ratio.limit is not None:
        parts.append(f'<circle cx="{axis.x(found.ratio.limit):.1f}" cy="{y + ROW / 2:.1f}" r="4" '
                     f'fill="white" stroke="{INK}" stroke-width="1.5"/>')
    return parts


def render(rows: Sequence[tuple[str, Comparison]], processor: str) -> str:
    axis = Axis([value for _, found in rows
                 for value in (found.estimate.value, found.ratio.limit or 1)])
    bottom = TOP + ROW * len(rows)
    height = bottom + 30
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
             f'viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif">',
             box(0, WIDTH, 0, height, "white"),
             text(16, 26, f"arcrt's time over the fastest counting peer's, on {processor}",
                  size=17),
             text(16, 46, "Each peer has its best allocator. A line is the 95% interval, "
                  "and a ring is the limit."),
             *axis.draw(bottom)]
    for index, (title, found) in enumerate(rows):
        parts += bar(axis, TOP + ROW * index, title, found)
    return "\n".join([*parts, "</svg>\n"])
