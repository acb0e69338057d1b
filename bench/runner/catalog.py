"""What is measured, against what, and the limit that each figure is held to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .results import BenchError

PEERS = ("rc", "arc", "intrusive_ptr", "shared_ptr", "gobject")
WEAK_PEERS = ("rc", "arc", "shared_ptr", "gobject")
ATOMIC_PEERS = ("arc", "shared_ptr", "gobject")
REFERENCE = "malloc/mimalloc"  # hand-written counting, which always runs every round
FASTEST = "the fastest peer"
RECORD = "arcrt"  # static, with the descriptors in another file: the figure of record
IN_SIGHT = "arcrt-in-sight"
BUILDS = (RECORD, IN_SIGHT, "arcrt-shared", "arcrt-run-time")
OUT_OF_SIGHT_COST = 1.35
WORST_REALISTIC = 1.15
MAKES_OBJECTS = 0.9  # the limit on a workload that makes objects and has none of its own
MEMORY_SLACK = 1.02
KIB = 1 << 10
MIB = 1 << 20
SOURCES = ("arcrt", "arcrt-shared")  # with jemalloc's pages, and with the kernel's
LONGER = ", ten times as long"
SWEEP = (16, 64, 256, 600, 2100, 4 * KIB, 16 * KIB, 64 * KIB, 200 * KIB, MIB, 4 * MIB, 16 * MIB)


@dataclass(frozen=True)
class Entrant:
    """A worker running a workload, for the case's iterations times `factor` over `divisor`."""

    name: str
    worker: str
    workload: str
    divisor: int = 1
    factor: int = 1


@dataclass(frozen=True)
class Ratio:
    """The time of `subject`, by default the case's, over that of the fastest of `baselines`."""

    over: str
    baselines: tuple[str, ...]
    limit: float | None
    subject: str | None = None


@dataclass(frozen=True)
class Size:
    """The bytes that the case's subject reports."""

    title: str
    limit: float


@dataclass(frozen=True)
class Case:
    """The first entrant is the subject. Rivals are tried under each allocator."""

    name: str
    title: str
    n: int
    entrants: tuple[Entrant, ...]
    rivals: tuple[str, ...] = ()
    ratios: tuple[Ratio, ...] = ()
    size: Size | None = None
    operations: int = 1  # in one iteration; 0 if the time is not divided
    warm: bool = True
    max_rounds: int | None = None
    threads: int | None = None  # if given, the peaks are judged, with an allowance for each thread
    nanoseconds: float | None = None  # the limit on the subject's time for one operation
    # If given, callgrind counts them. It is the limit on them, or on their ratio to those of a
    # second entrant.
    instructions: float | None = None
    rival_workload: str | None = None  # what the rivals run, if it has not the case's name
    allocates: bool = True  # in the timed loop; if not, a rival goes on with one allocator only

    @property
    def record(self) -> Ratio | None:
        """The figure of record: the subject over the fastest counting peer."""
        return next((ratio for ratio in self.ratios
                     if ratio.over == FASTEST and ratio.subject is None), None)

    @property
    def compared(self) -> tuple[Entrant, ...]:
        """Those that --against runs: the subject, and the same with descriptors in sight."""
        subject = self.entrants[0]
        if subject.worker != RECORD:
            return (subject,)
        return subject, replace(subject, name=IN_SIGHT, worker=IN_SIGHT)


@dataclass(frozen=True)
class Mean:
    """The geometric mean of the first ratio of each of these cases."""

    title: str
    cases: tuple[Case, ...]
    limit: float


def over(worker: str, limit: float | None) -> Ratio:
    return Ratio(worker, (worker,), limit)


def in_sight(worker: str, limit: float) -> Ratio:
    return Ratio(worker, (worker,), limit, IN_SIGHT)


def race(name: str, title: str, n: int, peers: tuple[str, ...], limit: float | None,
         *more: Ratio, limit_in_sight: float | None = None, shared_library: float | None = None,
         operations: int = 1) -> Case:
    """Each build of arcrt against the counting peers, and malloc if a ratio names it."""
    with_malloc = any(ratio.over == "malloc" for ratio in more)
    ratios = (Ratio(FASTEST, peers, limit), Ratio(FASTEST, peers, limit_in_sight, IN_SIGHT),
              over(IN_SIGHT, OUT_OF_SIGHT_COST),
              Ratio(RECORD, (RECORD,), shared_library, "arcrt-shared"),
              Ratio(RECORD, (RECORD,), None, "arcrt-run-time"), *more)
    return Case(name, title, n, tuple(Entrant(build, build, name) for build in BUILDS),
                peers + ("malloc",) * with_malloc, ratios, operations=operations)


def without_limits(case: Case, kept: int = 0) -> Case:
    """Only the first `kept` ratios keep their limits."""
    return replace(case, ratios=(*case.ratios[:kept],
                                 *(replace(ratio, limit=None) for ratio in case.ratios[kept:])))


def program(name: str, title: str, n: int, limit: float = WORST_REALISTIC,
            operations: int = 1) -> Case:
    return without_limits(race(name, title, n, PEERS, limit, MALLOC, operations=operations), 1)


def counts_only(case: Case, rival_workload: str | None = None) -> Case:
    return replace(case, allocates=False, rival_workload=rival_workload)


def duel(name: str, title: str, n: int, subject: Entrant, baseline: Entrant,
         limit: float | None, operations: int) -> Case:
    return Case(name, title, n, (subject, baseline), ratios=(over(baseline.name, limit),),
                operations=operations)


def ours(workload: str) -> Entrant:
    return Entrant(workload, "arcrt", workload)


def analysis(name: str, title: str) -> Case:
    case = duel(name, title, 10_000_000, Entrant("ten million", "arcrt-debug", name),
                Entrant("one million", "arcrt-debug", name, divisor=10), 15, 0)
    return replace(case, size=Size("the report", 1_000_000), warm=False, max_rounds=3)


def snapshot(shape: str, title: str) -> Case:
    name = f"snapshot_{shape}"
    case = duel(name, f"a snapshot of {title}, with its report", 10_000_000,
                Entrant("ten million", "snapshots", name),
                Entrant("one million", "snapshots", name, divisor=10), 15, 0)
    return replace(case, size=Size("each object", 100), warm=False, max_rounds=3)


def attach_pause(name: str, title: str, mib: int, workload: str = "pause_plain") -> Case:
    """The limit is 10 ms and 250 ms for each GiB."""
    return Case(name, f"the pause of --pid for each MiB, with {title}", mib,
                (Entrant("arcrt", "snapshots", workload),), warm=False, max_rounds=3,
                nanoseconds=round(10e6 / mib + 250e6 / 1024))


def weighing(name: str, title: str, n: int, size: Size, worker: str = "arcrt") -> Case:
    return Case(name, title, n, (Entrant(worker, worker, name),), size=size, warm=False,
                max_rounds=1)


def small_object(size: int) -> Case:
    rounded = (size + 15) // 16 * 16
    return weighing(f"bytes{size}", f"a {size}-byte object", 256 * MIB // rounded,
                    Size("each", rounded * MEMORY_SLACK))


def bytes_text(size: int) -> str:
    for unit, scale in (("MiB", MIB), ("KiB", KIB)):
        if size % scale == 0:
            return f"{size // scale} {unit}"
    return f"{size} bytes"


def both_sources(workload: str, suffix: str = "", factor: int = 1) -> tuple[Entrant, ...]:
    return tuple(Entrant(name + suffix, f"blocks-{name}", workload, factor=factor)
                 for name in SOURCES)


def pattern(name: str, title: str, n: int, threads: int) -> Case:
    return Case(name, title, n, both_sources(name) + both_sources(name, LONGER, 10), ("calloc",),
                warm=False, max_rounds=1, threads=threads)


def sized(workload: str, size: int, title: str, n: int, rival: str, operations: int = 1) -> Case:
    name = f"{workload}:{size}"
    return Case(name, title.format(bytes_text(size)), n, both_sources(name), (rival,),
                tuple(Ratio(rival, (rival,), 2, subject) for subject in SOURCES),
                operations=operations, max_rounds=5)


def nodes(depth: int) -> int:
    return (2 << depth) - 1


def beside_one_thread(case: Case, workload: str, limit: float | None) -> Case:
    return replace(case, entrants=(*case.entrants, Entrant("one thread", RECORD, workload)),
                   ratios=(*case.ratios, over("one thread", limit)))


def readers(kind: str, n: int, scaling: float | None) -> tuple[Case, Case]:
    one = race(f"read_{kind}1", f"one {kind} reader of an atomic slot", n, ATOMIC_PEERS, None)
    two = race(f"read_{kind}2", f"two {kind} readers of one atomic slot", n // 2, ATOMIC_PEERS,
               None)
    return counts_only(one), beside_one_thread(counts_only(two), one.name, scaling)


def long_lived(name: str, title: str, limit: float) -> Case:
    return replace(program(name, title, 150_000, limit), warm=False, rival_workload="heap")


def born_shared(workload: str, title: str, n: int, operations: int = 1) -> Case:
    case = race(f"{workload}_born_shared", f"{title}, born shared", n, ATOMIC_PEERS, MAKES_OBJECTS,
                operations=operations)
    return replace(case, rival_workload=workload)


def with_owner(workload: str, title: str, n: int, limit: float, operations: int = 1) -> Case:
    name = f"{workload}_with_owner"
    return duel(name, f"{title}, of a type with an owner", n, ours(name), ours(workload), limit,
                operations)


def service() -> Case:
    entrants = tuple(Entrant(name, name, "service")
                     for name in ("arcrt-debug", "arcrt", "arcrt-lsan"))
    return Case("debug_service", "Debug: a service on two threads", 1500, entrants,
                ratios=(over("arcrt", 3), replace(over("arcrt", None), subject="arcrt-lsan")),
                operations=64)


def map_death(size: str, contents: str, title: str) -> Case:
    name = f"{size}_{contents}"
    return duel(f"map_{name}", title, 300, Entrant("described", "maps", name + "_described"),
                Entrant("hand-written clear", "maps", name + "_by_hand"), 1.0, 8192)


def collection(life: str, graph: str, title: str) -> Case:
    name = f"{life}_{graph}"
    forms = ("records", "lists")
    entrants = tuple(Entrant(f"{prefix} {form}", worker, f"{name}_{form}")
                     for prefix, worker in (("arcrt", "collector"), ("CPython", "cpython"))
                     for form in forms)
    return Case(name, f"collect {life} {title}", 500_000, entrants,
                ratios=tuple(replace(over(f"CPython {form}", 0.5), subject=f"arcrt {form}")
                             for form in forms),
                warm=False, max_rounds=3)


def with_local_objects(case: Case) -> Case:
    """The C++ peers' source of that workload on arc::local_object, over intrusive_ptr."""
    return Case(f"local_{case.name}", f"local_object: {case.title}", case.n,
                (Entrant("arcrt.hpp", "arcrt-cxx", case.name),), ("intrusive_ptr",),
                (over("intrusive_ptr", None),), operations=case.operations, warm=case.warm,
                rival_workload=case.name)


def classes(workload: str, title: str, n: int, operations: int, limit: float) -> tuple[Case, ...]:
    """One source on arc::object over shared_ptr, from the build's compiler and from clang++."""
    return tuple(Case(f"cxx_{workload}{suffix.replace('-', '_')}", title + compiler, n,
                      (Entrant("arcrt.hpp", f"classes{suffix}", workload),),
                      (f"classes-std{suffix}",), (over(f"classes-std{suffix}", limit),),
                      operations=operations, rival_workload=workload)
                 for suffix, compiler in (("", ""), ("-clang", ", clang++")))


def script(name: str, title: str, limit: float) -> Case:
    """An engine's objects on arcrt, over counts and a collector that were written for them."""
    workload = f"objects_{name}"
    return Case(workload, title, 1, (Entrant("arcrt", "objects", workload),
                                     Entrant("by hand", "objects-by-hand", workload)),
                operations=0, warm=False, instructions=limit)


def pause(mode: str, window: int, peak_mib: int) -> Case:
    name = f"pause_{mode}_{window}"
    return Case(name, f"longest pause: {mode}, window {window:,}", 3_000_000,
                (Entrant("arcrt", "pauses", name),), size=Size("at the peak", peak_mib * MIB),
                operations=0, warm=False, max_rounds=1,
                nanoseconds=None if mode == "knotted" else 5_000_000)


SHARED_LIBRARY = 1.3
TREE_INSERTIONS = 10_000
MALLOC = over("malloc", None)

GROUPS: dict[str, tuple[Case, ...]] = {
    "limits": (
        race("alloc", "allocate and release", 3_000_000, PEERS, 0.55, in_sight("malloc", 0.65),
             limit_in_sight=0.60),
        race("tree10", "binary tree, depth 10", 1200, PEERS, 0.60, in_sight("malloc", 1.0),
             limit_in_sight=0.70, shared_library=SHARED_LIBRARY, operations=nodes(10)),
        race("tree18", "binary tree, depth 18", 16, PEERS, 0.60, in_sight("malloc", 1.25),
             limit_in_sight=0.50, shared_library=SHARED_LIBRARY, operations=nodes(18)),
        race("weak_tree10", "tree with weak parents, depth 10", 500, WEAK_PEERS, 1.0,
             limit_in_sight=0.90, shared_library=SHARED_LIBRARY, operations=nodes(10)),
        race("weak_tree18", "tree with weak parents, depth 18", 12, WEAK_PEERS, None,
             limit_in_sight=1.0, shared_library=SHARED_LIBRARY, operations=nodes(18)),
        counts_only(race("retain_private", "private retain and release", 15_000_000, PEERS, None,
                         limit_in_sight=1.5)),
        without_limits(counts_only(race("weak_private", "private weak load and release",
                                        10_000_000, WEAK_PEERS, None))),
        counts_only(race("retain_shared", "retain and release, known to be shared", 2_000_000,
                         ATOMIC_PEERS, 1.1)),
        counts_only(race("retain_ordinary", "shared retain and release, ordinary calls", 2_000_000,
                         ATOMIC_PEERS, None, in_sight("arc", 1.25), limit_in_sight=1.1),
                    "retain_shared"),
        counts_only(race("weak_shared", "shared weak load and release", 1_500_000, ATOMIC_PEERS,
                         None, in_sight("shared_ptr", 1.05), limit_in_sight=2.2)),
        counts_only(race("contended", "two threads on one object, known to be shared", 600_000,
                         ATOMIC_PEERS, 1.1)),
        counts_only(race("contended_ordinary", "two threads on one object, ordinary calls",
                         600_000, ATOMIC_PEERS, None, limit_in_sight=1.25), "contended"),
        race("handoff", "one thread publishes graphs, another drops them", 60_000, ATOMIC_PEERS,
             MAKES_OBJECTS, MALLOC, limit_in_sight=1.0, operations=nodes(3)),
        without_limits(beside_one_thread(
            race("unrelated", "two threads, unrelated objects with weak references", 200_000,
                 ATOMIC_PEERS, None), "unrelated_alone", None)),
    ),
    "realistic": (
        program("syntax", "syntax tree rewritten in passes", 50),
        program("lru", "LRU cache", 800_000),
        long_lived("heap", "long-lived heap of many sizes", WORST_REALISTIC),
        program("strings", "strings built by appending", 120_000),
    ),
    "functional": (
        program("rbtree", "persistent red-black tree", 10, operations=TREE_INSERTIONS),
        program("derive", "symbolic derivatives", 48),
        program("queens", "backtracking search over shared lists", 64),
    ),
    "readers": (*readers("counted", 800_000, None), *readers("borrowed", 2_000_000, 1.2)),
    "types": (
        long_lived("heap_hooks", "long-lived heap, with hooks in arcrt alone", 1.10),
        born_shared("alloc", "allocate and release", 2_000_000),
        born_shared("tree10", "binary tree, depth 10", 800, nodes(10)),
        with_owner("alloc", "allocate and release", 3_000_000, 2.4),
        with_owner("tree10", "binary tree, depth 10", 1200, 1.7, nodes(10)),
        Case("alloc_with_hooks", "birth and death of a small object with traverse and clear",
             100_000, (ours("alloc_with_hooks"),), instructions=120),
    ),
    "idioms": (
        duel("in_place", "red-black tree: update in place, over reuse tokens", 20,
             ours("rbtree_in_place"), ours("rbtree_reusing"), None, TREE_INSERTIONS),
        duel("enum_cases", "red-black tree: a descriptor for each case, over a hook", 10,
             ours("rbtree_by_case"), ours("rbtree_by_hook"), None, TREE_INSERTIONS),
        replace(duel("huge_pages", "a heap that grows to 128 MiB, on huge pages", 4 * MIB,
                     ours("grow_on_huge_pages"), ours("grow"), None, 1), warm=False),
    ),
    "tiers": (
        duel("region", "depth-10 tree in a closed region", 2000, ours("region_tree10"),
             ours("tree10"), 0.5, nodes(10)),
        duel("reuse", "map over a unique list, with reuse", 8000, ours("map_reusing"),
             ours("map_anew"), 1.0, 1000),
        replace(duel("drain", "99.9th percentile drain of ten million nodes", 10_000_000,
                     ours("drop_in_drains"), ours("drop_at_once"), 0.001, 0),
                warm=False, max_rounds=5),
    ),
    "layouts": tuple(
        map_death(size, contents, f"described maps of {slots} slots die, and their contents {fate}")
        for size, slots in (("small", "8"), ("large", "1,024"))
        for contents, fate in (("owning", "too"), ("sharing", "survive"))),
    "debug": (
        service(),
        duel("debug_tree", "Debug: binary tree, depth 10", 200,
             Entrant("arcrt-debug", "arcrt-debug", "tree10"),
             Entrant("malloc-asan", "malloc-asan", "tree10"), 0.6, nodes(10)),
        # The same work in 1 / 1.7 of the time is 1.7 times the throughput.
        duel("debug_threads", "Debug: unrelated trees shared out between two threads", 500,
             Entrant("two threads", "arcrt-debug", "tree10_on_two_threads"),
             Entrant("one thread", "arcrt-debug", "tree10_on_one_thread"), 0.588, 2 * nodes(10)),
        weighing("bytes_beyond32", "Debug: a live 32-byte object", 2_000_000, Size("added", 64),
                 "arcrt-debug"),
        analysis("leak_ring", "Debug: analysis of one leaked ring"),
        analysis("leak_pairs", "Debug: analysis of leaked pairs"),
    ),
    "snapshots": (
        snapshot("list", "a list"),
        snapshot("array", "a wide array"),
        snapshot("graph", "a random graph"),
        attach_pause("attach_pause_small", "16 MiB", 16),
        attach_pause("attach_pause_large", "1 GiB", 1024),
        attach_pause("attach_pause_forked", "1 GiB that a forked child shares", 1024,
                     "pause_forked"),
    ),
    "memory": (
        small_object(24),
        small_object(100),
        small_object(250),
        weighing("bytes_observed", "an observed object", 4_000_000,
                 Size("added", 16 * MEMORY_SLACK)),
        weighing("bytes_idle_thread", "an idle thread", 128, Size("held", 256 * KIB)),
    ),
    "patterns": (
        pattern("reclaimer", "producers pass what they evict to a thread that only releases", 600,
                5),
        pattern("shared_cache", "two threads replace random entries of one cache", 1_000_000, 2),
        *(pattern(f"survivors:{size}", f"one {size}-byte object in a thousand survives", 200, 1)
          for size in (32, 128, 512)),
        pattern("sleepers", "256 threads use every size, then sleep", 1, 256),
    ),
    "sizes": (
        *(sized(kind, size, "{}, " + kind, 256 * MIB // (size + 256) + 1, "calloc")
          for kind in ("touched", "untouched") for size in SWEEP),
        *(sized("append", size, "append 8 bytes at a time, up to {}", 8 * MIB // size, "realloc",
                size // 8) for size in (KIB, 64 * KIB, 8 * MIB)),
    ),
    "collector": tuple(collection(life, graph, title) for life in ("live", "dead")
                       for graph, title in (("pairs", "pairs"), ("ring", "doubly linked ring"),
                                            ("tree", "tree with strong parents"),
                                            ("tangle", "random graph"))),
    "objects": (
        script("churn", "short-lived objects and arrays", 1.15),
        script("closures", "short-lived cycles through closures", 1.3),
        script("document", "pages with parent links, replaced in turn", 1.5),
        script("records", "a growing table of records", 0.8),
        script("trees", "one live tree, and others that pass", 1.2),
    ),
    "pauses": tuple(pause(mode, window, peak_mib)
                    for window, peak_mib in ((1000, 200), (50_000, 450))
                    for mode in ("apart", "into", "moving", "turning", "chained", "knotted")),
    "fibers": (
        Case("context_switch", "switch contexts", 3_000_000,
             (Entrant("arcrt", "context", "context_switch"),), operations=2, nanoseconds=10),
    ),
}
REALISTIC = (*GROUPS["realistic"], *GROUPS["functional"])
GROUPS["cxx"] = (
    *(case for shape, node in (("refs", "references"), ("string", "a string"),
                               ("vector", "a vector"))
      for suffix, when in (("", ""), ("_threaded", ", after a thread"))
      for case in classes(shape + suffix, f"tree of nodes with {node}{when}", 800, nodes(10), 1.1)),
    *classes("interfaces", "call through one of three interfaces", 10_000, 768, 1.2))
GROUPS["local"] = tuple(with_local_objects(case) for case in REALISTIC)
MEANS = (Mean("the seven realistic and functional workloads", REALISTIC, 0.95),
         Mean("the same seven on local_object", GROUPS["local"], 1.10))
CASES = {case.name: case for group in GROUPS.values() for case in group}


def select(names: Sequence[str]) -> list[Case]:
    """The cases with these names or in these groups, in the catalog's order."""
    for name in names:
        if name not in CASES and name not in GROUPS:
            raise BenchError(f"no workload or group is called {name!r}; --list shows them")
    return [case for group, cases in GROUPS.items() for case in cases
            if group in names or case.name in names]
