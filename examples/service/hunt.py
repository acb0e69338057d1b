#!/usr/bin/env python3
"""Hunts the leaks of service.c while it serves. Fails unless all five are named."""

import argparse
import itertools
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

# What the reports must say, for each leak.
NAMED = {
    "the cycle": "Parser.session,Session.parser",
    "the missing release": "(lost) → LogRecord",
    "the cache": "server (global) → Server.cache → Cache.buckets",
    "the listeners": "server (global) → Server.listeners → Listener",
    "the uploads": "server (global) → Server.uploads",
}
PAGES = itertools.count()


def ask(address: Path, line: str) -> str:
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(60)
        client.connect(str(address))
        client.sendall(f"{line}\n".encode())
        with client.makefile() as reply:
            return reply.readline().strip()


def get_pages(address: Path, count: int) -> None:
    for page in itertools.islice(PAGES, count):
        if ask(address, f"GET /search?q={page}") != f"<h1>/search?q={page}</h1>":
            sys.exit("hunt: the service gave a wrong page")


def keep_busy(address: Path, done: threading.Event) -> None:
    while not done.wait(0.001):
        get_pages(address, 1)


def hunt(pid: int, address: Path, arc_leaks: Path, inside: bool) -> list[str]:
    def look(name: str, *more: str) -> str:
        source = ["--read", name] if inside else ["--pid", str(pid), "--save", name]
        if inside and ask(address, f"SNAPSHOT {name}") != "saved":
            sys.exit("hunt: the service could not save a snapshot")
        print("\n$ arc-leaks", *source, *more, flush=True)
        result = subprocess.run([arc_leaks, *source, *more], cwd=address.parent, check=False,
                                stdout=subprocess.PIPE, encoding="utf-8")
        print(result.stdout, end="", flush=True)
        return result.stdout

    get_pages(address, 2000)
    ask(address, "UPLOAD holiday.mp4")
    done = threading.Event()
    client = threading.Thread(target=keep_busy, args=(address, done))
    client.start()
    try:
        first = look("monday.arcsnap")
        get_pages(address, 3000)
        ask(address, "UPLOAD backup.tar")
        ask(address, "UPLOAD slides.pdf")
        second = look("tuesday.arcsnap", "--since", "monday.arcsnap")
        if not client.is_alive():
            sys.exit("hunt: the service stopped serving")
        return [first, second]
    finally:
        done.set()
        client.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("service", type=Path)
    parser.add_argument("arc_leaks", type=Path)
    parser.add_argument("--inside", action="store_true", help="use arc_diag_snapshot, not --pid")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        address = Path(work, "socket")
        with subprocess.Popen([arguments.service.resolve(), address.name], cwd=work,
                              stdout=subprocess.DEVNULL) as service:
            try:
                with socket.socket(socket.AF_UNIX) as probe:
                    while service.poll() is None and probe.connect_ex(str(address)):
                        time.sleep(0.01)
                tool = arguments.arc_leaks.resolve()
                reports = hunt(service.pid, address, tool, arguments.inside)
            finally:
                service.kill()
    missed = [leak for leak, name in NAMED.items() if not all(name in each for each in reports)]
    if missed:
        sys.exit(f"hunt: not named: {', '.join(missed)}")
    print("\nAll five leaks were named, and the service never stopped serving.")


if __name__ == "__main__":
    main()
