"""Finds the kernels in which llc made a loop over bytes of a copy or a fill."""

import re

DEFINITION = re.compile(r"\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)")
# llc prints the names that LLVM gives to the blocks of such a loop.
LOOP = re.compile(r"// %(?:\S*mem\w+-expansion-main-body|loadstoreloop|memmove_\w+_loop)")
CALLEE = re.compile(r"\bcall(?:\.uni)?\s+(?:\([^)]*\)\s*,\s*)?([\w$]+)")


def kernels_with_byte_loops(ptx: str) -> set[str]:
    """A loop in a callee counts too."""
    pieces = DEFINITION.split(ptx)[1:]
    functions = list(zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True))
    calls = [(name, set(CALLEE.findall(body))) for _, name, body in functions]
    looping = {name for _, name, body in functions if LOOP.search(body)}
    while more := {name for name, callees in calls if callees & looping} - looping:
        looping |= more
    return looping & {name for kind, name, _ in functions if kind == "entry"}
