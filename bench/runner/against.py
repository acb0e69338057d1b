"""Compares this tree's runtime with another commit's."""

from collections.abc import Sequence

from . import judge, measure, report
from .build import Build
from .catalog import Case
from .results import Run


def compare(cases: Sequence[Case], built: Build, baseline: Build, rounds: int,
            run: Run) -> set[str]:
    """Prints each change as it is measured, and returns the verdicts."""
    print(f"\nThis tree's time over the commit's (95% interval), limit {judge.REGRESSION:.2f}, "
          f"on {report.processor(run)}:")
    verdicts = set()
    for case in cases:
        result = run["cases"][case.name] = measure.measure_against(case, built, baseline, rounds)
        for entrant in case.compared:
            change = judge.estimate(result["rounds"], entrant.name, entrant.name + measure.BEFORE)
            verdict = judge.regression_verdict(change)
            print(f"  {case.name:20}{entrant.worker:16}{report.interval(change):26}{verdict}",
                  flush=True)
            verdicts.add(verdict)
    return verdicts
