"""What docs/performance.md and the README show of a run, in a reader's words."""

from dataclasses import dataclass

from .catalog import GROUPS, REFERENCE
from .figures import (BYTES, EACH_RATIO, INSTRUCTIONS, MEBIBYTES, PEAK, RATIO, TIME, TIME_PER_GIB,
                      Figure, over, over_record)

Names = tuple[str, ...]  # of cases; a row of several shows their range


@dataclass(frozen=True)
class Table:
    heading: str
    columns: dict[str, Figure]  # the chart has the first
    rows: dict[str, Names]


def group(name: str, part: str = "", without: str | None = None) -> Names:
    """The group's cases whose names have that part, and lack the other."""
    return tuple(case.name for case in GROUPS[name]
                 if part in case.name and not (without and without in case.name))


def both_compilers(name: str) -> Names:
    return f"cxx_{name}", f"cxx_{name}_clang"


BY_HAND = over(REFERENCE)
GOBJECT = over("gobject")
RUST_OR_CXX = over("rc", "arc", "intrusive_ptr", "shared_ptr")
PROGRAMS = {"Syntax tree rewritten in passes": "syntax", "LRU cache": "lru",
            "Long-lived heap of many sizes": "heap", "Strings built by appending": "strings",
            "Persistent red-black tree": "rbtree", "Symbolic derivatives": "derive",
            "Backtracking over shared lists": "queens"}
SEVEN = tuple(PROGRAMS.values())

TABLES = (
    Table("C", {"Over counting by hand": BY_HAND, "Over GObject": GOBJECT,
                "Over Rust or C++": RUST_OR_CXX}, {
        "Allocate and release": ("alloc",),
        "Binary tree, in cache": ("tree10",),
        "Binary tree, 16 MiB": ("tree18",),
        **{words: (name,) for words, name in PROGRAMS.items()},
        "Long-lived heap, with hooks": ("heap_hooks",),
        "One thread builds, another drops": ("handoff",)}),
    Table("Weak references and threads, in C",
          {"Over Rust or C++": RUST_OR_CXX, "Over GObject": GOBJECT, "Time": TIME}, {
              "Tree with weak parents, in cache": ("weak_tree10",),
              "Tree with weak parents, large": ("weak_tree18",),
              "Private retain and release": ("retain_private",),
              "Private weak load": ("weak_private",),
              "Shared retain and release": ("retain_ordinary",),
              "The same by `arc_retain_shared`": ("retain_shared",),
              "Two threads count one object": ("contended_ordinary",),
              "The two by `arc_retain_shared`": ("contended",),
              "Shared weak load": ("weak_shared",),
              "Two threads, unrelated weak references": ("unrelated",),
              "Allocate and release, born shared": ("alloc_born_shared",),
              "Binary tree, born shared": ("tree10_born_shared",),
              "One or two threads load an atomic slot": group("readers", "counted"),
              "One or two threads borrow from it": group("readers", "borrowed")}),
    Table("C++ with `arc::object`", {"Over `shared_ptr`, with g++ and clang++": RATIO}, {
        **{f"Tree of nodes with {node}{when}": both_compilers(shape + suffix)
           for suffix, when in (("", ""), ("_threaded", ", after a thread"))
           for shape, node in (("refs", "references"), ("string", "a string"),
                               ("vector", "a vector"))},
        "Call through an interface": both_compilers("interfaces")}),
    Table("C++ with `arc::local_object`", {"Over a non-atomic `intrusive_ptr`": RATIO},
          {words: (f"local_{name}",) for words, name in PROGRAMS.items()}),
)

OTHERS: dict[str, tuple[tuple[str, Figure, Names], ...]] = {
    "A language's runtime": (
        *((f"{words}, in instructions over a hand-written collector's", INSTRUCTIONS,
           (f"objects_{name}",)) for words, name in (
              ("Short-lived objects", "churn"), ("Short-lived cycles", "closures"),
              ("Documents with parent links", "document"), ("A growing table", "records"),
              ("Trees", "trees"))),
        ("Collecting live graphs, over CPython", EACH_RATIO, group("collector", "live")),
        ("Collecting dead graphs, over CPython", EACH_RATIO, group("collector", "dead")),
        ("Longest incremental pause, with 128 MiB live", TIME, group("pauses", without="knotted")),
        ("The same where the garbage is one large cycle", TIME, group("pauses", "knotted")),
        ("Peak memory meanwhile", MEBIBYTES, group("pauses")),
        ("Birth and death with hooks, in instructions", INSTRUCTIONS, ("alloc_with_hooks",)),
        ("Types with an owner, over those without", RATIO, group("types", "with_owner")),
        ("Descriptors built at run time, over static ones", over_record("arcrt-run-time"), SEVEN),
        ("A described hash table dies, over a hand-written `clear`", RATIO, group("layouts")),
        ("A descriptor for each case of an enum, over hooks", RATIO, ("enum_cases",)),
        ("Reusing a unique list's cells, over allocating", RATIO, ("reuse",)),
        ("Updating in place, over reuse", RATIO, ("in_place",)),
        ("A tree in a closed region, over a counted one", RATIO, ("region",)),
        ("A slow drain (99.9th percentile), over dropping ten million nodes", RATIO, ("drain",)),
        ("Switching a fiber's context", TIME, ("context_switch",))),
    "Memory": (
        ("An object of 24 bytes, header included", BYTES, ("bytes24",)),
        ("One of 100 bytes", BYTES, ("bytes100",)),
        ("One of 250 bytes", BYTES, ("bytes250",)),
        ("Added by its first weak reference", BYTES, ("bytes_observed",)),
        ("Held by an idle thread", BYTES, ("bytes_idle_thread",)),
        ("Peak when threads free each other's objects, over the best `malloc`'s", PEAK,
         ("reclaimer", "shared_cache")),
        ("The same when one object in a thousand survives", PEAK, group("patterns", "survivors")),
        ("The same with 256 sleeping threads", PEAK, ("sleepers",)),
        ("Objects of 16 bytes to 16 MiB, time over the best `calloc`'s", EACH_RATIO,
         group("sizes", "touched")),
        ("Appending, time over the best `realloc`'s", EACH_RATIO, group("sizes", "append")),
        ("A growing heap on huge pages, time over ordinary ones", RATIO, ("huge_pages",)),
        ("The shared library, time over the static one", over_record("arcrt-shared"), SEVEN)),
    "Finding leaks": (
        ("A service under Debug, over Release", RATIO, ("debug_service",)),
        ("A tree under Debug, over `malloc` under AddressSanitizer", RATIO, ("debug_tree",)),
        ("Debug on two threads, over one", RATIO, ("debug_threads",)),
        ("Added to each object by Debug", BYTES, ("bytes_beyond32",)),
        ("Debug's report on ten million leaked objects", TIME, group("debug", "leak_")),
        ("`arc-leaks --pid` on ten million objects", TIME, group("snapshots", "snapshot_")),
        ("Its memory for each object", BYTES, group("snapshots", "snapshot_")),
        ("Its pause for each GiB", TIME_PER_GIB, ("attach_pause_small", "attach_pause_large")),
        ("The same if a forked child shares the memory", TIME_PER_GIB, ("attach_pause_forked",))),
}

HEADLINES: tuple[tuple[str, str, Figure, Names], ...] = (
    ("Allocate and release, in C", "counting by hand on mimalloc", BY_HAND, ("alloc",)),
    ("Seven small programs in C", "counting by hand on mimalloc", BY_HAND, SEVEN),
    ("The same seven", "GObject", GOBJECT, SEVEN),
    ("Trees of C++ objects", "`std::shared_ptr`", RATIO, group("cxx", without="interfaces")),
    ("Loading a weak reference", "the fastest of Rust and C++", RUST_OR_CXX,
     ("weak_private", "weak_shared")),
    ("A service under the Debug library", "Release", RATIO, ("debug_service",)),
)
