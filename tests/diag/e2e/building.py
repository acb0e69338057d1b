"""Builds the sources in programs/ as users would, with the flags that a test chooses."""
import json
from pathlib import Path
from typing import Any

from harness import DEBUG_LIBRARY, Case

PROGRAMS = Path(__file__).resolve().parent / "programs"
INCLUDE = Path(__file__).resolve().parents[3] / "include"


def functions(stack: Any) -> list[str]:
    return [frame["function"] for frame in stack["made_at"]]


def stacks(report: Any) -> list[Any]:
    return [stack for finding in report["findings"] for stack in finding["stacks"]]


def line_with(source: str, text: str) -> int:
    lines = (PROGRAMS / source).read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class Built(Case):
    def tool(self, *command: str) -> str:
        result = self.launch(*command)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def build(self, source: str, command: str = "gcc -g", output: str = "app") -> None:
        self.tool(*command.split(), f"-I{INCLUDE}", str(PROGRAMS / source), DEBUG_LIBRARY,
                  f"-Wl,-rpath,{Path(DEBUG_LIBRARY).parent}", "-o", output)

    def text_of(self, *arguments: str, options: str = "") -> str:
        return self.launch("./app", *arguments, ARC_OPTIONS=options).stderr

    def json_of(self, *arguments: str, options: str = "") -> Any:
        return json.loads(self.text_of(*arguments, options=f"format=json:{options}"))

    def status_of(self, *arguments: str, options: str = "") -> int:
        return self.launch("./app", *arguments, ARC_OPTIONS=f"exitcode=23:{options}").returncode
