"""Decides who runs and in what order: a screening of the rivals, then paired rounds."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from . import worker
from .build import Build
from .catalog import REFERENCE, Case, Entrant
from .results import CaseResult, Samples, check_result, name_of
from .worker import Job

BEFORE = ", before"
QUICK_DIVISOR = 100
SCREENING_DIVISOR = 4
CLOSE = 1.25  # a pair this near the best of its kind may yet turn out to be the best
FAR = 2.5  # a pair this far behind cannot, and is given few runs, as short as the screening's
FEW_ROUNDS = 2


def interleave(quotas: Mapping[Job, int]) -> Samples:
    """Round after round, each job that has runs left runs once, in a new order."""
    samples: Samples = {job.key: [] for job in quotas}
    order = random.Random(0)
    for index in range(max(quotas.values(), default=0)):
        jobs = [job for job, quota in quotas.items() if index < quota]
        for job in order.sample(jobs, len(jobs)):
            samples[job.key].append(worker.run(job))
    return samples


def lags(samples: Samples) -> dict[str, float]:
    """Each least time over the best of its kind. The kinds are malloc, and the counting peers."""
    times = {key: min(sample["ns"] for sample in runs) for key, runs in samples.items()}
    return {key: time / min(other for rival, other in times.items()
                            if (name_of(rival) == "malloc") == (name_of(key) == "malloc"))
            for key, time in times.items()}


def shortened(job: Job) -> Job:
    return replace(job, n=max(2, job.n // SCREENING_DIVISOR))


def screen(jobs: Sequence[Job]) -> Samples:
    """One short run of each, and two more of those that are not far behind."""
    short = [shortened(job) for job in jobs]
    samples = interleave({job: 1 for job in short})
    lag = lags(samples)
    for key, more in interleave({job: 2 for job in short if lag[job.key] <= FAR}).items():
        samples[key] += more
    return samples


def finalists(screening: Samples, rounds: int, close: float = CLOSE) -> dict[str, int]:
    """The rounds for each rival under its best allocator, for any pair close to the lead, and for
    the reference."""
    lag = lags(screening)
    chosen: dict[str, int] = {}
    for key in sorted(lag, key=lag.__getitem__):
        if lag[key] <= close or name_of(key) not in map(name_of, chosen):
            chosen[key] = rounds if lag[key] <= FAR else min(rounds, FEW_ROUNDS)
    return chosen | {key: rounds for key in lag if key == REFERENCE}


def job_of(case: Case, entrant: Entrant, build: Build) -> Job:
    return Job(entrant.name, build.program(entrant.worker), entrant.workload,
               max(1, case.n * entrant.factor // entrant.divisor), case.warm)


def measure(case: Case, build: Build, rounds: int | None) -> CaseResult:
    """With no rounds, runs every entrant and pair once, briefly, for its checksum. Peaks
    need one run of each too, and no screening, since the fastest need not be the smallest."""
    if rounds is None:
        case = replace(case, n=max(1, case.n // QUICK_DIVISOR), warm=False)
    own = [job_of(case, entrant, build) for entrant in case.entrants
           if entrant.worker not in build.absent]
    rivals = [Job(f"{name}/{allocator}", build.program(name), case.rival_workload or case.name,
                  case.n, case.warm, preload)
              for name in case.rivals if name not in build.absent
              for allocator, preload in build.allocators.items()]
    if case.instructions:
        result = CaseResult(screening={}, rounds={job.key: [worker.count(job)] for job in own})
    elif rounds is None or case.threads is not None:
        result = CaseResult(screening={}, rounds=interleave({job: 1 for job in own + rivals}))
    else:
        rounds = min(rounds, case.max_rounds or rounds)
        screening = screen(rivals)
        quotas = {job: rounds for job in own}
        chosen = finalists(screening, rounds, CLOSE if case.allocates else 1)
        lag = lags(screening)
        quotas.update({job if lag[job.key] <= FAR or job.key == REFERENCE
                       else shortened(job): chosen[job.key]
                       for job in rivals if job.key in chosen})
        result = CaseResult(screening=screening, rounds=interleave(quotas))
    check_result(case.name, result, (name_of(job.key) for job in own + rivals))
    return result


def measure_against(case: Case, build: Build, baseline: Build, rounds: int) -> CaseResult:
    """On this tree's runtime and on another commit's."""
    jobs = [job for entrant in case.compared
            for job in (job_of(case, entrant, build),
                        job_of(case, replace(entrant, name=entrant.name + BEFORE), baseline))]
    rounds = min(rounds, case.max_rounds or rounds)
    result = CaseResult(screening={}, rounds=interleave({job: rounds for job in jobs}))
    check_result(case.name, result, (job.key for job in jobs))
    return result
