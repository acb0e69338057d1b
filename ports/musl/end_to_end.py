#!/usr/bin/env python3
"""Runs the tests of tests/diag/e2e on a musl build, apart from those that skipped.txt names.

The environment is what those tests' harness expects. A pattern that skips nothing is an error, so
the list cannot outlast the tests.
"""

import importlib
import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parents[1] / "tests/diag/e2e"


def read_reasons() -> dict[str, str]:
    """For each pattern of test names, why those tests cannot run."""
    reasons = {}
    reason = ""
    for line in (HERE / "skipped.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(" "):
            reasons[line.strip()] = reason
        else:
            reason = line
    return reasons


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def choose() -> tuple[unittest.TestSuite, int]:
    """The tests to run, and the number of the others, which it prints."""
    tests = {test.id(): test for test in flatten(unittest.TestLoader().discover(str(TESTS)))}
    total = len(tests)
    for pattern, reason in read_reasons().items():
        names = [name for name in tests if fnmatchcase(name, pattern)]
        if not names:
            sys.exit(f"{HERE / 'skipped.txt'}: {pattern} matches no further test")
        for name in names:
            print(f"skipped {name}: {reason}", flush=True)
            del tests[name]
    return unittest.TestSuite(tests.values()), total - len(tests)


def make_tools(directory: Path) -> None:
    """The gcc with which tests build programs, and a `true` that can load musl's libraries."""
    directory.chmod(0o755)
    compiler = directory / "gcc"
    compiler.write_text('#!/bin/sh\nexec musl-gcc -Wl,--eh-frame-hdr "$@"\n', encoding="utf-8")
    compiler.chmod(0o755)
    subprocess.run([compiler, "-x", "c", "-", "-o", directory / "true"],
                   input=b"int main(void) { return 0; }", check=True)


def main() -> int:
    sys.dont_write_bytecode = True
    sys.path.append(str(TESTS.parents[1] / "support"))
    run = importlib.import_module("run_unittests").run
    suite, skipped = choose()
    with tempfile.TemporaryDirectory() as tools:
        make_tools(Path(tools))
        os.environ["PATH"] = f"{tools}:{os.environ['PATH']}"
        status, result = run(suite)
    ran = result.testsRun - len(result.skipped)
    print(f"{ran} ran, {skipped + len(result.skipped)} skipped")
    return 0 if status in (0, 77) and ran else 1


if __name__ == "__main__":
    sys.exit(main())
