"""Figures as rows of text, for the terminal and for the docs."""

import statistics
from collections.abc import Mapping, Sequence

from . import judge, peaks
from .catalog import MEANS, Case
from .results import CaseResult, Run, Samples
from .stats import Estimate

Row = Sequence[str]
LIMIT_HEADINGS = ("Workload", "Figure", "Measured (95% interval)", "Limit", "Verdict")


def processor(run: Run) -> str:
    return run["machine"].partition(", ")[0]


def number(value: float) -> str:
    if value >= 1000:
        return f"{value:,.0f}"
    if value >= 100:
        return f"{value:.1f}"
    return f"{value:.2f}" if value >= 0.1 else f"{value:#.2g}"


def duration(nanoseconds: float) -> str:
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= scale:
            return f"{number(nanoseconds / scale)} {unit}"
    return f"{number(nanoseconds)} ns"


def interval(estimate: Estimate) -> str:
    return f"{number(estimate.value)} ({number(estimate.low)} to {number(estimate.high)})"


def entrant_rows(case: Case, samples: Samples) -> list[Row]:
    """Each entrant's time and peak memory, and the subject's time over it."""
    subject = case.entrants[0].name
    return [(key, duration(judge.time_per_operation(case, samples, key)),
             f"peak {judge.peak_mib(samples, key):.1f} MiB",
             "" if key == subject
             else f"{subject} takes {interval(judge.estimate(samples, subject, key))}")
            for key in sorted(samples,
                              key=lambda key: judge.time_per_operation(case, samples, key))]


def limit_rows(case: Case, samples: Samples) -> list[Row]:
    """One row, under LIMIT_HEADINGS, for each figure of the case."""
    rows: list[Row] = []
    for ratio in case.ratios:
        limit = "" if ratio.limit is None else f"{ratio.limit:g}"
        found = judge.compare(case, ratio, samples)
        if found is None:
            rows.append((case.title, f"over {ratio.over}", "not installed", limit, "skipped"))
            continue
        kind = " (fastest peer)" if ratio is case.record else ""
        rows.append((case.title, f"{found.subject} over {found.baseline}{kind}",
                     interval(found.estimate), limit, found.verdict))
    if case.size:
        size = judge.size_of(case, samples)
        rows.append((case.title, f"bytes, {case.size.title}", number(size), number(case.size.limit),
                     "met" if size <= case.size.limit else "missed"))
    for peak in peaks.judged(case, samples):
        rows.append((case.title, f"peak MiB, {peak.subject}",
                     f"{peak.value:.1f}, against {peak.baseline_value:.1f} for {peak.baseline}",
                     f"{peak.limit:.1f}", "met" if peak.value <= peak.limit else "missed"))
    if case.nanoseconds:
        time = judge.time_per_operation(case, samples, case.entrants[0].name)
        rows.append((case.title, "nanoseconds", number(time), f"{case.nanoseconds:g}",
                     "met" if time <= case.nanoseconds else "missed"))
    if case.instructions:
        count = judge.instructions(case, samples)
        over = "".join(f", over {entrant.name}" for entrant in case.entrants[1:])
        rows.append((case.title, f"instructions{over}", number(count), f"{case.instructions:g}",
                     "met" if count <= case.instructions else "missed"))
    return rows


def mean_rows(results: Mapping[str, CaseResult]) -> list[Row]:
    """A row for each mean whose cases have all run."""
    rows: list[Row] = []
    for mean in MEANS:
        found = [each.estimate.value for case in mean.cases if case.name in results
                 and (each := judge.compare(case, case.ratios[0], results[case.name]["rounds"]))]
        if len(found) == len(mean.cases):
            value = statistics.geometric_mean(found)
            rows.append((mean.title, "geometric mean", number(value), f"{mean.limit:g}",
                         "met" if value <= mean.limit else "missed"))
    return rows


def columns(rows: Sequence[Row], indent: str = "") -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown(headings: Row, rows: Sequence[Row]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
