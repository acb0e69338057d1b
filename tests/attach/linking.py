"""Links a program as a test chooses, and looks at it in every way.

The program saves inside.arcsnap, prints its id, and ends when its input does. The compiler is
the gcc that PATH has, where newest-glibc puts one of its own.
"""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

from attaching import CONFINE, LEAKS, LIBRARIES, Case

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"


class Linked(Case):
    PROGRAM = ""  # a source or an object file
    LAUNCHER = ()  # a command that runs it

    def link(self, profile, *flags):
        name = "arcrt-debug" if profile == "debug" else "arcrt"
        command = ["gcc", *os.environ["COMPILER_FLAGS"].split(),
                   self.PROGRAM, f"-I{INCLUDE}", "-o", profile, "-pthread", "-Wl,-z,now",
                   f"-L{LIBRARIES}", f"-l{name}", *flags]
        subprocess.run([*command, f"-Wl,-rpath,{LIBRARIES}"], cwd=self.here, check=True)

    def run_program(self, profile, steps, options="", filtered_as=None):
        before = [CONFINE, filtered_as] if filtered_as else []
        process = subprocess.Popen(
            [*self.LAUNCHER, *before, f"./{profile}", *steps], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, bufsize=0, cwd=self.here, start_new_session=True,
            env={**os.environ, "ARC_OPTIONS": f"lost_only=1:exitcode={LEAKS}:{options}"})
        self.addCleanup(process.__exit__, None, None, None)
        pid = int(self.line_from(process))
        self.until_asleep(pid)
        return process, pid

    def looks(self, profile, steps, filtered_as=None):
        """Each way to look at the program, with its status and its report."""
        def look(*arguments):
            result = self.arc_leaks(*arguments, "--format=json")
            self.assertTrue(result.stdout, result.stderr)
            return arguments[0], result.returncode, json.loads(result.stdout)

        self.require_core_files()
        process, pid = self.run_program(profile, steps, filtered_as=filtered_as)
        found = [look("--read", "inside.arcsnap"), look("--pid", pid)]
        os.kill(pid, signal.SIGSEGV)
        process.wait()
        [core] = self.here.glob("core*")
        found.append(look("--core", core))
        core.unlink()
        if profile == "debug":
            process, pid = self.run_program(profile, steps, "format=json:log_path=exit.%p",
                                            filtered_as)
            process.communicate()
            report = json.loads((self.here / f"exit.{pid}").read_text(encoding="utf-8"))
            found.append(("exit", process.returncode, report))
        return found

    @staticmethod
    def leaked(report):
        return {re.split("[.@]", finding["signature"])[0]
                for finding in report["findings"] if finding["leak"]}
