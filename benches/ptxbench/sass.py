"""Static figures of the machine code that ptxas makes from a PTX module."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from . import toolchain
from .cache import remember
from .process import BenchError, run

INSTRUCTION_BYTES = 16

KINDS_OF_OPCODE = {
    **dict.fromkeys(("LDL", "STL"), ("local",)),
    **dict.fromkeys(("LD", "ST", "ATOM"), ("generic",)),
    **dict.fromkeys(("STG", "ATOMG", "RED", "REDG", "LDGSTS"), ("global",)),
    "LDG": ("global", "global_loads"),
    "ACQBULK": ("grid_waits",),
}

INSTRUCTION = re.compile(r"\s*/\*[0-9a-f]+\*/\s+(?:@!?\w+\s+)?([\w.]+)")
FUNCTION = re.compile(r"\s*\.type\s+(\S+),@function")


@dataclass(frozen=True)
class Kernel:
    name: str
    stack: int
    registers: int
    # The kernel's own code and that of each function it reaches, by name.
    functions: dict[str, Counter[str]]

    @property
    def counts(self) -> Counter[str]:
        return counts_of([self])


def counts_of(kernels: Iterable[Kernel]) -> Counter[str]:
    """Counts what the kernels of one module reach, each function once.

    ptxas gives every kernel its own copy of a callee. Where they differ, the larger figure counts.
    """
    functions: dict[str, Counter[str]] = {}
    for kernel in kernels:
        for name, counts in kernel.functions.items():
            functions[name] = functions.get(name, Counter()) | counts
    return sum(functions.values(), Counter())


def assemble(ptx: str, arch: str) -> dict[str, Kernel]:
    """The kernels of a PTX module, by name. Raises BenchError if ptxas refuses it."""
    ptxas = toolchain.nvidia_tool("ptxas")

    def make() -> dict[str, object]:
        with tempfile.TemporaryDirectory() as folder:
            source, cubin = Path(folder, "module.ptx"), Path(folder, "module.cubin")
            source.write_text(ptx)
            report = run([ptxas, f"-arch={arch}", "-v", source, "-o", cubin]).stderr
            listing = run([toolchain.nvidia_tool("nvdisasm"), "-c", "-ndf", cubin]).stdout
        return {"report": report, "opcodes": count_opcodes(listing)}

    kept = remember("sass", [str(ptxas), arch, ptx], make)
    return kernels_of(kept["report"], kept["opcodes"])


def count_opcodes(listing: str) -> dict[str, dict[str, Counter[str]]]:
    """Counts the opcodes in nvdisasm's listing, by code section and by function in it."""
    sections: dict[str, dict[str, Counter[str]]] = {}
    for text in re.split(r"\.section\s+\.text\.", listing)[1:]:
        section = text[: text.index(",")]
        functions = sections[section] = {}
        opcodes: Counter[str] = Counter()
        for line in text.splitlines():
            if function := FUNCTION.match(line):
                name = function[1].removeprefix(f"${section}$")
                name = re.sub(r"^\$__internal_\d+_\$", "", name)
                opcodes = functions.setdefault(name, Counter())
            elif instruction := INSTRUCTION.match(line):
                opcodes[instruction[1]] += 1
    return sections


def kernels_of(report: str, sections: dict[str, dict[str, Counter[str]]]) -> dict[str, Kernel]:
    """Joins the report of `ptxas -v` with the opcode counts."""
    kernels = {}
    for text in report.split("Compiling entry function '")[1:]:
        name = text[: text.index("'")]
        registers = re.search(r"Used (\d+) registers", text)
        if registers is None or name not in sections:
            raise BenchError(f"ptxas gave no registers or no code for {name}")
        # Under recursion ptxas has no cumulative figure: take one frame of each function.
        sizes = re.findall(r"(\d+) bytes cumulative stack size", text)
        sizes = sizes or re.findall(r"(\d+) bytes stack frame", text)
        functions = {f: _classify(opcodes) for f, opcodes in sections[name].items()}
        kernels[name] = Kernel(name, sum(map(int, sizes)), int(registers[1]), functions)
    if strays := sections.keys() - kernels.keys():
        raise BenchError(f"code outside any kernel's section cannot be counted: {sorted(strays)}")
    return kernels


def _classify(opcodes: Counter[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for opcode, count in opcodes.items():
        base, *modifiers = opcode.split(".")
        for kind in KINDS_OF_OPCODE.get(base, ()):
            counts[kind] += count
        if base == "LDG" and "CONSTANT" in modifiers:
            counts["nc"] += count
        # Sections are padded with NOPs.
        if base != "NOP":
            counts["bytes"] += count * INSTRUCTION_BYTES
    return counts
