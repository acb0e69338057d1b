"""A run's raw samples as they are saved, and the rules that make a run invalid."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NotRequired, TypedDict, cast

FORMAT = "arcrt-bench-1"


class BenchError(Exception):
    """Ends the run, with a message for the user."""


class Sample(TypedDict):
    n: int
    ns: int
    checksum: int
    peak_kib: int
    bytes: float | None
    instructions: NotRequired[float]  # for one iteration


# By entrant: "name" or "name/allocator". Samples at one index are from one round.
Samples = dict[str, list[Sample]]


class CaseResult(TypedDict):
    screening: Samples
    rounds: Samples


class Run(TypedDict):
    format: str
    quick: bool
    against: str | None
    commit: str
    machine: str
    tools: dict[str, str]
    absent: dict[str, str]
    cases: dict[str, CaseResult]


def parse_sample(who: str, n: int, output: str) -> Sample:
    """The sample that a worker printed. One that is missing, partial or timeless is an error."""
    try:
        fields = json.loads(output)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise BenchError(f"{who} gave no result: it printed {output!r}")
    for key in ("ns", "checksum", "peak_kib"):
        if not isinstance(fields.get(key), int):
            raise BenchError(f"{who} gave a result without {key!r}")
    if fields["ns"] <= 0:
        raise BenchError(f"{who} took zero time")
    return Sample(n=n, ns=fields["ns"], checksum=fields["checksum"], peak_kib=fields["peak_kib"],
                  bytes=fields.get("bytes"))


def check_result(case: str, result: CaseResult, expected: Iterable[str]) -> None:
    """Every expected entrant has run, and all samples of one size have one checksum."""
    present = {name_of(key) for key, samples in result["rounds"].items() if samples}
    for name in expected:
        if name not in present:
            raise BenchError(f"{case}: the result of {name} is missing")
    first: dict[int, tuple[str, int]] = {}
    for key, samples in [*result["rounds"].items(), *result["screening"].items()]:
        for sample in samples:
            other, checksum = first.setdefault(sample["n"], (key, sample["checksum"]))
            if checksum != sample["checksum"]:
                raise BenchError(f"{case}: the checksum of {key} is {sample['checksum']}, "
                                 f"but that of {other} is {checksum}")


def name_of(key: str) -> str:
    return key.partition("/")[0]


def save(run: Run, path: Path) -> None:
    path.write_text(json.dumps(run, indent=1) + "\n", encoding="utf-8")


def load(path: Path) -> Run:
    try:
        run = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise BenchError(f"{path} is not JSON: {error}") from error
    if not isinstance(run, dict) or run.get("format") != FORMAT:
        raise BenchError(f"{path} is not the result of a benchmark run")
    return cast(Run, run)
