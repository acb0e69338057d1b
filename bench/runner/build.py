"""Builds the workers, of this tree or of another commit's runtime."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .results import BenchError

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Build:
    directory: Path
    tools: dict[str, str]
    allocators: dict[str, str]  # the library to preload, or "" for none
    absent: dict[str, str]  # what a worker or an allocator lacks

    def program(self, worker: str) -> Path:
        return self.directory / "bench" / f"bench-{worker}"


def build_root() -> Path:
    return Path(os.environ.get("ARCRT_BUILD_ROOT") or REPOSITORY / "build").resolve()


def command(*words: str | Path) -> str:
    done = subprocess.run(words, cwd=REPOSITORY, text=True, check=False, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(map(str, words))} failed:\n{done.stdout.rstrip()}")
    return done.stdout.strip()


def build(source: Path, directory: Path, workers: Iterable[str]) -> Build:
    """Builds those of the workers that this machine has the means for."""
    command("cmake", "-S", source, "-B", directory, "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
            "-DARCRT_BENCH=ON", "-DBUILD_TESTING=OFF")
    found: dict[str, dict[str, str]] = {"tool": {}, "allocator": {"glibc": ""}, "absent": {}}
    for line in (directory / "bench" / "manifest.txt").read_text(encoding="utf-8").splitlines():
        kind, _, entry = line.partition(" ")
        name, _, value = entry.partition("=")
        found[kind][name] = value
    targets = [f"bench-{name}" for name in sorted(set(workers) - set(found["absent"]))]
    command("cmake", "--build", directory, "--parallel", str(len(os.sched_getaffinity(0))),
            "--target", *targets)
    return Build(directory, found["tool"], found["allocator"], found["absent"])


def resolve(revision: str) -> str:
    try:
        return command("git", "rev-parse", "--verify", "--end-of-options", revision + "^{commit}")
    except BenchError as error:
        raise BenchError(f"{revision!r} is not a commit of this repository") from error


def build_commit(commit: str, workers: Iterable[str]) -> Build:
    """This tree's workloads on that commit's runtime, so that only the runtime differs."""
    home = build_root() / "bench-against" / commit[:12]
    source = home / "source"
    if not source.exists():
        unpacked = home / "unpacked"
        unpacked.mkdir(parents=True, exist_ok=True)
        command("git", "archive", "--output", home / "source.tar", commit)
        command("tar", "-xf", home / "source.tar", "-C", unpacked, "--anchored", "--exclude=bench")
        unpacked.rename(source)
    shutil.copytree(REPOSITORY / "bench", source / "bench", dirs_exist_ok=True)
    return build(source, home / "build", workers)


def describe_commit() -> str:
    if not (REPOSITORY / ".git").exists():
        return "unknown"
    return command("git", "describe", "--always", "--dirty")
