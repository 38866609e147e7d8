"""The figures of a run as tables, in plain text or Markdown, and as JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from .measure import FRONT_END, LLC, NVCC, OURS, RESTRICT, STOCK, WHOLE, Measured, kernel_pairs
from .process import run
from .sass import Kernel, counts_of
from .scaling import Growth
from .targets import Target, chosen_for_lane_spread, needless_copies
from .toolchain import llvm_tool
from .totals import built_by, by_library, nc_share, total, waits

JSON_VERSION = 1
NAME_WIDTH = 120
COUNTS = ("bytes", "local", "generic", "global", "global_loads", "nc", "grid_waits")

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


def code_table(results: list[Measured], by_module: bool) -> Table:
    groups = {str(r.module): [r] for r in results} if by_module else by_library(results)
    if len(groups) > 1:
        cuda = [result for result in results if result.module.is_cuda]
        if 0 < len(cuda) < len(results):
            groups["all CUDA"] = cuda
        groups["all"] = results
    rows: list[Row] = []
    for name, group in groups.items():
        for compiler in (LLC, NVCC, OURS, WHOLE, RESTRICT):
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
                    f"{sum(kernel.registers for kernel in kernels) / len(kernels):.1f}",
                    *(counts[kind] for kind in ("bytes", "local", "generic", "global", "nc")),
                    f"{nc_share(counts):.1%}",
                ]
            )
    columns = ["Code", "Compiler", ">Kernels", ">Stack bytes", ">Mean registers", ">SASS bytes"]
    columns += [">Local", ">Generic", ">Global", ">.nc", ">.nc share"]
    return Table("Static counts in SASS", columns, rows)


def cost_table(results: list[Measured]) -> Table:
    rows: list[Row] = []
    for compiler in (FRONT_END, NVCC, LLC, STOCK, OURS, WHOLE, RESTRICT):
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
            small, large = growth.stages.values()
            rows += [
                [growth.name, stage, f"{small.get(stage, 0):.4f}", f"{seconds:.4f}"]
                for stage, seconds in large.items()
            ]
    return Table("Scaling", ["Input", "Stage", ">Seconds", ">At 10 times the size"], rows)


def target_table(targets: list[Target]) -> Table:
    rows: list[Row] = [[target.status, target.name, target.figures] for target in targets]
    return Table("Targets", ["Status", "Target", "Figures"], rows)


def failure_table(results: list[Measured], growths: list[Growth]) -> Table:
    failures = [(str(r.module), *failure) for r in results for failure in r.failures.items()]
    failures += [(f"scaling/{g.name}", OURS, g.failure) for g in growths if g.failure]
    rows: list[Row] = [[what, step, error.splitlines()[0]] for what, step, error in failures]
    return Table("Failures", ["Module", "Step", "Error"], rows)


def loss_table(results: list[Measured]) -> Table:
    losses = [(str(result.module), *loss) for result in results for loss in _losses(result)]
    symbols = [symbol for _, symbol, _, _ in losses]
    names = run([llvm_tool("llvm-cxxfilt"), *symbols]).stdout.splitlines() if symbols else []
    rows: list[Row] = [
        [module, comparison, figures, _shorten(name)]
        for (module, _, comparison, figures), name in zip(losses, names, strict=True)
    ]
    return Table("Kernels where ptxsat is worse", ["Module", "Compared", "Figures", "Kernel"], rows)


def _shorten(name: str) -> str:
    """Drops namespaces, and the middle of what is still too long: functors are named last."""
    name = re.sub(r"\b\w+::", "", name.removeprefix("void "))
    half = NAME_WIDTH // 2
    return name if len(name) <= NAME_WIDTH else f"{name[:half]} ... {name[-half:]}"


def _losses(result: Measured) -> Iterator[tuple[str, str, str]]:
    """Yields a kernel's symbol, the compilers compared, and the figures that are worse."""
    best = next((variant for variant in (RESTRICT, WHOLE) if variant in result.kernels), OURS)
    for variant, rival in ((OURS, LLC), (best, NVCC)):
        for ours, theirs in kernel_pairs(result, variant, rival):
            a, b = _figures(ours), _figures(theirs)
            worse = [kind for kind in ("stack", "local", "generic") if a[kind] > b[kind]]
            if a["nc"] < b["nc"] and nc_share(ours.counts) < nc_share(theirs.counts):
                worse += [] if waits(ours) else ["nc"]
            if rival == LLC:
                worse += [kind for kind in ("registers", "bytes") if a[kind] > 1.1 * b[kind]]
            figures = [f"{kind} {a[kind]}/{b[kind]}" for kind in worse]
            if rival == LLC and "generic" in worse and chosen_for_lane_spread(result, ours.name):
                figures.append("for lane spread")
            if figures:
                yield ours.name, f"{variant}/{rival}", ", ".join(figures)
    for kernel in needless_copies(result):
        yield kernel.name, OURS, f"stack {kernel.stack} holds an argument"


def _figures(kernel: Kernel) -> dict[str, int]:
    counts = kernel.counts
    return {"stack": kernel.stack, "registers": kernel.registers} | {k: counts[k] for k in COUNTS}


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
                compiler: {name: _figures(kernel) for name, kernel in kernels.items()}
                for compiler, kernels in result.kernels.items()
            },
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
