"""Static figures of the machine code that ptxas makes from a PTX module."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from . import occupancy, toolchain
from .cache import digest, remember
from .process import BenchError, run

INSTRUCTION_BYTES = 16
COUNTS = ("bytes", "local", "generic", "global", "global_loads", "nc", "grid_waits")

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
    # Bytes of spill stores and loads, callees included.
    spills: int = 0
    shared: int = 0
    # Warps on one multiprocessor.
    occupancy: int = 0
    # Equal for kernels with the same machine code.
    code: str = ""

    @property
    def figures(self) -> dict[str, int]:
        counts = self.counts
        own = ("stack", "registers", "spills", "shared", "occupancy")
        return {name: getattr(self, name) for name in own} | {kind: counts[kind] for kind in COUNTS}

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
        return {"report": report, "opcodes": count_opcodes(listing), "code": hash_code(listing)}

    kept = remember("assembly", [str(ptxas), arch, ptx], make)
    bounds = occupancy.launch_bounds(ptx)

    def complete(kernel: Kernel) -> Kernel:
        threads = bounds.get(kernel.name, occupancy.USUAL_BLOCK)
        warps = occupancy.resident_warps(arch, kernel.registers, kernel.shared, threads)
        return replace(kernel, occupancy=warps, code=kept["code"][kernel.name])

    return {name: complete(k) for name, k in kernels_of(kept["report"], kept["opcodes"]).items()}


def _sections(listing: str) -> dict[str, str]:
    texts = re.split(r"\.section\s+\.text\.", listing)[1:]
    return {text[: text.index(",")]: text for text in texts}


def hash_code(listing: str) -> dict[str, str]:
    """Hashes each section's instructions. Labels are numbered across the module, so each is
    replaced by its place in the section."""

    def one(text: str) -> str:
        parts = re.findall(r"^(\S+):$|/\*[0-9a-f]+\*/\s+(.*);", text, re.MULTILINE)
        places = {label: str(place) for place, (label, _) in enumerate(parts) if label}
        code = "\n".join(instruction for _, instruction in parts)
        return digest([re.sub(r"[.$\w]{6,}", lambda word: places.get(word[0], word[0]), code)])

    return {section: one(text) for section, text in _sections(listing).items()}


def count_opcodes(listing: str) -> dict[str, dict[str, Counter[str]]]:
    """Counts the opcodes in nvdisasm's listing, by code section and by function in it."""
    sections: dict[str, dict[str, Counter[str]]] = {}
    for section, text in _sections(listing).items():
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
        spills, shared = (
            sum(map(int, re.findall(rf"(\d+) bytes {what}", text))) for what in ("spill", "smem")
        )
        stack = sum(map(int, sizes))
        kernels[name] = Kernel(name, stack, int(registers[1]), functions, spills, shared)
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
