"""Finds kernels whose PTX copies an aggregate argument to the stack."""

import re

KERNEL = re.compile(r"\.entry\s+([\w$.]+)\s*\((.*?)\)(.*?)(?=\.entry\s|\.func\s|\Z)", re.DOTALL)
AGGREGATE = re.compile(r"([\w$]+)\[\d+\]")
PARAMETER_LOAD = re.compile(r"\bld\.param\S*\s+([^\[;]+)\[([\w$%]+)")
STACK_STORE = re.compile(r"\bst\.(?:local\S*\s+\[|\S+\s+\[%SP)[^\]]*\]([^;]+);")
REGISTER = re.compile(r"%\w+")


def kernels_that_copy(ptx: str) -> set[str]:
    """Kernels that store to their stack a word that was read from an aggregate parameter.

    This errs towards listing: one field that is put in a local array looks the same.
    """
    found = set()
    for name, parameters, body in KERNEL.findall(ptx):
        aggregates = AGGREGATE.findall(parameters)
        words = {
            register
            for loaded, address in PARAMETER_LOAD.findall(body)
            if address in aggregates or address.startswith("%")
            for register in REGISTER.findall(loaded)
        }
        if any(words.intersection(REGISTER.findall(value)) for value in STACK_STORE.findall(body)):
            found.add(name)
    return found


def may_copy(kernel: str) -> bool:
    """Whether a kernel's name, mangled or not, says that it writes an argument."""
    return re.match(r"(_Z\d+)?write_", kernel) is not None
