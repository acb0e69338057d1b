#!/usr/bin/env python3
"""Builds the parity programs for one target and profile, or prints what they do.

  parity.py build DIRECTORY COMPILER [FLAG...]     the flags bring in arcrt's headers and library
  parity.py record DIRECTORY [PROGRAM...]

Two targets agree if their records are the same text. Both must be built by clang, since the model
test's programs depend on the order in which the compiler evaluates arguments.
"""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
INTERPRETER = ROOT / "examples/interpreter"
SEEDS = os.environ.get("PARITY_SEEDS", "205")  # as many as the model test has
DEBUG_SEEDS = os.environ.get("PARITY_SEEDS", "12")
TRAPPED = 134
# Addresses, thread ids and PTRDIFF_MAX. A module's addresses can be as short as a set of flags.
VARYING = re.compile(r"(?<!flags )0x[0-9a-f]+|(?<=tid )\d+|\b(2147483647|9223372036854775807)\b")

SOURCES: dict[str, list[str | Path]] = {
    "seeds": [HERE / "seeds.c", ROOT / "tests/arc/oracle.c", ROOT / "tests/support/support.c",
              ROOT / "tests/support/check/check.c", f"-I{ROOT}/tests",
              f"-I{ROOT}/tests/support/check"],
    "interpreter": [*sorted(INTERPRETER.glob("*.c")), "-include", HERE / "deaths.h"],
    "misuse": [HERE / "misuse.c"],
    "leaks": [HERE / "leaks.c"],
}


def build(directory: Path, compiler: str, flags: list[str]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    wasm = any("wasm32" in flag for flag in flags)
    lacking = ["-include", f"{HERE.parent}/suites/lacking.h", f"-I{HERE.parent}/suites/include"]
    # The interpreter's own recursion needs more than the usual 64 KiB.
    extras = {"seeds": lacking, "interpreter": ["-Wl,--stack-first,-z,stack-size=1048576"]}
    for name, sources in SOURCES.items():
        more = extras.get(name, []) if wasm else []
        subprocess.run([compiler, "-O1", "-g", "-D_GNU_SOURCE", "-o", directory / name, *sources,
                        *more, *flags], check=True)


def run(program: Path, *arguments: str) -> tuple[int, str]:
    """The exit status, and the output followed by the errors."""
    with program.open("rb") as file:
        host = [HERE.parent / "run.mjs"] if file.read(4) == b"\0asm" else []
    options = "format=json exitcode=23"
    done = subprocess.run([*host, program, *arguments], capture_output=True, text=True, timeout=300,
                          env={**os.environ, "ARC_OPTIONS": options}, check=False)
    return TRAPPED if done.returncode == -signal.SIGABRT else done.returncode, \
        done.stdout + done.stderr


def describe(report: dict[str, Any]) -> Iterator[str]:
    """All of a report that does not depend on sizes, on callers or on a scan of memory."""
    yield f"report: {report['leaks']} {report['objects']} {report['problems']}"
    lines = []
    for finding in report["findings"]:
        sites = sorted({f"{frame['function']}, {Path(frame['file']).name}:{frame['line']}"
                        for stack in finding["stacks"] for frame in stack["made_at"][:1]})
        lines.append(f"leak: {finding['kind']} {finding['signature']}, "
                     f"{finding['objects']} objects, made in {'; '.join(sites)}")
    yield from sorted(lines)


def transcript(program: Path, statuses: tuple[int, ...], *arguments: str) -> Iterator[str]:
    status, text = run(program, *arguments)
    if status not in statuses:
        sys.exit(f"{program} {' '.join(arguments)} ended with {status}:\n{text[-2000:]}")
    yield f"== {program.name} {' '.join(Path(one).name for one in arguments)}: status {status}"
    at = 0
    while at < len(text):
        if text.startswith('{"format"', at):
            report, at = json.JSONDecoder().raw_decode(text, at)
            yield from describe(report)
            continue
        end = text.index("\n", at)
        line, at = text[at:end], end + 1
        if line.startswith("RuntimeError"):  # the engine's account of the abort
            break
        if line and not re.match(r" +from ", line):
            yield VARYING.sub("...", line)


def record(directory: Path, name: str) -> Iterator[str]:
    program = directory / name
    misuses = re.findall(r"^\w+$", run(directory / "misuse")[1], re.MULTILINE)
    debug = "release_twice" in misuses
    if name == "seeds":
        yield from transcript(program, (0,), DEBUG_SEEDS if debug else SEEDS)
    elif name == "interpreter":
        script = str(INTERPRETER / "program.lisp")
        yield from transcript(program, (0,), script)
        yield from transcript(program, (23 if debug else 0,), "--no-collector", script)
    elif name == "leaks":
        yield from transcript(program, (23 if debug else 0,))
    elif not misuses:
        sys.exit(f"{program} lists no misuse")
    else:
        for misuse in misuses:
            yield from transcript(program, (TRAPPED,), misuse)


def main(arguments: list[str]) -> None:
    if len(arguments) >= 3 and arguments[0] == "build":
        build(Path(arguments[1]), arguments[2], arguments[3:])
    elif len(arguments) >= 2 and arguments[0] == "record":
        for name in arguments[2:] or SOURCES:
            print(*record(Path(arguments[1]).resolve(), name), sep="\n")
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
