"""Rewrites the results in docs/performance.md, its chart and the README's table from a run."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from . import chart, judge, report
from .catalog import BUILDS, CASES, GROUPS, PEERS, SOURCES, Case
from .report import Row
from .results import BenchError, Run, Samples

BEGIN = "<!-- From here to the end mark, bench/run --write-docs writes this page. -->"
END = "<!-- End of the results. -->"
CHART = "performance.svg"
SECTIONS = {"limits": "Core workloads", "realistic": "Realistic workloads",
            "functional": "Functional programs", "readers": "Readers of one `arc_atomic`",
            "types": "Hooks, owners and types born shared", "idioms": "Idioms and huge pages",
            "tiers": "Regions, reuse and drains", "layouts": "Described maps",
            "debug": "The Debug library", "memory": "Memory",
            "patterns": "Resident memory and the live set", "collector": "The cycle collector",
            "objects": "An interpreter's objects", "pauses": "The collector's pauses",
            "snapshots": "Snapshots", "fibers": "Fibers", "cxx": "C++",
            "local": "C++ with local objects"}
RACES = [case for case in CASES.values() if case.record]
HEADLINES = (*(CASES[name] for name in ("alloc", "tree10", "tree18", "weak_tree10", "handoff",
                                        "retain_shared")),
             *GROUPS["functional"], *GROUPS["realistic"])


def limits_table(cases: Sequence[Case], run: Run) -> str:
    rows: list[Row] = []
    for case in cases:
        for index, row in enumerate(report.limit_rows(case, run["cases"][case.name]["rounds"])):
            verdict = row[-1].replace("missed", "**missed**")
            rows.append(("" if index else row[0], *row[1:-1], verdict))
    return report.markdown(report.LIMIT_HEADINGS, rows)


def time_cell(case: Case, samples: Samples, name: str) -> str:
    key = judge.fastest(samples, case.entrants[0].name, (name,))
    if key is None:
        return ""
    return (f"{report.duration(judge.time_per_operation(case, samples, key))}<br>"
            f"{judge.peak_mib(samples, key):.0f} MiB<br>{key.partition('/')[2]}"
            ).removesuffix("<br>")


def times_table(run: Run) -> str:
    names = (*BUILDS, *PEERS, "malloc")
    return report.markdown(("Workload", *names), [
        (f"`{case.name}`",
         *(time_cell(case, run["cases"][case.name]["rounds"], name) for name in names))
        for case in RACES])


def size_row(case: Case, samples: Samples) -> Row:
    found = [each for ratio in case.ratios if (each := judge.compare(case, ratio, samples))]
    best = found[0].baseline
    return (case.title,
            f"{report.duration(judge.time_per_operation(case, samples, best))}, {best}",
            *(report.interval(each.estimate) + (", **missed**" if each.missed else "")
              for each in found), f"{case.ratios[0].limit:g}")


def sizes_table(run: Run) -> str:
    return report.markdown(
        ("Object", "The best allocator", *(f"{name} over it" for name in SOURCES), "Limit"),
        [size_row(case, run["cases"][case.name]["rounds"]) for case in GROUPS["sizes"]])


def results(run: Run) -> str:
    tools = ", ".join(f"{name} {version}" for name, version in run["tools"].items())
    parts = [f"Measured by `./dev bench` at commit {run['commit']} on {run['machine']}; {tools}."]
    if run["absent"]:
        parts.append(f"Not installed, and so left out: {', '.join(run['absent'])}.")
    parts.append(f"![arcrt's time over the fastest counting peer's, by workload]({CHART})")
    where = f"On {report.processor(run)}."
    for group, heading in SECTIONS.items():
        parts += [f"### {heading}", where, limits_table(GROUPS[group], run)]
    parts += ["### Object sizes", where, sizes_table(run)]
    parts += ["### Times and peak memory",
              "The median time of one operation, the process's peak resident memory, and the "
              "allocator that was best for each peer. " + where, times_table(run)]
    return "\n\n".join(parts)


def records(run: Run) -> dict[str, judge.Comparison]:
    """Each race's figure of record, by the workload's name."""
    return {case.name: found for case in RACES if case.record
            and (found := judge.compare(case, case.record, run["cases"][case.name]["rounds"]))}


def headlines(run: Run) -> str:
    """The README's table, and the losses that it leaves out."""
    ratios = {name: found.estimate.value for name, found in records(run).items()}
    rows = [(case.title[0].upper() + case.title[1:], report.number(ratios.pop(case.name)))
            for case in HEADLINES if case.name in ratios]
    table = report.markdown(("Workload", f"Ratio on {report.processor(run)}"), rows)
    lost = ", ".join(f"`{name}` ({report.number(ratio)})" for name, ratio in ratios.items()
                     if round(ratio, 2) > 1)
    if not lost:
        return table
    return table + "\n\n" + textwrap.fill(f"Of the other workloads, it loses {lost}.", 100)


def with_results(page: Path, text: str) -> str:
    before, begin, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not begin or not end:
        raise BenchError(f"{page} has lost the two comments that mark its results")
    return f"{before}{BEGIN}\n\n{text}\n\n{END}{after}"


def write(run: Run, repository: Path) -> None:
    """Writes nothing unless it can write everything, so that the pages agree."""
    if run["quick"] or run["against"] or set(run["cases"]) != set(CASES):
        raise BenchError("the docs need a full run: one without --quick, --against or --only")
    page, readme = repository / "docs" / "performance.md", repository / "README.md"
    bars = [(CASES[name].title, found) for name, found in records(run).items()]
    files = {page: with_results(page, results(run)), readme: with_results(readme, headlines(run)),
             page.with_name(CHART): chart.render(bars, report.processor(run))}
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
