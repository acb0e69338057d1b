"""The ratio of paired times, and its 95% interval."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

# The 97.5th percentile of Student's t, by degrees of freedom.
T_QUANTILES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365, 8: 2.306,
               9: 2.262, 10: 2.228, 12: 2.179, 14: 2.145, 16: 2.120, 20: 2.086, 30: 2.042,
               60: 2.000, 120: 1.980}


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def t_quantile(freedom: int) -> float:
    """Between two entries of the table, the larger: the interval errs on the wide side."""
    return T_QUANTILES[max(known for known in T_QUANTILES if known <= freedom)]


def paired_ratio(times: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """The geometric mean of each round's ratio, over the rounds that both ran in."""
    logs = [math.log(time / base) for time, base in zip(times, baseline)]
    if len(logs) < 2:
        raise ValueError("an interval needs at least two rounds")
    mean = statistics.fmean(logs)
    margin = t_quantile(len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
    return Estimate(math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))
