"""gdb pretty-printers for arcrt's object headers and observers.

A copy is installed for each shared library, under the name that gdb loads by itself. For a program
that is linked to an archive, type this in gdb:

    source PREFIX/share/arcrt/arcrt_gdb.py

They only read memory, so they work on core files and with stripped libraries. The constants are
those of arcrt/inline/layout.h and arcrt/inline/weak.h, which change only with the SONAME.
"""

import gdb
import gdb.printing

# From here to CHUNK_BITS, each is the headers' ARC_IMPL_ constant of that name.
SHARED = 0x80000000
NUMBER = 0x3FFFFFFF
BAND = 0x28000000

STORAGE = 0xE0000000
CALLER = 0x40000000
STACK = 0x60000000
REGION = 0x80000000
STATIC = 0xA0000000
OBSERVED = 0x10000000
DYING = 0x08000000

WEAK_ENTRY = 0x1
CHUNK_BITS = 20

ENTRY_SIZE = 16
ENTRY_STATE = 8
LONGEST_NAME = 200
PLACES = {CALLER: "in the caller's storage", STACK: "on the stack", REGION: "in a region",
          STATIC: "static"}


def pointer(address: int, target: str) -> gdb.Value:
    return gdb.Value(address).cast(gdb.lookup_type(target).pointer())


def read_word(address: int) -> int:
    return int(pointer(address, "unsigned long").dereference())


def type_name(descriptor: int) -> str:
    """Raises gdb.MemoryError if there is no descriptor at that address."""
    address = read_word(descriptor)
    if not address:
        return "(unnamed)"
    name = bytearray()
    while len(name) < LONGEST_NAME:
        byte = bytes(gdb.selected_inferior().read_memory(address + len(name), 1))
        if byte == b"\0":
            break
        name += byte
    return "".join(c if c.isprintable() else "?" for c in name.decode(errors="replace"))


def observer_kind(value: gdb.Value) -> str:
    tag = value.type.strip_typedefs().tag or ""
    return {"arc_weak": "weak", "arc_unowned": "unowned"}.get(tag, "")


def target_of(bits: int) -> int:
    """An observer's live target, or 0. Raises ValueError or gdb.MemoryError for other bits."""
    if bits & 7 == 0:
        return bits  # empty, or the address of a static object
    if bits & 0xF != WEAK_ENTRY:
        raise ValueError(f"{bits:#x} is not an observer")
    chunk, index = divmod((bits & 0xFFFFFFFF) >> 4, 1 << CHUNK_BITS)
    registry = int(gdb.parse_and_eval("(unsigned long) &arc_impl_registry"))
    entry = read_word(registry + 8 * chunk) + ENTRY_SIZE * index
    state = int(pointer(entry + ENTRY_STATE, "unsigned int").dereference())
    return read_word(entry) if state & ~1 == bits >> 32 else 0


class HeaderPrinter:
    """Node, count 2, private, observed"""

    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        descriptor, count, info = (int(self.value[name]) for name in ("type", "count", "info"))
        try:
            words = [type_name(descriptor)]
        except gdb.MemoryError:
            return f"not a live object (type {descriptor:#x}, count {count:#x}, info {info:#x})"
        number = count & NUMBER
        if number == 0 or info & (OBSERVED | DYING) == DYING:
            words.append("dying")
        elif number >= BAND:
            words.append("immortal")
        else:
            # A region holds one count of its own, which arc_count leaves out too.
            words.append(f"count {number - (info & STORAGE == REGION)}")
        words.append("shared" if count & SHARED else "private")
        if info & OBSERVED:
            words.append("observed")
        if info & STORAGE in PLACES:
            words.append(PLACES[info & STORAGE])
        return ", ".join(words)


class ObserverPrinter:
    """weak -> Node at 0x7ffff7a08080"""

    def __init__(self, value: gdb.Value) -> None:
        self.value = value

    def to_string(self) -> str:
        kind = observer_kind(self.value)
        bits = int(self.value["bits"])
        try:
            target = target_of(bits)
            if target:
                return f"{kind} -> {type_name(read_word(target))} at {target:#x}"
        except (ValueError, gdb.MemoryError):
            return f"{kind}, invalid ({bits:#x})"
        return f"{kind}, dead" if bits else f"{kind}, empty"


class TargetFunction(gdb.Function):
    """$arc_target(observer): the target of an arc_weak or arc_unowned, or null if it is dead."""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        if len(arguments) != 1 or not observer_kind(arguments[0]):
            raise gdb.GdbError("$arc_target takes one arc_weak or arc_unowned")
        return pointer(target_of(int(arguments[0]["bits"])), "void")


def register() -> None:
    printers = gdb.printing.RegexpCollectionPrettyPrinter("arcrt")
    printers.add_printer("header", "^arc_header$", HeaderPrinter)
    printers.add_printer("observer", "^arc_(weak|unowned)$", ObserverPrinter)
    gdb.printing.register_pretty_printer(None, printers, replace=True)
    TargetFunction("arc_target")


register()
