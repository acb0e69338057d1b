"""Starts subjects, and runs arc-leaks on them."""
import contextlib
import json
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any, Callable

BUILT = Path(os.environ["BUILT"])
LIBRARIES = Path(os.environ["LIBRARIES"])
ARC_LEAKS = os.environ["ARC_LEAKS"]
RELEASE = str(BUILT / "subject_release")
DEBUG = str(BUILT / "subject_debug")
CONFINE = str(BUILT / "attach_confine")
LEAKS, UNCHECKED = 23, 24
PATIENCE = 30


def status_of(pid: int | str, label: str) -> str:
    lines = Path(f"/proc/{pid}/status").read_text(encoding="utf-8").splitlines()
    return next(line for line in lines if line.startswith(label + ":")).split()[1]


def children_of(pid: int) -> list[int]:
    found = []
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            if status_of(entry, "PPid") == str(pid):
                found.append(int(entry))
        except OSError:
            continue
    return found


def ticks_of_the_running(pid: int) -> dict[str, int]:
    """For each thread that runs or is about to, the clock ticks for which it has run."""
    found = {}
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            fields = (thread / "stat").read_text(encoding="utf-8").rpartition(")")[2].split()
            if fields[0] not in "SZT":
                found[thread.name] = int(fields[11]) + int(fields[12])
    return found


def can_trace() -> bool:
    seize = "import ctypes, sys; sys.exit(ctypes.CDLL(None).ptrace(0x4206, int(sys.argv[1]), 0, 0))"
    with subprocess.Popen(["sleep", "60"]) as other:
        tried = subprocess.run([sys.executable, "-c", seize, str(other.pid)], check=False)
        other.kill()
    return tried.returncode == 0


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        if not can_trace():
            raise unittest.SkipTest("ptrace is forbidden here")

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.here = Path(scratch.name).resolve()

    def spawn(self, *command: str, **variables: str) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, cwd=self.here,
                                   env={**os.environ, "TMPDIR": str(self.here), **variables})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start(self, *command: str, **variables: str) -> "subprocess.Popen[bytes]":
        process = self.spawn(*command, **variables)
        self.assertEqual(self.line_from(process), "ready")
        return process

    def line_from(self, process: "subprocess.Popen[bytes]") -> str:
        assert process.stdout
        self.assertTrue(select.select([process.stdout], [], [], PATIENCE)[0], "no answer")
        return str(process.stdout.readline().decode().strip())

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.002)

    def until_asleep(self, pid: int) -> None:
        self.until(lambda: all(status_of(thread, "State") in "SZ"
                               for thread in os.listdir(f"/proc/{pid}/task")))

    def arc_leaks(self, *arguments: object, before: tuple[str, ...] = (),
                  **variables: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([*before, ARC_LEAKS, *map(str, arguments)], cwd=self.here,
                              env={**os.environ, "TMPDIR": str(self.here), **variables},
                              capture_output=True, encoding="utf-8", timeout=120, check=False)

    def report(self, pid: int, status: int, *options: str) -> Any:
        result = self.arc_leaks("--pid", pid, "--format", "json", *options)
        self.assertEqual(result.returncode, status, result.stderr + result.stdout)
        return json.loads(result.stdout)

    def assert_cycle_found(self, pid: int, *options: str) -> None:
        findings = self.report(pid, LEAKS, *options)["findings"]
        self.assertEqual([finding["signature"] for finding in findings], ["Ring.next"])

    def assert_untroubled(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        # A thread that has noticed something says so before it next sleeps, and within a tick.
        waiting = ticks_of_the_running(process.pid)

        def each_has_had_its_say() -> bool:
            now = ticks_of_the_running(process.pid)
            for thread, ticks in list(waiting.items()):
                if thread not in now or now[thread] >= ticks + 2:
                    del waiting[thread]
            return not waiting

        self.until(each_has_had_its_say)
        if select.select([process.stdout], [], [], 0)[0]:
            self.fail(self.line_from(process) or f"it ended with {process.wait()}")
        self.assertEqual(status_of(process.pid, "TracerPid"), "0")
        self.assertEqual(children_of(process.pid), [])

    def assert_boxes_found(self, report: Any) -> None:
        found = {finding["signature"]: finding for finding in report["findings"]}
        self.assertIn("Ring.(arc_weak_map.value)", found)
        self.assertEqual(found["Box.content"]["path"][0]["label"], "key 77.0, clock 0, memory 1")
        self.assertAlmostEqual(found["Box.content"]["kept_bytes"], 1050000, delta=100)

    @staticmethod
    def state_of(process: Path) -> str:
        try:
            return status_of(process.name, "State")
        except OSError:
            return "X"

    def confined_helper_of(self, tool: "subprocess.Popen[bytes]") -> Path:
        own_filters = int(status_of("self", "Seccomp_filters"))
        while tool.poll() is None:
            for child in children_of(tool.pid):
                with contextlib.suppress(OSError):
                    if int(status_of(child, "Seccomp_filters")) > own_filters:
                        return Path(f"/proc/{child}")
        self.fail("no helper with a filter was seen")

    @staticmethod
    def signal_helper(helper: Path, number: int) -> None:
        os.kill(int(helper.name), number)

    def gcore(self, process: "subprocess.Popen[bytes]") -> Path:
        subprocess.run(["gdb", "-batch", "-nx", "-readnever", "-p", str(process.pid),
                        "-ex", "gcore gcored"], cwd=self.here, capture_output=True, check=True)
        return self.here / "gcored"

    def require_core_files(self) -> None:
        """Processes that start after this leave their cores in the test's directory."""
        pattern = Path("/proc/sys/kernel/core_pattern").read_text(encoding="utf-8")
        limits = resource.getrlimit(resource.RLIMIT_CORE)
        if not pattern.startswith("core") or limits[1] != resource.RLIM_INFINITY:
            self.skipTest("the kernel leaves no whole core files in the current directory here")
        resource.setrlimit(resource.RLIMIT_CORE, (limits[1], limits[1]))
        self.addCleanup(resource.setrlimit, resource.RLIMIT_CORE, limits)

    def crash(self, process: "subprocess.Popen[bytes]") -> Path:
        self.require_core_files()
        resource.prlimit(process.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
        process.send_signal(signal.SIGSEGV)
        process.wait(PATIENCE)
        [core] = self.here.glob("core*")
        return core.rename(self.here / "crashed")

    def signals_counted(self, process: "subprocess.Popen[bytes]") -> str:
        process.send_signal(signal.SIGUSR1)
        return self.line_from(process)
