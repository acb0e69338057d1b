"""Peak resident memory, against the best allocator's and against a longer run's."""

from dataclasses import dataclass

from . import judge
from .catalog import LONGER, SOURCES, Case
from .results import Samples, name_of

FACTOR = 1.25
SLACK_MIB = 8
THREAD_MIB = 0.25
CREEP_FACTOR = 1.02
CREEP_SLACK_MIB = 2


@dataclass(frozen=True)
class Peak:
    """In MiB. The limit follows from the baseline's peak."""

    subject: str
    value: float
    baseline: str
    baseline_value: float
    limit: float


def judged(case: Case, samples: Samples) -> list[Peak]:
    """Nothing, for a case that is not about peaks."""
    if case.threads is None:
        return []
    mib = {key: judge.peak_mib(samples, key) for key in samples}
    best = min((key for key in mib if name_of(key) in case.rivals), key=mib.__getitem__)
    limit = FACTOR * mib[best] + SLACK_MIB + THREAD_MIB * case.threads
    return [*(Peak(name, mib[name], best, mib[best], limit) for name in SOURCES),
            *(Peak(name + LONGER, mib[name + LONGER], name, mib[name],
                   CREEP_FACTOR * mib[name] + CREEP_SLACK_MIB) for name in SOURCES)]
