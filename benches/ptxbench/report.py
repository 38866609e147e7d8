"""The figures of a run as tables, in plain text or Markdown, and as JSON."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from statistics import mean

from . import losses
from .losses import Loss
from .measure import BEST, FRONT_END, LLC, NVCC, OURS, RESTRICT, STOCK, WHOLE, Measured
from .process import run
from .sass import COUNTS, counts_of
from .scaling import Growth
from .targets import Target
from .toolchain import llvm_tool
from .totals import built_by, by_library, geometric_ratio, memory_ratio, nc_share, total, work_of

JSON_VERSION = 1
NAME_WIDTH = 120

Row = list[str | int]


@dataclass(frozen=True)
class Table:
    title: str
    # The heading of a column that is aligned to the right starts with ">".
    columns: list[str]
    rows: list[Row]

    def text(self) -> str:
        rows = [self._headings(), *([str(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join(
                cell.rjust(width) if column[0] == ">" else cell.ljust(width)
                for cell, width, column in zip(row, widths, self.columns, strict=True)
            ).rstrip()
            for row in rows
        )
        return "\n".join([self.title, "=" * len(self.title), *lines])

    def markdown(self) -> str:
        rule = ["--:" if column[0] == ">" else "---" for column in self.columns]
        body = ([_escape(str(cell)) for cell in row] for row in self.rows)
        lines = (f"| {' | '.join(row)} |" for row in [self._headings(), rule, *body])
        return "\n".join([f"### {self.title}", "", *lines])

    def _headings(self) -> list[str]:
        return [column.removeprefix(">") for column in self.columns]


def _escape(text: str) -> str:
    return text.translate({ord(special): f"\\{special}" for special in "\\|<*`["})


def _groups(results: list[Measured], by_module: bool) -> dict[str, list[Measured]]:
    groups = {str(r.module): [r] for r in results} if by_module else by_library(results)
    if len(groups) > 1:
        cuda = [result for result in results if result.module.is_cuda]
        if 0 < len(cuda) < len(results):
            groups["all CUDA"] = cuda
        groups["all"] = results
    return groups


def code_table(results: list[Measured], by_module: bool) -> Table:
    rows: list[Row] = []
    for name, group in _groups(results, by_module).items():
        for compiler in (LLC, NVCC, OURS, BEST, WHOLE, RESTRICT):
            built = built_by(group, compiler)
            if not built or (compiler == NVCC and not all(r.module.is_cuda for r in group)):
                continue
            kernels = [k for result in built for k in result.kernels[compiler].values()]
            counts = total(built, compiler)
            rows.append(
                [
                    name,
                    compiler if len(built) == len(group) else f"{compiler} (incomplete)",
                    len(kernels),
                    sum(kernel.stack for kernel in kernels),
                    sum(kernel.spills for kernel in kernels),
                    f"{mean(kernel.registers for kernel in kernels):.1f}",
                    f"{mean(kernel.occupancy for kernel in kernels):.1f}",
                    *(counts[kind] for kind in ("bytes", "local", "generic", "global", "nc")),
                    f"{nc_share(counts):.1%}",
                ]
            )
    columns = ["Code", "Compiler", ">Kernels", ">Stack bytes", ">Spill bytes", ">Mean registers"]
    columns += [">Mean warps", ">SASS bytes", ">Local", ">Generic", ">Global", ">.nc", ">.nc share"]
    return Table("Static counts in SASS", columns, rows)


def executed_table(results: list[Measured], by_module: bool) -> Table:
    """A group's rows are all over the same kernels: those that ran with each of its compilers."""
    rows: list[Row] = []
    for name, group in _groups(results, by_module).items():
        compilers = [c for c in (LLC, NVCC, OURS, BEST) if built_by(group, c) == group]
        kernels = work_of(group, *compilers) if LLC in compilers else []
        for side, compiler in enumerate(compilers if kernels else []):
            own, pairs = [k[side] for k in kernels], [[k[side], k[0]] for k in kernels]
            sums = [
                sum(work.instructions for work in own),
                sum(work.memory for work in own),
                *(sum(work.named[s] for work in own) for s in ("global", "shared", "local")),
                sum(sum(work.generic.values()) for work in own),
                sum(work.constant_reads for work in own),
            ]
            instructions = geometric_ratio((a.instructions, b.instructions) for a, b in pairs)
            ratios = (f"{ratio:.3f}" for ratio in (instructions, memory_ratio(pairs)))
            count = f"{len(kernels)} of {sum(len(result.executed) for result in group)}"
            rows.append([name, compiler, count, *map(round, sums), *ratios])
    columns = ["Code", "Compiler", ">Kernels", ">Instructions", ">Memory", ">Global", ">Shared"]
    columns += [">Local", ">Generic", ">Param, const", ">Instructions/llc", ">Memory/llc"]
    return Table("Executed counts in PTX, for one thread of each kernel", columns, rows)


def cost_table(results: list[Measured]) -> Table:
    rows: list[Row] = []
    for compiler in (FRONT_END, NVCC, LLC, STOCK, OURS, BEST, WHOLE, RESTRICT):
        if usages := [result.usage[compiler] for result in results if compiler in result.usage]:
            rows.append(
                [
                    compiler,
                    {FRONT_END: "source to IR", NVCC: "source to PTX"}.get(compiler, "IR to PTX"),
                    len(usages),
                    f"{sum(usage.cpu_seconds for usage in usages):.2f}",
                    f"{sum(usage.wall_seconds for usage in usages):.2f}",
                    max(usage.peak_kib for usage in usages) // 1024,
                ]
            )
    columns = ["Compiler", "Work", ">Modules", ">CPU s", ">Wall s", ">Peak MiB"]
    return Table("Compile time and peak memory", columns, rows)


def growth_table(growths: list[Growth]) -> Table:
    rows: list[Row] = []
    for growth in growths:
        if growth.failure is None:
            (size, small), (_, large) = growth.stages.items()
            short, long = sum(small.values()), sum(large.values())
            stage, seconds = max(large.items(), key=lambda stage: stage[1])
            times = f"{short:.4f}", f"{long:.4f}", f"{long / short:.1f}"
            rows.append([growth.name, size, *times, f"{stage}, {seconds / long:.0%}"])
    columns = ["Input", ">Size", ">Seconds", ">At 10 times the size", ">Ratio", "Longest stage"]
    return Table("Scaling of ptxsat's own stages", columns, rows)


def target_table(targets: list[Target]) -> Table:
    rows: list[Row] = [[target.status, target.name, target.figures] for target in targets]
    return Table("Targets", ["Status", "Target", "Figures"], rows)


def failure_table(results: list[Measured], growths: list[Growth]) -> Table:
    failures = [(str(r.module), *failure) for r in results for failure in r.failures.items()]
    failures += [(f"scaling/{g.name}", OURS, g.failure) for g in growths if g.failure]
    rows: list[Row] = [[what, step, error.splitlines()[0]] for what, step, error in failures]
    return Table("Failures", ["Module", "Step", "Error"], rows)


def loss_tables(results: list[Measured]) -> list[Table]:
    kinds: dict[str, Callable[[Measured], Iterable[Loss]]] = {
        "Worse than llc, with --best-of 4": lambda result: losses.to_llc(result, BEST),
        "Worse than llc": lambda result: losses.to_llc(result, OURS),
        "More stack or executed accesses than nvcc": losses.to_nvcc,
        "Over half of llc's accesses, where it has a byte loop or a stack": losses.over_half_of_llc,
        "Generic accesses that remain": losses.generic_left,
        "Other static counts that are worse": losses.static,
        "Kernels without executed counts": losses.uncounted,
        "SASS that is not that of --no-split": lambda result: (
            Loss(kernel, OURS, "") for kernel in result.changed_by_split
        ),
    }
    return [
        _loss_table(
            title, [(str(result.module), loss) for result in results for loss in find(result)]
        )
        for title, find in kinds.items()
    ]


def _loss_table(title: str, found: list[tuple[str, Loss]]) -> Table:
    symbols = [loss.kernel for _, loss in found]
    names = run([llvm_tool("llvm-cxxfilt"), *symbols]).stdout.splitlines() if symbols else []
    rows: list[Row] = [
        [module, loss.compared, _shorten(loss.figures), _shorten(name)]
        for (module, loss), name in zip(found, names, strict=True)
    ]
    return Table(title, ["Module", "Compilers", "Figures", "Kernel"], rows)


def _shorten(name: str) -> str:
    """Drops namespaces, and the middle of what is still too long: functors are named last."""
    name = re.sub(r"\b\w+::", "", name.removeprefix("void "))
    half = NAME_WIDTH // 2
    return name if len(name) <= NAME_WIDTH else f"{name[:half]} ... {name[-half:]}"


def to_json(
    arch: str, results: list[Measured], growths: list[Growth], targets: list[Target]
) -> str:
    modules = {
        str(result.module): {
            "totals": {
                compiler: {kind: counts_of(kernels.values())[kind] for kind in COUNTS}
                for compiler, kernels in result.kernels.items()
            },
            "kernels": {
                compiler: {name: kernel.figures for name, kernel in kernels.items()}
                for compiler, kernels in result.kernels.items()
            },
            "executed": {name: asdict(kernel) for name, kernel in result.executed.items()},
            "byte_loops": sorted(result.byte_loops),
            "usage": {compiler: asdict(usage) for compiler, usage in result.usage.items()},
            "accepted": result.accepted,
            "failures": result.failures,
        }
        for result in results
    }
    document = {
        "version": JSON_VERSION,
        "arch": arch,
        "modules": modules,
        "scaling": [asdict(growth) for growth in growths],
        "targets": [asdict(target) for target in targets],
    }
    return json.dumps(document, indent=1)
