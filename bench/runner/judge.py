"""From raw samples to figures and verdicts."""

import statistics
from collections.abc import Collection
from dataclasses import dataclass

from .catalog import Case, Ratio
from .results import BenchError, Samples, name_of
from .stats import Estimate, paired_ratio

REGRESSION = 1.10


@dataclass(frozen=True)
class Comparison:
    ratio: Ratio
    subject: str
    baseline: str
    estimate: Estimate

    @property
    def missed(self) -> bool:
        return self.ratio.limit is not None and self.estimate.value > self.ratio.limit

    @property
    def verdict(self) -> str:
        if self.ratio.limit is None:
            return ""
        unsure = self.estimate.low <= self.ratio.limit < self.estimate.high
        return ("missed" if self.missed else "met") + (", within noise" if unsure else "")


def median_time(samples: Samples, key: str) -> float:
    return statistics.median(sample["ns"] for sample in samples[key])


def time_per_operation(case: Case, samples: Samples, key: str) -> float:
    return median_time(samples, key) / (case.operations * samples[key][0]["n"] or 1)


def peak_mib(samples: Samples, key: str) -> float:
    return max(sample["peak_kib"] for sample in samples[key]) / 1024


def estimate(samples: Samples, subject: str, baseline: str) -> Estimate:
    """A rival that was far behind ran fewer iterations, so its time is scaled to the subject's."""
    is_rival = name_of(baseline) != baseline
    scale = samples[subject][0]["n"] / samples[baseline][0]["n"] if is_rival else 1
    return paired_ratio([sample["ns"] for sample in samples[subject]],
                        [sample["ns"] * scale for sample in samples[baseline]])


def fastest(samples: Samples, subject: str, names: Collection[str]) -> str | None:
    """Of the entrants with these names or keys, the one that the subject compares worst with."""
    keys = [key for key in samples if key in names or name_of(key) in names]
    return max(keys, key=lambda key: estimate(samples, subject, key).value) if keys else None


def compare(case: Case, ratio: Ratio, samples: Samples) -> Comparison | None:
    """None if the subject or every baseline is not installed."""
    subject = ratio.subject or case.entrants[0].name
    baseline = fastest(samples, subject, ratio.baselines) if subject in samples else None
    if baseline is None:
        return None
    return Comparison(ratio, subject, baseline, estimate(samples, subject, baseline))


def size_of(case: Case, samples: Samples) -> float:
    sizes = [sample["bytes"] for sample in samples[case.entrants[0].name]]
    if None in sizes:
        raise BenchError(f"{case.name}: the size is missing from the result")
    return max(size for size in sizes if size is not None)


def instructions(case: Case, samples: Samples) -> float:
    """The subject's, or if the case has a second entrant, their ratio to that one's."""
    own, *others = (samples[entrant.name][0]["instructions"] for entrant in case.entrants)
    return own / others[0] if others else own


def regression_verdict(change: Estimate) -> str:
    if change.low > REGRESSION:
        return "slower"
    return "inconclusive" if change.high >= REGRESSION else "ok"
