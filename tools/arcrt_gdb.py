"""gdb pretty-printers for arcrt's object headers and observers, and the command arc-edges.

A copy is installed for each shared library, under the name that gdb loads by itself. For a program
that is linked to an archive, type this in gdb:

    source PREFIX/share/arcrt/arcrt_gdb.py

They only read memory, so they work on core files and with stripped libraries. The constants are
those of arcrt/inline/layout.h and arcrt/inline/weak.h, which change only with the SONAME.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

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
CHUNK_BITS = 15

# The least info of a collector's candidate, as in arc/base/core.h.
TRACKED = 0xC0000000

# The kinds of arc_field, and the limits on tables, as <arcrt/type.h> gives them.
(STRONG, STRONG_ARRAY, STRONG_BUFFER, ATOMIC, WEAK, UNOWNED, STRONG_WHEN, STRONG_BOXED, EMBEDDED,
 EMBEDDED_ARRAY, EMBEDDED_BUFFER) = range(1, 12)
MAX_FIELDS = 8191
MAX_TYPE_DEPTH = 63
MAX_LAYOUT_DEPTH = 8

ENTRY_SIZE = 16
ENTRY_STATE = 8
LONGEST_NAME = 200
PLACES = {CALLER: "in the caller's storage", STACK: "on the stack", REGION: "in a region",
          STATIC: "static"}


def pointer(address: int, target: str) -> gdb.Value:
    return gdb.Value(address).cast(gdb.lookup_type(target).pointer())


def word_size() -> int:
    return gdb.lookup_type("void").pointer().sizeof


def read_word(address: int) -> int:
    return int(pointer(address, "unsigned long").dereference())


def read_bytes(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def type_name(descriptor: int) -> str:
    """Raises gdb.MemoryError if there is no descriptor at that address."""
    return read_name(read_word(descriptor))


def read_name(address: int) -> str:
    if not address:
        return "(unnamed)"
    name = bytearray()
    while len(name) < LONGEST_NAME:
        byte = read_bytes(address + len(name), 1)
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
    entry = read_word(registry + word_size() * chunk) + ENTRY_SIZE * index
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
        if info >= TRACKED:
            words.append("candidate")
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


class Descriptor(NamedTuple):
    name: int
    size: int
    base: int
    fields: int
    field_count: int
    flags: int
    owner: int
    traverse: int


class Field(NamedTuple):
    name: int
    kind: int
    length_size: int
    offset: int
    length_offset: int
    target: int


def read_descriptor(address: int) -> Descriptor:
    descriptor = Descriptor(*(read_word(address + word_size() * index)
                              for index in range(len(Descriptor._fields))))
    if descriptor.field_count > MAX_FIELDS:
        raise gdb.GdbError(f"there is no descriptor at {address:#x}")
    return descriptor


def fields_of(descriptor: Descriptor) -> list[Field]:
    entry = struct.Struct("<QIIQQQ" if word_size() == 8 else "<IIIIQI4x")
    return [Field(*entry.unpack(read_bytes(descriptor.fields + entry.size * index, entry.size)))
            for index in range(descriptor.field_count)]


def read_integer(address: int, size: int) -> int:
    return int.from_bytes(read_bytes(address, size), "little")


def tag_is_strong(field: Field, tag: int, bits: int) -> bool:
    first, last = struct.unpack("<ii", struct.pack("<Q", field.length_offset))
    return bool((tag - first) % (1 << bits) <= (last - first) % (1 << 32))


def strong_word(holder: int, field: Field, address: int) -> int:
    """What the slot holds if it is strong at present, and otherwise 0."""
    word = read_word(address)
    if field.kind == STRONG_WHEN:
        offset, size = divmod(field.length_size, 256)
        return word if tag_is_strong(field, read_integer(holder + offset, size), 8 * size) else 0
    if field.kind == STRONG_BOXED:
        tag = read_integer(address, 8) >> field.length_size
        word %= 1 << field.length_size
        return word if tag_is_strong(field, tag, 64 - field.length_size) else 0
    return 0 if field.kind in (WEAK, UNOWNED) else word


def elements(holder: int, field: Field, path: str, stride: int) -> Iterator[tuple[str, int]]:
    """The path and the address of each of a field's slots or values."""
    first = holder + field.offset
    if field.kind in (STRONG_BUFFER, EMBEDDED_BUFFER):
        first = read_word(first)
    elif field.kind not in (STRONG_ARRAY, EMBEDDED_ARRAY):
        yield path, first
        return
    length = read_integer(holder + field.length_offset, field.length_size)
    for index in range(length if first else 0):
        yield f"{path}[{index}]", first + index * stride


def table_edges(holder: int, descriptor: Descriptor, prefix: str = "",
                depth: int = 0) -> Iterator[tuple[str, int]]:
    """The path and the target of each strong edge in one table."""
    if depth > MAX_LAYOUT_DEPTH:
        raise gdb.GdbError(f"layouts nest more than {MAX_LAYOUT_DEPTH} deep at {prefix}")
    for field in fields_of(descriptor):
        is_whole_value = (depth and descriptor.field_count == 1
                          and field.kind in (STRONG_WHEN, STRONG_BOXED))
        name = prefix if is_whole_value else f"{prefix}.{read_name(field.name)}"
        layout = read_descriptor(field.target) if field.kind >= EMBEDDED else None
        for path, address in elements(holder, field, name, layout.size if layout else word_size()):
            if layout:
                yield from table_edges(address, layout, path, depth + 1)
            elif (word := strong_word(holder, field, address)) and word % 8 == 0:
                yield path, word


def describe_object(address: int) -> str:
    try:
        return f"{type_name(read_word(address))} at {address:#x}"
    except gdb.MemoryError:
        return f"not a live object ({address:#x})"


class EdgesCommand(gdb.Command):
    """arc-edges POINTER: lists the strong edges that an object's tables and layouts describe."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            if not argument:
                raise gdb.GdbError("arc-edges takes a pointer to an object")
            self.list_edges(int(gdb.parse_and_eval(argument)))
        except gdb.error as error:
            raise gdb.GdbError(f"arc-edges: {error}") from error

    @staticmethod
    def list_edges(address: int) -> None:
        levels = [read_descriptor(read_word(address))]
        while levels[-1].base and len(levels) < MAX_TYPE_DEPTH:
            levels.append(read_descriptor(levels[-1].base))
        name = read_name(levels[0].name)
        for level in reversed(levels):
            for path, child in table_edges(address, level, name):
                print(f"{path} -> {describe_object(child)}")
        if owner := next((level.owner for level in levels if level.owner), 0):
            print(f"{name}.(owner) -> {describe_object(owner)}")
        if any(level.traverse for level in levels):
            print(f"{name} has a traverse hook, whose edges are not shown")


def register() -> None:
    printers = gdb.printing.RegexpCollectionPrettyPrinter("arcrt")
    printers.add_printer("header", "^arc_header$", HeaderPrinter)
    printers.add_printer("observer", "^arc_(weak|unowned)$", ObserverPrinter)
    gdb.printing.register_pretty_printer(None, printers, replace=True)
    TargetFunction("arc_target")
    EdgesCommand("arc-edges", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)


register()
