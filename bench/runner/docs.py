"""Rewrites the results in docs/performance.md, its chart and the README's table from a run."""

from collections.abc import Sequence
from pathlib import Path

from . import chart, report
from .catalog import CASES
from .figures import Figure
from .results import BenchError, Run
from .stats import Estimate
from .tables import HEADLINES, OTHERS, TABLES, Table

BEGIN = "<!-- From here to the end mark, bench/run --write-docs writes this page. -->"
END = "<!-- End of the results. -->"
CHART = "performance.svg"


def estimates(figure: Figure, names: Sequence[str], run: Run) -> list[Estimate]:
    """In rising order."""
    found = [each for name in names
             for each in figure.measure(CASES[name], run["cases"][name]["rounds"])]
    return sorted(found, key=lambda each: each.value)


def cell(figure: Figure, names: Sequence[str], run: Run) -> str:
    """The least and the greatest, where there are several."""
    texts = [figure.show(each.value) for each in estimates(figure, names, run)]
    return " to ".join(dict.fromkeys(texts[:1] + texts[-1:]))


def section(table: Table, run: Run) -> str:
    rows = [(words, *(cell(figure, names, run) for figure in table.columns.values()))
            for words, names in table.rows.items()]
    return f"### {table.heading}\n\n{report.markdown(('Workload', *table.columns), rows)}"


def results(run: Run) -> str:
    tools = ", ".join(f"{name} {version}" for name, version in run["tools"].items())
    parts = [f"Measured by `./dev bench` at commit {run['commit']} on {run['machine']}; {tools}."]
    if run["absent"]:
        parts.append(f"Not installed, and so left out: {', '.join(run['absent'])}.")
    parts.append(f"![arcrt's time over its peers', by workload]({CHART})")
    parts += [section(table, run) for table in TABLES]
    for heading, rows in OTHERS.items():
        parts += [f"### {heading}", report.markdown(("Workload", "Figure"), [
            (words, cell(figure, names, run)) for words, figure, names in rows])]
    return "\n\n".join(parts)


def picture(run: Run) -> str:
    """Each table's first column. A row of several cases shows its worst."""
    groups = {}
    for table in TABLES:
        heading, figure = next(iter(table.columns.items()))
        groups[f"{table.heading}: {heading[0].lower()}{heading[1:]}".replace("`", "")] = {
            words.replace("`", ""): found[-1] for words, names in table.rows.items()
            if (found := estimates(figure, names, run))}
    return chart.render(groups, report.processor(run))


def headlines(run: Run) -> str:
    return report.markdown(
        ("Workload", "Compared with", f"Ratio on {report.processor(run)}"),
        [(words, peer, cell(figure, names, run)) for words, peer, figure, names in HEADLINES])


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
    files = {page: with_results(page, results(run)), readme: with_results(readme, headlines(run)),
             page.with_name(CHART): picture(run)}
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
