"""One gc.collect() of the graphs of c/arcrt/collector.c, as a worker: WORKLOAD N [WARMUP]."""

import gc
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path


class Record:
    __slots__ = ("a", "b", "c")
    a: object
    b: object
    c: object


def random_numbers() -> Iterator[int]:
    state = 1
    while True:
        state = (state * 6364136223846793005 + 1442695040888963407) % (1 << 64)
        yield state >> 33


def targets(graph: str, i: int, n: int, numbers: Iterator[int]) -> tuple[int, int, int]:
    """Where the edges of vertex `i` lead; `n` or more for nowhere."""
    if graph == "pairs":
        return i ^ 1 if i ^ 1 < n else i, n, n
    if graph == "ring":
        return (i + 1) % n, (i - 1) % n, n
    if graph == "tree":
        return 2 * i + 1, 2 * i + 2, (i - 1) // 2 if i else n
    return (i + 1) % n, next(numbers) % n, next(numbers) % n


def build(graph: str, in_lists: bool, n: int) -> tuple[list[object], int]:
    vertices: list[object] = [[None] * 3 if in_lists else Record() for _ in range(n)]
    numbers = random_numbers()
    checksum = 0
    for i, vertex in enumerate(vertices):
        wanted = targets(graph, i, n, numbers)
        checksum += sum(target for target in wanted if target < n)
        edges = [vertices[target] if target < n else None for target in wanted]
        if isinstance(vertex, Record):
            vertex.a, vertex.b, vertex.c = edges
        elif isinstance(vertex, list):
            vertex[:] = edges
    return vertices, checksum


def collect(workload: str, n: int) -> tuple[int, int]:
    """The checksum, and the nanoseconds. The interpreter's own objects are kept out of it."""
    life, graph, form = workload.split("_")
    gc.disable()
    gc.collect()
    gc.freeze()
    vertices, checksum = build(graph, form == "lists", n)
    held = [] if life == "dead" else vertices[::2] if graph == "pairs" else vertices[:1]
    del vertices
    start = time.perf_counter_ns()
    freed = gc.collect()
    elapsed = time.perf_counter_ns() - start
    del held
    return checksum + 2 * freed + gc.collect(), elapsed


def main(workload: str, n: str, warmup: str = "0") -> None:
    if int(warmup):
        collect(workload, int(warmup))
    checksum, elapsed = collect(workload, int(n))
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    peak = int(status.partition("VmHWM:")[2].split()[0])
    print(json.dumps({"checksum": checksum, "ns": elapsed, "peak_kib": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
