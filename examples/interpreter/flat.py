"""Checks that endless.lisp runs in flat memory, and that it would not without the collector.

usage: flat.py INTERPRETER
"""

import re
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).with_name("endless.lisp")
CALLS_PER_LINE = 5000
WARM_LINES = 10
SLACK_KIB = 2048


def peak_kib(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


def growth_kib(lines: int, *command: str) -> int:
    """How much the peak resident memory grows over that many lines of output, once it is warm."""
    with subprocess.Popen([*command, SCRIPT], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            peaks = []
            for number in range(1, WARM_LINES + lines + 1):
                if process.stdout.readline() != f"{number * CALLS_PER_LINE}\n":
                    sys.exit(f"line {number} of the output is wrong or missing")
                peaks.append(peak_kib(process.pid))
            return peaks[-1] - peaks[WARM_LINES - 1]
        finally:
            process.kill()


def main(interpreter: str) -> None:
    if (growth := growth_kib(100, interpreter)) > SLACK_KIB:
        sys.exit(f"memory grew by {growth} KiB")
    if growth_kib(5, interpreter, "--no-collector") <= SLACK_KIB:
        sys.exit("the script makes too little garbage to show anything")


if __name__ == "__main__":
    main(*sys.argv[1:])
