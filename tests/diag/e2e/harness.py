"""Runs the scenario programs, each test in a scratch directory of its own."""
import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

SCENARIOS = Path(os.environ["SCENARIOS"])
DEBUG = str(SCENARIOS / "scenarios_debug")
RELEASE = str(SCENARIOS / "scenarios_release")
STATIC_DEBUG = str(SCENARIOS / "scenarios_debug_static")
STATIC_RELEASE = str(SCENARIOS / "scenarios_release_static")
ARC_LEAKS = os.environ["ARC_LEAKS"]
DEBUG_LIBRARY = os.environ["DEBUG_LIBRARY"]
FIXTURES = Path(__file__).resolve().parent / "fixtures"
CYCLE = "Toolbar.owner,Window.toolbar"


def signatures(report: Any) -> list[str]:
    return [finding["signature"] for finding in report["findings"]]


class Case(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.here = Path(scratch.name)

    def environment(self, **variables: str) -> dict[str, str]:
        return {"PATH": os.environ["PATH"], "TMPDIR": str(self.here), **variables}

    def launch(self, *command: str, **variables: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(command, cwd=self.here, env=self.environment(**variables),
                              capture_output=True, encoding="utf-8", timeout=120, check=False)

    def play(self, *steps: str, options: str = "") -> "subprocess.CompletedProcess[str]":
        return self.launch(DEBUG, *steps, ARC_OPTIONS=options)

    def report(self, *steps: str, options: str = "") -> Any:
        result = self.play(*steps, options=f"format=json:{options}")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stderr)

    def read(self, name: str) -> str:
        return (self.here / name).read_text(encoding="utf-8")

    def write(self, name: str, text: str) -> None:
        (self.here / name).write_text(text, encoding="utf-8")

    def files(self) -> list[str]:
        return sorted(path.name for path in self.here.iterdir())

    def on_terminal(self, *command: str, **variables: str) -> str:
        """What the command writes to a stderr that is a terminal; at most a few KiB."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run(command, cwd=self.here, env=self.environment(**variables), stderr=theirs,
                       timeout=120, check=False)
        os.write(theirs, b"\0")
        text = b""
        while not text.endswith(b"\0"):
            text += os.read(ours, 4096)
        return text.decode()
