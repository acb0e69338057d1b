"""Run by gdb: prints the layout of every arc_ struct and enum in the debug information."""

import re

import gdb


def print_members(composite: gdb.Type, base: int) -> None:
    for member in composite.fields():
        if composite.code == gdb.TYPE_CODE_ENUM:
            print(f"  {member.name} = {member.enumval}")
        elif str(member.type).endswith("{...}"):
            print_members(member.type, base + member.bitpos // 8)
        else:
            print(f"  {base + member.bitpos // 8:3} {member.name}: {member.type}")


listing = gdb.execute("info types ^arc_", to_string=True) or ""
for name in sorted(set(re.findall(r"\b(?:struct|union|enum) arc_\w+", listing))):
    found = gdb.lookup_type(name.split()[1]).strip_typedefs()
    if not found.sizeof:  # opaque
        continue
    print(f"{name}: {found.sizeof} bytes, aligned to {found.alignof}")
    print_members(found, 0)
