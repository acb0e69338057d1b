"""Compares this tree's runtime with another commit's."""

import math
import statistics
from collections.abc import Mapping, Sequence

from . import judge, measure, report
from .build import Build
from .catalog import GROUPS, IN_SIGHT, Case
from .results import CaseResult, Run
from .stats import Estimate, paired_ratio

VERSION_1_0 = "1917d8d"
FUNCTIONAL_LIMIT = 0.88  # on the functional programs' mean over 1.0


def functional_mean(cases: Mapping[str, CaseResult]) -> Estimate | None:
    """With descriptors in sight, the ratio of the functional programs' geometric mean times. None
    unless all of them ran."""
    if any(case.name not in cases for case in GROUPS["functional"]):
        return None

    def means(key: str) -> list[float]:
        programs = [cases[case.name]["rounds"][key] for case in GROUPS["functional"]]
        return [math.exp(statistics.fmean(math.log(sample["ns"]) for sample in one_round))
                for one_round in zip(*programs)]

    return paired_ratio(means(IN_SIGHT), means(IN_SIGHT + measure.BEFORE))


def functional_line(mean: Estimate, commit: str) -> str:
    line = f"The functional programs, descriptors in sight, geometric mean: {report.interval(mean)}"
    if not commit.startswith(VERSION_1_0):
        return line
    verdict = "met" if mean.value <= FUNCTIONAL_LIMIT else "missed"
    return f"{line}, limit {FUNCTIONAL_LIMIT}: {verdict}"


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
    if mean := functional_mean(run["cases"]):
        print("\n" + functional_line(mean, run["against"] or ""))
    return verdicts
