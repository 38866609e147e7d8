"""How the time of ptxsat's own stages grows with the size of its input."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import scaling_shapes as shapes
from .cache import CACHE, write_atomically
from .measure import LLC, OURS, Options, ptxsat_command, with_llc, with_ptxsat
from .process import BenchError, Usage, log, run

NAME = "scaling"
LLVM_STAGES = ("read", "print")
# The most that ten times the size may multiply the time by.
LIMIT = 13


@dataclass(frozen=True)
class Series:
    name: str
    generate: Callable[[int], str]
    small: int
    # Whether the large size is also held to llc's time and memory.
    against_llc: bool = False


SERIES = (
    Series("kernels", shapes.kernels, 100),
    Series("functions", shapes.functions, 200),
    Series("library", lambda size: shapes.library(size, size), 200, against_llc=True),
    Series("library-of-100-kernels", partial(shapes.library, kernels=100), 200),
    Series("variables", shapes.variables, 100),
    Series("call-chain", shapes.call_chain, 100),
    Series("call-sites", shapes.call_sites, 100),
    Series("one-block", partial(shapes.accesses, in_blocks=False), 100),
    Series("many-blocks", partial(shapes.accesses, in_blocks=True), 100),
    Series("select-chain", partial(shapes.selects, chained=True, load_each=False), 200),
    Series("chained-selects", partial(shapes.selects, chained=True), 500),
    Series("independent-selects", partial(shapes.selects, chained=False), 500),
    Series("web", shapes.web, 500),
    Series("phi-chain", partial(shapes.phis, load_each=False), 100),
    Series("phi-loads", partial(shapes.phis, load_each=True), 100, against_llc=True),
    Series("argument-ring", partial(shapes.arguments, meshed=False), 100),
    Series("argument-mesh", partial(shapes.arguments, meshed=True), 100),
    Series("fields", shapes.fields, 200),
    Series("written-fields", partial(shapes.fields, written=True), 100),
    Series("indexed-writes", partial(shapes.fields, written=True, at_run_time=True), 100),
    Series("aggregate", partial(shapes.copied_struct, first_class=True), 200),
    Series("field-copies", partial(shapes.copied_struct, first_class=False), 200),
    Series("copy-chain", shapes.copy_chain, 100),
    Series("loops", partial(shapes.loops, nested=False), 100),
    Series("loop-nest", partial(shapes.loops, nested=True), 20),
    Series("switch", partial(shapes.switch, written=False), 200),
    Series("switch-writes", partial(shapes.switch, written=True), 200),
)


@dataclass
class Growth:
    name: str
    limit: int = LIMIT
    # Seconds in each of our stages, by the size of the input.
    stages: dict[int, dict[str, float]] = field(default_factory=dict)
    # Of whole runs at the large size, by compiler.
    usage: dict[str, Usage] = field(default_factory=dict)
    failure: str | None = None


def is_selector(selector: str) -> bool:
    return selector.split("/")[0] == NAME


def select(selectors: list[str]) -> list[Series]:
    """The series named as `scaling/NAME`, or all of them for `scaling`."""
    known = {f"{NAME}/{series.name}": series for series in SERIES}
    if unknown := set(selectors) - {NAME, *known}:
        raise BenchError(f"there is no {min(unknown)}; there are {', '.join(known)}")
    return [series for name, series in known.items() if {NAME, name}.intersection(selectors)]


def measure_growth(series: Series, options: Options) -> Growth:
    log(f"{NAME}/{series.name}")
    growth = Growth(series.name)
    try:
        for size in (series.small, 10 * series.small):
            source, ir = CACHE / NAME / f"{series.name}-{size}.ll", series.generate(size)
            write_atomically(source, ir)
            runs = [_our_stages(source, options) for _ in range(options.repeat)]
            growth.stages[size] = min(runs, key=lambda stages: sum(stages.values()))
        if series.against_llc:
            llc = with_llc(ir, options.arch, options.repeat)
            ours = with_ptxsat(options.ptxsat, ir, options.arch, [], options.repeat)
            growth.usage = {LLC: llc.usage, OURS: ours.usage}
    except BenchError as error:
        log(f"  failed: {error}")
        growth.failure = str(error)
    return growth


def _our_stages(source: Path, options: Options) -> dict[str, float]:
    # More threads would speed up only the large size. LLVM takes minutes to print some shapes.
    flags = ["-j1", "--emit=llvm-ir", "--timings"]
    command = [*ptxsat_command(options.ptxsat, source, options.arch), *flags]
    stages: dict[str, float] = defaultdict(float)
    for stage, seconds in re.findall(r"^timing: (\S+) (\S+)$", run(command).stderr, re.MULTILINE):
        if stage not in LLVM_STAGES:
            stages[stage] += float(seconds)
    if not any(stages.values()):
        raise BenchError("`ptxsat --timings` gave no time for any stage but read and print")
    return dict(stages)
