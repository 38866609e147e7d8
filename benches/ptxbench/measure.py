"""Compiles one module with every compiler, and assembles what each gives."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import copies, corpus, sass, toolchain
from .cache import write_atomically
from .corpus import Module, Output
from .process import BenchError, Usage, log

LLC, NVCC, FRONT_END = "llc", "nvcc", "front-end"
OURS, WHOLE, RESTRICT = "ptxsat", "ptxsat-whole", "ptxsat-restrict"
STOCK, NO_SPREAD = "ptxsat-stock", "ptxsat-no-spread"

FLAGS = {
    OURS: [],
    WHOLE: ["--whole-program"],
    RESTRICT: ["--whole-program", "--assume", "scoped-restrict"],
    STOCK: ["--stock"],
    NO_SPREAD: ["--set", "ld_param_per_lane=0"],
}


@dataclass(frozen=True)
class Options:
    ptxsat: Path
    arch: str
    other_archs: list[str]
    quick: bool
    repeat: int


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


def ptxsat_command(ptxsat: Path, ir: Path, arch: str) -> list[str | Path]:
    return [ptxsat, ir, "-O3", "--arch", arch, "--ptx", corpus.PTX_VERSION]


def measure(module: Module, options: Options) -> Measured:
    log(str(module))
    result = Measured(module)
    arch = options.arch

    def attempt(step: str, action: Callable[[], None]) -> None:
        try:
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
        if compiler == OURS:
            result.accepted.append(arch)
            result.copying = copies.kernels_that_copy(output.text)

    def record_ptxsat(variant: str, repeat: int = 1) -> None:
        compile_module = partial(with_ptxsat, options.ptxsat, ir, arch, FLAGS[variant], repeat)
        attempt(variant, partial(record, variant, compile_module))

    def accept(other: str) -> None:
        output = with_ptxsat(options.ptxsat, _ir(module, other), other, [], 1)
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
    attempt(LLC, partial(record, LLC, partial(with_llc, ir, arch)))
    if module.is_cuda:
        attempt(NVCC, partial(record, NVCC, partial(corpus.nvcc, module, arch)))
    record_ptxsat(OURS, options.repeat)
    if not options.quick:
        record_ptxsat(STOCK, options.repeat)
        record_ptxsat(WHOLE)
        record_ptxsat(RESTRICT)
    if any(a.counts["generic"] > b.counts["generic"] for a, b in kernel_pairs(result, OURS, LLC)):
        record_ptxsat(NO_SPREAD)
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


def with_llc(ir: Output, arch: str) -> Output:
    llc = toolchain.llvm_tool("llc")
    flags = ["-O3", f"-mcpu={arch}", f"-mattr=+{corpus.PTX_FEATURE}"]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "module.ll")
        source.write_text(ir.text)
        inputs: list[str | Path] = [toolchain.version_of(llc), source]
        return corpus.compile_once(LLC, inputs, lambda out: [llc, *flags, source, "-o", out])


def with_ptxsat(ptxsat: Path, ir: Output, arch: str, flags: list[str], repeat: int) -> Output:
    """The run that took the least CPU time, of `repeat`."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "module.ll")
        source.write_text(ir.text)
        command = [*ptxsat_command(ptxsat, source, arch), *flags]
        runs = [corpus.compile_now(lambda out: [*command, "-o", out]) for _ in range(repeat)]
    return min(runs, key=lambda output: output.usage.cpu_seconds)
