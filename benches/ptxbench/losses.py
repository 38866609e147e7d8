"""Where one kernel is worse than another compiler's. Each figure is written ours/theirs."""

from collections.abc import Iterator
from dataclasses import dataclass

from . import copies
from .executed import Work
from .measure import LLC, NO_SPREAD, NVCC, OURS, RESTRICT, WHOLE, Measured, kernel_pairs
from .sass import Kernel
from .totals import nc_share, waits

# How many more instructions than llc's a kernel may execute.
INSTRUCTION_SLACK = 1.03


@dataclass(frozen=True)
class Loss:
    kernel: str
    compared: str
    figures: str
    excused: bool = False


def to_llc(result: Measured, variant: str) -> Iterator[Loss]:
    """Lower occupancy, more spills, more stack, or more executed instructions."""
    for ours, llc in kernel_pairs(result, variant, LLC):
        figures = []
        if ours.occupancy < llc.occupancy:
            figures.append(f"warps {ours.occupancy}/{llc.occupancy}")
            figures.append(f"registers {ours.registers}/{llc.registers}")
        if ours.spills > llc.spills:
            figures.append(f"spills {ours.spills}/{llc.spills}")
        if ours.stack > llc.stack:
            figures.append(f"stack {ours.stack}/{llc.stack}")
        # The same machine code executes the same, whatever the PTX spells out.
        if ours.code != llc.code and (both := result.work(ours.name, variant, LLC)):
            a, b = (work.instructions for work in both)
            if a > INSTRUCTION_SLACK * b:
                figures.append(f"instructions {number(a)}/{number(b)}")
                figures.append(f"SASS bytes {ours.counts['bytes']}/{llc.counts['bytes']}")
        if figures:
            wrong = result.wrong(ours.name, LLC)
            figures += [f"excused: llc has {wrong}"] if wrong else []
            yield Loss(ours.name, f"{variant}/{LLC}", ", ".join(figures), wrong is not None)


def to_nvcc(result: Measured) -> Iterator[Loss]:
    """More stack, or more executed accesses."""
    for ours, nvcc in kernel_pairs(result, OURS, NVCC):
        figures = [f"stack {ours.stack}/{nvcc.stack}"] if ours.stack > nvcc.stack else []
        if both := result.work(ours.name, OURS, NVCC):
            memory, local = [w.memory for w in both], [w.reaching("local") for w in both]
            for name, (a, b) in (("memory", memory), ("local", local)):
                figures += [f"{name} {number(a)}/{number(b)}"] if a > b else []
        if figures:
            yield Loss(ours.name, f"{OURS}/{NVCC}", ", ".join(figures))


def is_wasteful_with_llc(result: Measured, kernel: str) -> bool:
    """Whether llc has a byte loop, or a stack that nvcc lacks."""
    stacks = (
        llc.name for llc, nvcc in kernel_pairs(result, LLC, NVCC) if llc.stack > 0 == nvcc.stack
    )
    return kernel in result.byte_loops or kernel in stacks


def over_half_of_llc(result: Measured) -> Iterator[Loss]:
    """The wasteful kernels that keep over half of llc's executed accesses."""
    for name in result.executed:
        both = result.work(name, OURS, LLC)
        if both and both[0].memory > both[1].memory / 2 and is_wasteful_with_llc(result, name):
            figures = "memory " + "/".join(number(work.memory) for work in both)
            figures += "".join(f", nvcc {number(w.memory)}" for w in result.work(name, NVCC))
            yield Loss(name, f"{OURS}/{LLC}", figures)


def generic_left(result: Measured) -> Iterator[Loss]:
    """The generic accesses in SASS. Those that lane spread chose are excused."""
    for name, kernel in result.kernels.get(OURS, {}).items():
        if count := kernel.counts["generic"]:
            left = result.kernels.get(NO_SPREAD, {}).get(name, kernel).counts["generic"]
            figures = [f"generic {count}"]
            figures += [f"{count - left} for lane spread"] if left < count else []
            figures += map(_landings, result.work(name, OURS))
            yield Loss(name, OURS, ", ".join(figures), excused=left == 0)


def _landings(work: Work) -> str:
    landed = [f"{number(count)} in {space}" for space, count in work.generic.items() if count]
    return f"executed {' and '.join(landed) or 'none'}"


def static(result: Measured) -> Iterator[Loss]:
    """The other static counts that are worse."""
    best = next((variant for variant in (RESTRICT, WHOLE) if variant in result.kernels), OURS)
    for variant, rival in ((OURS, LLC), (best, NVCC)):
        for ours, theirs in kernel_pairs(result, variant, rival):
            a, b = ours.figures, theirs.figures
            worse = [kind for kind in ("local", "generic") if a[kind] > b[kind]]
            if a["nc"] < b["nc"] and nc_share(ours.counts) < nc_share(theirs.counts):
                worse += [] if waits(ours) else ["nc"]
            if rival == LLC:
                worse += [kind for kind in ("registers", "bytes") if a[kind] > 1.1 * b[kind]]
            figures = [f"{kind} {a[kind]}/{b[kind]}" for kind in worse]
            if rival == LLC and "generic" in worse and chosen_for_lane_spread(result, ours.name):
                figures.append("for lane spread")
            if figures:
                yield Loss(ours.name, f"{variant}/{rival}", ", ".join(figures))
    for kernel in needless_copies(result):
        yield Loss(kernel.name, OURS, f"stack {kernel.stack} holds an argument")


def uncounted(result: Measured) -> Iterator[Loss]:
    """The kernels for which some compiler has no executed counts, with the reason."""
    for name, run in result.executed.items():
        for reason in dict.fromkeys(run.not_run.values()):
            compilers = [compiler for compiler, why in run.not_run.items() if why == reason]
            yield Loss(name, ", ".join(compilers) if run.work else "all", reason)


def needless_copies(result: Measured) -> list[Kernel]:
    kernels = (result.kernels[OURS][name] for name in sorted(result.copying))
    return [kernel for kernel in kernels if kernel.stack and not copies.may_copy(kernel.name)]


def chosen_for_lane_spread(result: Measured, kernel: str) -> bool:
    """Whether generic accesses beyond llc's go once lane spread costs nothing."""
    if NO_SPREAD not in result.kernels:
        return False
    without, llc = (result.kernels[c][kernel].counts["generic"] for c in (NO_SPREAD, LLC))
    return without <= llc


def number(mean: float) -> str:
    return f"{mean:.2f}".rstrip("0").rstrip(".") if mean < 100 else f"{mean:.0f}"
