"""How the time of ptxsat's own stages grows with the size of its input."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .cache import CACHE, write_atomically
from .measure import Options, ptxsat_command
from .process import BenchError, log, run

LLVM_STAGES = ("read", "print")

PRELUDE = """target triple = "nvptx64-nvidia-cuda"
%Table = type { [64 x i32] }
%View = type { ptr, i32 }
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
"""


def selects(count: int, chained: bool) -> str:
    """One kernel that selects among two by-value arguments and a pointer, and loads each choice.

    In a chain, each select takes the one before it. Otherwise they share only the arguments.
    """
    arguments = ("%a", "%b", "%p")
    lines = [
        "define ptx_kernel void @selects(ptr byval(%Table) align 4 %a,",
        "    ptr byval(%Table) align 4 %b, ptr %p, i32 %mode, ptr %out) {",
        "  %sum0 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
    ]
    for i in range(count):
        other = f"%choice{i - 1}" if chained and i else arguments[(i + 1) % 3]
        lines += [
            f"  %when{i} = icmp eq i32 %mode, {i}",
            f"  %choice{i} = select i1 %when{i}, ptr {arguments[i % 3]}, ptr {other}",
            f"  %field{i} = getelementptr inbounds i32, ptr %choice{i}, i64 {i % 64}",
            f"  %value{i} = load i32, ptr %field{i}, align 4",
            f"  %sum{i + 1} = add i32 %sum{i}, %value{i}",
        ]
        # LLVM's instruction selection is more than linear in the size of a block.
        if i % 50 == 49:
            lines += [
                f"  %done{i} = icmp eq i32 %sum{i + 1}, 0",
                f"  br i1 %done{i}, label %exit, label %next{i}",
                f"next{i}:",
            ]
    lines += [f"  store i32 %sum{count}, ptr %out, align 4", "  br label %exit"]
    return PRELUDE + "\n".join([*lines, "exit:", "  ret void", "}", ""])


def functions(count: int) -> str:
    """Kernels that hand a by-value view to their own helper. All helpers call one leaf."""
    leaf = """
define internal i32 @leaf(ptr %data, i32 %i) noinline {
  %element = getelementptr inbounds i32, ptr %data, i32 %i
  %value = load i32, ptr %element, align 4
  ret i32 %value
}
"""
    pair = """
define internal i32 @helperN(ptr %view, i32 %i) noinline {
  %data = load ptr, ptr %view, align 8
  %shifted = add i32 %i, N
  %value = call i32 @leaf(ptr %data, i32 %shifted)
  ret i32 %value
}
define ptx_kernel void @kernelN(ptr byval(%View) align 8 %view, ptr noalias %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %value = call i32 @helperN(ptr %view, i32 %thread)
  store i32 %value, ptr %out, align 4
  ret void
}
"""
    return PRELUDE + leaf + "".join(pair.replace("N", str(i)) for i in range(count // 2))


@dataclass(frozen=True)
class Series:
    name: str
    generate: Callable[[int], str]
    small: int
    # The most that ten times the size may multiply the time by.
    limit: int


SERIES = (
    Series("chained-selects", lambda count: selects(count, chained=True), 500, 15),
    Series("independent-selects", lambda count: selects(count, chained=False), 500, 15),
    Series("functions", functions, 200, 12),
)


@dataclass
class Growth:
    name: str
    limit: int
    # Seconds in each of our stages, by the size of the input.
    stages: dict[int, dict[str, float]] = field(default_factory=dict)
    failure: str | None = None


def measure_growth(series: Series, options: Options) -> Growth:
    log(f"scaling/{series.name}")
    growth = Growth(series.name, series.limit)
    try:
        for size in (series.small, 10 * series.small):
            source = CACHE / "scaling" / f"{series.name}-{size}.ll"
            write_atomically(source, series.generate(size))
            runs = [_our_stages(source, options) for _ in range(options.repeat)]
            growth.stages[size] = min(runs, key=lambda stages: sum(stages.values()))
    except BenchError as error:
        log(f"  failed: {error}")
        growth.failure = str(error)
    return growth


def _our_stages(source: Path, options: Options) -> dict[str, float]:
    timings = run([*ptxsat_command(options.ptxsat, source, options.arch), "--timings"]).stderr
    stages: dict[str, float] = defaultdict(float)
    for stage, seconds in re.findall(r"^timing: (\S+) (\S+)$", timings, re.MULTILINE):
        if stage not in LLVM_STAGES:
            stages[stage] += float(seconds)
    if not any(stages.values()):
        raise BenchError("`ptxsat --timings` gave no time for any stage but read and print")
    return dict(stages)
