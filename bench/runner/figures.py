"""The kinds of figure that the docs show: how each is taken from a case's samples, and printed."""

from collections.abc import Callable
from dataclasses import dataclass

from . import judge, peaks, report
from .catalog import MIB, RECORD, SOURCES, Case, Ratio
from .results import Samples
from .stats import Estimate


@dataclass(frozen=True)
class Figure:
    measure: Callable[[Case, Samples], list[Estimate]]  # empty if the peers did not run
    show: Callable[[float], str] = report.number


def compared(choose: Callable[[Case], tuple[Ratio, ...]]) -> Figure:
    return Figure(lambda case, samples: [found.estimate for ratio in choose(case)
                                         if (found := judge.compare(case, ratio, samples))])


def over(*baselines: str, subject: str | None = None) -> Figure:
    """The ratio to the fastest of these."""
    return compared(lambda _: (Ratio("", baselines, None, subject),))


def over_record(build: str) -> Figure:
    return over(RECORD, subject=build)


def amount(read: Callable[[Case, Samples], float],
           show: Callable[[float], str] = report.number) -> Figure:
    """A figure that has no interval."""
    return Figure(lambda case, samples: [Estimate(*[read(case, samples)] * 3)], show)


def own_time(case: Case, samples: Samples) -> float:
    return judge.time_per_operation(case, samples, case.entrants[0].name)


def peak_ratio(case: Case, samples: Samples) -> float:
    return max(peak.value / peak.baseline_value for peak in peaks.judged(case, samples)
               if peak.subject in SOURCES)


RATIO = compared(lambda case: case.ratios[:1])
EACH_RATIO = compared(lambda case: case.ratios)
TIME = amount(own_time, report.duration)
TIME_PER_GIB = amount(lambda case, samples: 1024 * own_time(case, samples), report.duration)
BYTES = amount(judge.size_of, "{:,.0f} bytes".format)
MEBIBYTES = amount(lambda case, samples: judge.size_of(case, samples) / MIB, "{:,.0f} MiB".format)
INSTRUCTIONS = amount(judge.instructions)
PEAK = amount(peak_ratio)
