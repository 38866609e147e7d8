"""Compiles one module with every compiler, and assembles what each gives."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import asdict, astuple, dataclass, field
from functools import partial
from pathlib import Path

from . import copies, corpus, executed, sass, toolchain
from .byte_loops import kernels_with_byte_loops
from .cache import remember, write_atomically
from .corpus import Module, Output
from .executed import KernelRun, Work
from .process import BenchError, Command, Usage, log

LLC, NVCC, FRONT_END = "llc", "nvcc", "front-end"
OURS, WHOLE, RESTRICT = "ptxsat", "ptxsat-whole", "ptxsat-restrict"
BEST, STOCK, NO_SPREAD = "ptxsat-best-of-4", "ptxsat-stock", "ptxsat-no-spread"
# Steps that can fail, and have no row.
EXECUTED, THREADS, UNSPLIT = "executed", "ptxsat-threads", "ptxsat-no-split"

FLAGS = {
    OURS: [],
    BEST: ["--best-of", "4"],
    WHOLE: ["--whole-program"],
    RESTRICT: ["--whole-program", "--assume", "scoped-restrict"],
    STOCK: ["--stock"],
    NO_SPREAD: ["--set", "ld_param_per_lane=0"],
}
# The flag that a step needs, and its subcommand.
NEEDS = {BEST: ("--best-of",), UNSPLIT: ("--no-split",), EXECUTED: ("--run", "compare")}


@dataclass(frozen=True)
class Options:
    ptxsat: Path
    arch: str
    other_archs: list[str]
    quick: bool
    repeat: int
    # Whether to run `BEST` although the run is quick.
    best_of: bool = False

    def takes(self, step: str) -> bool:
        """Whether a step is wanted, and this ptxsat can do it."""
        if step in (WHOLE, RESTRICT, STOCK, THREADS, UNSPLIT) and self.quick:
            return False
        if step == BEST and self.quick and not self.best_of:
            return False
        return step not in NEEDS or toolchain.has_flag(self.ptxsat, *NEEDS[step])


@dataclass
class Measured:
    """One module's figures, by compiler. A compiler that failed is in `failures`."""

    module: Module
    kernels: dict[str, dict[str, sass.Kernel]] = field(default_factory=dict)
    usage: dict[str, Usage] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    # The architectures for which ptxas accepted ptxsat's output.
    accepted: list[str] = field(default_factory=list)
    # The kernels for which ptxsat's PTX copies an argument.
    copying: set[str] = field(default_factory=set)
    # The kernels for which llc's has a loop over bytes.
    byte_loops: set[str] = field(default_factory=set)
    executed: dict[str, KernelRun] = field(default_factory=dict)
    depends_on_threads: bool = False
    # The kernels whose SASS is not that of printing the module whole.
    changed_by_split: list[str] = field(default_factory=list)

    def work(self, kernel: str, *compilers: str) -> list[Work]:
        """What the kernel executes with each of them. Empty unless it ran with all."""
        work = self.executed.get(kernel, KernelRun()).work
        return [work[c] for c in compilers] if work.keys() >= set(compilers) else []

    def wrong(self, kernel: str, compiler: str) -> str | None:
        return self.executed.get(kernel, KernelRun()).wrong.get(compiler)


def ptxsat_command(ptxsat: Path, ir: Path, arch: str) -> list[str | Path]:
    return [ptxsat, ir, *_target_flags(arch)]


def _target_flags(arch: str) -> list[str]:
    return ["-O3", "--arch", arch, "--ptx", corpus.PTX_VERSION]


def measure(module: Module, options: Options) -> Measured:
    log(str(module))
    result = Measured(module)
    arch = options.arch
    ptx: dict[str, str] = {}

    def attempt(step: str, action: Callable[[], None]) -> None:
        try:
            if options.takes(step):
                action()
        except BenchError as error:
            log(f"  {step} failed: {error}")
            result.failures[step] = str(error)

    def record(compiler: str, compile_module: Callable[[], Output]) -> None:
        kept = module.artifact(arch, f"{compiler}.ptx")
        kept.unlink(missing_ok=True)
        output = compile_module()
        write_atomically(kept, output.text)
        result.usage[compiler] = output.usage
        if compiler != STOCK:
            result.kernels[compiler] = sass.assemble(output.text, arch)
        if compiler in FLAGS and compiler != STOCK and LLC in result.kernels:
            _expect_same_kernels(result, compiler)
        if compiler in (LLC, NVCC, OURS, BEST):
            ptx[compiler] = output.text
        if compiler == LLC:
            result.byte_loops = kernels_with_byte_loops(output.text)
        if compiler == OURS:
            result.accepted.append(arch)
            result.copying = copies.kernels_that_copy(output.text)

    def ours(flags: list[str], repeat: int = 1) -> Output:
        return with_ptxsat(options.ptxsat, ir.text, arch, flags, repeat)

    def record_ptxsat(variant: str, repeat: int = 1) -> None:
        attempt(variant, partial(record, variant, partial(ours, FLAGS[variant], repeat)))

    def execute() -> None:
        compare: Command = [options.ptxsat, "compare", *_target_flags(arch)]
        result.executed = executed.count(compare, ir.text, ptx, module.launches)
        for kernel in result.executed:
            for variant in (OURS, BEST):
                if wrong := result.wrong(kernel, variant):
                    result.failures[f"{variant} running {kernel}"] = wrong

    def vary_threads() -> None:
        result.depends_on_threads = ours(["-j1"]).text != ours(["-j8"]).text

    def print_whole() -> None:
        whole = sass.assemble(ours(["--no-split"]).text, arch)
        split = result.kernels[OURS].values()
        result.changed_by_split = [k.name for k in split if k != whole.get(k.name)]

    def accept(other: str) -> None:
        output = with_ptxsat(options.ptxsat, _ir(module, other).text, other, [], 1)
        write_atomically(module.artifact(other, f"{OURS}.ptx"), output.text)
        sass.assemble(output.text, other)
        result.accepted.append(other)

    try:
        ir = _ir(module, arch)
    except BenchError as error:
        log(f"  {FRONT_END} failed: {error}")
        result.failures[FRONT_END] = str(error)
        return result
    result.usage[FRONT_END] = ir.usage
    attempt(LLC, partial(record, LLC, partial(with_llc, ir.text, arch, options.repeat)))
    if module.is_cuda:
        attempt(NVCC, partial(record, NVCC, partial(corpus.nvcc, module, arch)))
    record_ptxsat(OURS, options.repeat)
    record_ptxsat(STOCK, options.repeat)
    record_ptxsat(WHOLE)
    record_ptxsat(RESTRICT)
    attempt(BEST, partial(record, BEST, partial(_with_best_of, options.ptxsat, ir.text, arch)))
    if OURS in ptx:
        if any(kernel.counts["generic"] for kernel in result.kernels[OURS].values()):
            record_ptxsat(NO_SPREAD)
        attempt(EXECUTED, execute)
        attempt(THREADS, vary_threads)
        attempt(UNSPLIT, print_whole)
    for other in options.other_archs:
        attempt(f"{OURS} for {other}", partial(accept, other))
    return result


def common_name(symbol: str) -> str:
    """clang marks a static kernel with an L before its name's length, and nvcc does not."""
    return re.sub(r"L(?=\d)", "", symbol)


def kernel_pairs(result: Measured, left: str, right: str) -> list[tuple[sass.Kernel, sass.Kernel]]:
    """The kernels that two compilers both have under one name."""
    ours, theirs = (
        {common_name(name): k for name, k in result.kernels.get(compiler, {}).items()}
        for compiler in (left, right)
    )
    return [(ours[name], theirs[name]) for name in sorted(ours.keys() & theirs.keys())]


def _expect_same_kernels(result: Measured, compiler: str) -> None:
    if odd := result.kernels[compiler].keys() ^ result.kernels[LLC].keys():
        del result.kernels[compiler]
        raise BenchError(f"these kernels come from only one of {compiler} and llc: {sorted(odd)}")


def _ir(module: Module, arch: str) -> Output:
    ir = corpus.to_ir(module, arch)
    write_atomically(module.artifact(arch, "ll"), ir.text)
    return ir


def with_llc(ir: str, arch: str, repeat: int = 1) -> Output:
    llc = toolchain.llvm_tool("llc")
    flags = ["-O3", f"-mcpu={arch}", f"-mattr=+{corpus.PTX_FEATURE}"]
    return _timed(ir, lambda source: [llc, *flags, source], repeat)


def with_ptxsat(ptxsat: Path, ir: str, arch: str, flags: list[str], repeat: int) -> Output:
    return _timed(ir, lambda source: [*ptxsat_command(ptxsat, source, arch), *flags], repeat)


def _with_best_of(ptxsat: Path, ir: str, arch: str) -> Output:
    """It judges by the ptxas that the figures come from. That is slow, so the result is kept."""
    ptxas = f"PTXAS={toolchain.nvidia_tool('ptxas')}"

    def command(source: Path) -> Command:
        return ["env", ptxas, *ptxsat_command(ptxsat, source, arch), *FLAGS[BEST]]

    inputs: list[str | Path] = [ptxsat, ir, ptxas, *_target_flags(arch)]
    kept = remember(BEST, inputs, lambda: asdict(_timed(ir, command, 1)))
    return Output(kept["text"], Usage(**kept["usage"]))


def _timed(ir: str, command: Callable[[Path], Command], repeat: int) -> Output:
    """With the least of each figure over `repeat` runs."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "module.ll")
        source.write_text(ir)
        runs = [
            corpus.compile_now(lambda out: [*command(source), "-o", out]) for _ in range(repeat)
        ]
    figures = zip(*(astuple(output.usage) for output in runs), strict=True)
    return Output(runs[0].text, Usage(*map(min, figures)))
