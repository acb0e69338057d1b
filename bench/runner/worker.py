"""Runs one worker process for one sample."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .results import BenchError, Sample, parse_sample

TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Job:
    key: str
    program: Path
    workload: str
    n: int
    warm: bool = False
    preload: str = ""


def environment(job: Job) -> dict[str, str]:
    """Next to nothing is inherited, so that no MALLOC_CONF or ARC_OPTIONS tilts a run."""
    variables = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    if job.preload:
        # Without G_SLICE, GLib before 2.76 would go around the preloaded allocator.
        variables.update(LD_PRELOAD=job.preload, G_SLICE="always-malloc")
    return variables


def instructions(job: Job, n: int) -> int:
    """Those of the whole process, for n iterations."""
    command = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", str(job.program),
               job.workload, str(n)]
    try:
        done = subprocess.run(command, env={**environment(job), "PATH": os.environ["PATH"]},
                              capture_output=True, text=True, check=False, timeout=TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchError(f"callgrind gave no count for {job.key}: {error}") from error
    total = re.search(r"Collected : (\d+)", done.stderr)
    if done.returncode != 0 or not total:
        raise BenchError(f"callgrind failed on {job.key}:\n{done.stderr.rstrip()}")
    return int(total[1])


def count(job: Job) -> Sample:
    """A sample with the instructions of one iteration. A difference leaves out the start-up."""
    sample = run(job)
    sample["instructions"] = (instructions(job, 2 * job.n) - instructions(job, job.n)) / job.n
    return sample


def run(job: Job) -> Sample:
    """Any output on stderr is an error: a refused preload, or a leak report, shows only there."""
    who = f"{job.key} ({job.program.name} {job.workload} {job.n})"
    warmup = max(2, (job.n + 7) // 8) if job.warm else 0
    try:
        done = subprocess.run([str(job.program), job.workload, str(job.n), str(warmup)],
                              env=environment(job), capture_output=True, text=True, check=False,
                              timeout=TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchError(f"{who} gave no result: {error}") from error
    if done.returncode != 0 or done.stderr:
        raise BenchError(f"{who} failed, with status {done.returncode}:\n{done.stderr.rstrip()}")
    return parse_sample(who, job.n, done.stdout)
