#!/usr/bin/env python3
"""Checks the links of Markdown pages, and runs their sessions. usage: docs.py PAGE...

A session is a `console` block: commands after "$ ", each followed by all that it prints. In that
output, "..." stands for any text, and on a line of its own for any number of lines. A page's
sessions run in one shell, in a new directory. The sample before a session is saved there under the
first name of a source file in its commands. No other block may show output.
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SAMPLES = ("c", "cpp", "objc")
OTHER_INPUT = ("sh", "cmake", "conf")
SEPARATOR = "\x1e"


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\(([^)\s]+)\)", BLOCK.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if "://" not in link and (not target.exists() or anchor and anchor not in anchors(target)):
            yield f"the link to {link} leads nowhere"


def matches(shown: str, printed: str) -> bool:
    pattern = "".join(r"(?:.*\n)*?" if line == "...\n"
                      else ".*".join(map(re.escape, line.split("...")))
                      for line in shown.splitlines(keepends=True))
    return re.fullmatch(pattern, printed) is not None


def run(commands: list[str], directory: Path) -> list[str]:
    """What each command printed. Nothing that they start outlives them."""
    script = "".join(f"{command}\nprintf {SEPARATOR}\n" for command in commands)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        shell = subprocess.Popen(["bash", "-c", script], cwd=directory, stdin=subprocess.DEVNULL,
                                 stdout=output, stderr=output, start_new_session=True)
        try:
            shell.wait(timeout=300)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
        output.seek(0)
        return output.read().split(SEPARATOR)[:-1]


def wrong_output(page: Path, directory: Path) -> Iterator[str]:
    sample = ""
    steps: list[tuple[str, str]] = []
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if language == "console" and text.startswith("$ "):
            session = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)
            source = re.search(r"\w+\.(c|cpp)\b", " ".join(command for command, _ in session))
            if source:
                (directory / source[0]).write_text(sample, "utf-8")
            steps += session
        elif language in SAMPLES:
            sample = text
        elif language not in OTHER_INPUT or re.search(r"^(\$|arcrt:) ", text, re.MULTILINE):
            yield f"this block is not run, so it may not show output:\n{text}"
    outputs = run([command for command, _ in steps], directory)
    for (command, shown), printed in zip(steps, outputs, strict=True):
        if not matches(shown, printed):
            yield f"$ {command}\n---- shows\n{shown}---- but printed\n{printed}"
    print(f"{page.name}: ran {len(steps)} commands")


def main() -> None:
    problems = []
    for page in map(Path, sys.argv[1:]):
        directory = Path(tempfile.mkdtemp(prefix=page.stem, dir=".")).resolve()
        problems += [f"{page}: {problem}"
                     for problem in (*broken_links(page), *wrong_output(page, directory))]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
