"""The command line of bench/run."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from . import against, build, catalog, docs, judge, machine, measure, report, results
from .build import Build
from .catalog import Case
from .results import BenchError, Run

FAILED = 1
INCONCLUSIVE = 3
AGAINST_GROUPS = ("limits", "realistic", "functional", "readers", "types", "tiers")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", description="Measures arcrt against its peers, or against a commit.",
        epilog="Exit status: 1 if a result is invalid or --against finds a slowdown; 3 if "
               "--against is inconclusive. A missed limit is shown, and does not change it.")
    parser.add_argument("--only", metavar="NAME[,NAME]", help="run these workloads or groups")
    parser.add_argument("--rounds", metavar="N", type=int, default=9,
                        help="paired rounds, at least 2 (default: 9)")
    parser.add_argument("--json", metavar="FILE", type=Path,
                        help="where the raw samples go (default: results.json in the build)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true",
                      help="run everything once, briefly: check the checksums, judge no timing")
    mode.add_argument("--against", metavar="REV", help="compare with the runtime of a commit")
    mode.add_argument("--write-docs", metavar="FILE", type=Path,
                      help="run nothing: rewrite docs/performance.md, its chart and the README's "
                           "table from the JSON of a full run")
    mode.add_argument("--list", action="store_true", help="list the workloads and groups")
    options = parser.parse_args(arguments)
    if options.rounds < 2:
        parser.error("--rounds must be at least 2, to give an interval")
    return options


def run_quickly(cases: Sequence[Case], built: Build, run: Run) -> int:
    for case in cases:
        result = run["cases"][case.name] = measure.measure(case, built, None)
        if case.size:
            judge.size_of(case, result["rounds"])
        print(f"{case.name}: ok, {len(result['rounds'])} run", flush=True)
    return 0


def run_fully(cases: Sequence[Case], built: Build, rounds: int, run: Run) -> int:
    limits: list[report.Row] = []
    for case in cases:
        print(f"\n{case.name}: {case.title}", flush=True)
        result = run["cases"][case.name] = measure.measure(case, built, rounds)
        rows = report.limit_rows(case, result["rounds"])
        print(report.columns(report.entrant_rows(case, result["rounds"]) if case.ratios
                             else [row[1:3] for row in rows], "  "))
        limits += [(case.name, *row[1:]) for row in rows]
    limits += report.mean_rows(run["cases"])
    print(f"\nOn {report.processor(run)}:")
    print(report.columns([report.LIMIT_HEADINGS, *limits]))
    verdicts = Counter(row[-1].partition(",")[0] for row in limits)
    print(f"\nLimits: {verdicts['met']} met, {verdicts['missed']} missed, "
          f"{verdicts['skipped']} skipped.")
    return 0


def status_of(verdicts: set[str]) -> int:
    if "slower" in verdicts:
        return FAILED
    return INCONCLUSIVE if "inconclusive" in verdicts else 0


def benchmark(options: argparse.Namespace) -> int:
    commit = None if options.against is None else build.resolve(options.against)
    everything = AGAINST_GROUPS if commit else tuple(catalog.GROUPS)
    cases = catalog.select(everything if options.only is None else options.only.split(","))
    if commit and not all(case.ratios for case in cases):
        raise BenchError("--against compares only workloads that have a ratio of times")
    workers = {entrant.worker for case in cases for entrant in case.compared}
    if not commit:
        workers |= {entrant.worker for case in cases for entrant in case.entrants}
        workers |= {name for case in cases for name in case.rivals}
    directory = build.build_root() / "bench"
    output: Path = options.json or directory / "results.json"
    if options.json and not output.parent.is_dir():
        raise BenchError(f"cannot write {output}: its directory does not exist")
    print(f"Building in {directory}", flush=True)
    built = build.build(build.REPOSITORY, directory, workers)
    for name, need in built.absent.items():
        print(f"Skipping {name}: it needs {need}.")
    run = Run(format=results.FORMAT, quick=options.quick, against=commit,
              commit=build.describe_commit(), machine=machine.describe(), tools=built.tools,
              absent=built.absent, cases={})
    if commit:
        baseline = build.build_commit(commit, workers)
        status = status_of(against.compare(cases, built, baseline, options.rounds, run))
    elif options.quick:
        status = run_quickly(cases, built, run)
    else:
        status = run_fully(cases, built, options.rounds, run)
    results.save(run, output)
    print(f"Raw samples: {output}")
    return status


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    try:
        if options.list:
            print(report.columns([(group, case.name, case.title)
                                  for group, cases in catalog.GROUPS.items() for case in cases]))
        elif options.write_docs:
            docs.write(results.load(options.write_docs), build.REPOSITORY)
        else:
            return benchmark(options)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return FAILED
    return 0
