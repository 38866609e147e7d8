#!/usr/bin/env python3
"""Compares clang through `ptxsat launch` with plain clang. docs/benchmark.md gives the method."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from ptxbench import corpus, targets, toolchain
from ptxbench.corpus import Module
from ptxbench.process import BenchError, Command, Usage, log, run
from ptxbench.report import Row, Table

MOST_TIME = 1.05
# What clang tells its back end in other ways than through the IR, or might.
SETTINGS = [
    "-O0 -g",
    "-O3 -g",
    "-ffast-math",
    "-ffp-contract=off",
    "-fgpu-rdc",
    "-fcuda-short-ptr",
    "-mllvm -nvptx-prec-divf32=0",
]
UNDER_SETTINGS = "apps/mesh"


class Builder:
    def __init__(self, ptxsat: Path, arch: str, folder: Path) -> None:
        self.ptxsat, self.arch, self.out = ptxsat, arch, folder / "out"

    def build(self, module: Module, flags: list[str], ours: str | None) -> Usage:
        """`ours` is $PTXSAT_FLAGS, or None for plain clang."""
        launcher: Command = ["env", f"PTXSAT_FLAGS={ours}", self.ptxsat, "launch"]
        compiler: Command = [toolchain.llvm_tool("clang"), *corpus.clang_flags(module, self.arch)]
        files: Command = ["-c", corpus.cuda_source(module), "-o", self.out]
        done = run([*(launcher if ours is not None else []), *compiler, *flags, *files])
        if "compiling without ptxsat" in done.stderr:
            raise BenchError(f"{module}: {done.stderr}")
        return done.usage

    def sass(self, module: Module, flags: list[str], ours: str | None) -> str:
        # The identifier would differ with the command line, and internal names with it.
        self.build(module, [*flags, "--cuda-device-only", "-cuid=0"], ours)
        text = run([toolchain.nvidia_tool("nvdisasm"), "-c", self.out]).stdout
        if not re.search(r"\bEXIT\b", text):
            raise BenchError(f"{module} has no kernel's code")
        return text


def equality_table(builder: Builder, modules: list[Module]) -> Table:
    builds = [(module, "") for module in modules]
    builds += [(m, setting) for m in modules if str(m) == UNDER_SETTINGS for setting in SETTINGS]
    rows: list[Row] = []
    for module, setting in builds:
        log(f"{module} {setting}")
        plain, stock = (builder.sass(module, setting.split(), ours) for ours in (None, "--stock"))
        rows.append([str(module), setting, "equal" if plain == stock else "DIFFERENT"])
    return Table("SASS of plain clang and of --stock", ["Module", "Flags", "SASS"], rows)


def time_table(builder: Builder, modules: list[Module], repeat: int) -> Table:
    def row(name: str, plain: float, launched: float) -> Row:
        return [name, f"{plain:.2f}", f"{launched:.2f}", f"{launched / plain:.3f}"]

    rows, totals = [], [0.0, 0.0]
    # Warp's modules have device code alone.
    for module in (module for module in modules if module.library != "warp"):
        log(str(module))
        # In turn, so that a change in the machine's speed falls on both.
        runs = [[builder.build(module, [], ours) for ours in (None, "")] for _ in range(repeat)]
        best = [min(it.wall_seconds for it in side) for side in zip(*runs, strict=True)]
        totals = [total + seconds for total, seconds in zip(totals, best, strict=True)]
        rows.append(row(str(module), *best))
    if rows:
        verdict = "met" if totals[1] <= MOST_TIME * totals[0] else "MISSED"
        rows.append(row(f"all (at most {MOST_TIME}: {verdict})", *totals))
    return Table("Seconds from source to object", ["Module", ">clang", ">Launched", ">Ratio"], rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("part", nargs="?", choices=("sass", "time"), help="default: both")
    add("--ptxsat", metavar="PATH", help="the binary to measure (default: build it for release)")
    add("--only", action="append", default=[], metavar="LIB[/MODULE]", help="may be repeated")
    add("--arch", default="sm_90", choices=targets.ARCHS, help="the GPU to compile for")
    add("--repeat", type=int, default=1, metavar="N", help="keep the fastest of N timed runs")
    arguments = parser.parse_args()
    modules = [module for module in corpus.modules(arguments.only) if module.is_cuda]
    tables = []
    with tempfile.TemporaryDirectory() as folder:
        builder = Builder(toolchain.find_ptxsat(arguments.ptxsat), arguments.arch, Path(folder))
        if arguments.part != "time":
            tables.append(equality_table(builder, modules))
        if arguments.part != "sass":
            tables.append(time_table(builder, modules, max(arguments.repeat, 1)))
    print("\n\n".join(table.text() for table in tables if table.rows))
    return 1 if any("DIFFERENT" in row for table in tables for row in table.rows) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError) as error:
        log(f"error: {error}")
        sys.exit(2)
