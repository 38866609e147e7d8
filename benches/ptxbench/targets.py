"""The project's performance targets, each judged from one run's figures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import copies
from .measure import (
    LLC,
    NO_SPREAD,
    NVCC,
    OURS,
    RESTRICT,
    STOCK,
    WHOLE,
    Measured,
    Options,
    kernel_pairs,
)
from .sass import Kernel
from .scaling import Growth
from .totals import by_library, mean_ratio, nc_share, total, total_without_grid_waits

ARCHS = ("sm_75", "sm_90", "sm_120")
MET, MISSED, NOT_RUN = "met", "MISSED", "not run"

Verdict = tuple[bool, str]


@dataclass(frozen=True)
class Target:
    name: str
    status: str
    figures: str


def corpus_targets(results: list[Measured], options: Options) -> Iterator[Target]:
    def judge(
        name: str,
        compilers: tuple[str, ...],
        verdict: Callable[[list[Measured]], Verdict],
        scope: list[Measured] = results,
    ) -> Target:
        """A target is missed if a compiler that it needs failed on a module in its scope."""
        if NVCC in compilers:
            scope = [result for result in scope if result.module.is_cuda]
        if not scope or (options.quick and {WHOLE, RESTRICT, STOCK}.intersection(compilers)):
            return Target(name, NOT_RUN, "")
        usable = [r for r in scope if all(c in r.usage and c not in r.failures for c in compilers)]
        met, figures = verdict(usable) if usable else (False, "no figures")
        if failed := len(scope) - len(usable):
            met, figures = False, f"{figures}; {failed} modules failed to compile"
        return Target(name, MET if met else MISSED, figures)

    for arch in ARCHS:
        name = f"ptxas accepts every module for {arch}"
        if arch in (options.arch, *options.other_archs):
            accepted = sum(arch in result.accepted for result in results)
            status = MET if accepted == len(results) else MISSED
            yield Target(name, status, f"{accepted} of {len(results)}")
        else:
            yield Target(name, NOT_RUN, "needs --all-archs")
    yield judge("No kernel has more stack than with llc", (OURS, LLC), _stack(OURS))
    yield judge("The same with --whole-program", (WHOLE, LLC), _stack(WHOLE))
    yield judge("No kernel copies an argument that it only reads", (OURS,), _copies)
    yield judge("No kernel has more generic accesses than with llc", (OURS, LLC), _generic)
    for library, scope in by_library(results).items():
        if scope[0].module.is_cuda:
            name = f"Generic accesses at most nvcc's: {library}"
            yield judge(name, (WHOLE, NVCC), _generic_total(NVCC, 1), scope)
    yield judge("Generic accesses at most 30% of llc's", (WHOLE, LLC), _generic_total(LLC, 0.3))
    yield judge(
        ".nc share at least nvcc's, with scoped-restrict, grid waits aside",
        (RESTRICT, NVCC),
        _nc_of_nvcc,
    )
    yield judge(".nc share at least llc's, grid waits aside", (WHOLE, LLC), _nc_of_llc)
    for variant in (OURS, WHOLE):
        registers = _mean(variant, lambda kernel: kernel.registers)
        size = _mean(variant, lambda kernel: kernel.counts["bytes"])
        yield judge(f"Registers at most 1% above llc's: {variant}", (variant, LLC), registers)
        yield judge(f"SASS size at most 1% above llc's: {variant}", (variant, LLC), size)
    yield judge("Time at most 1.15 times --stock", (OURS, STOCK), _time)
    yield judge("Peak memory at most 1.5 times --stock", (OURS, STOCK), _memory)


def growth_target(growth: Growth) -> Target:
    name = f"10 times the size takes at most {growth.limit} times as long: {growth.name}"
    if growth.failure is not None:
        return Target(name, MISSED, "failed to compile")
    (few, short), (many, long) = ((n, sum(s.values())) for n, s in growth.stages.items())
    figures = f"{long / short:.1f} times: {short:.4f} s for {few}, {long:.4f} s for {many}"
    return Target(name, MET if long <= growth.limit * short else MISSED, figures)


def needless_copies(result: Measured) -> list[Kernel]:
    kernels = (result.kernels[OURS][name] for name in sorted(result.copying))
    return [kernel for kernel in kernels if kernel.stack and not copies.may_copy(kernel.name)]


def chosen_for_lane_spread(result: Measured, kernel: str) -> bool:
    """Whether generic accesses beyond llc's go once lane spread costs nothing."""
    if NO_SPREAD not in result.kernels:
        return False
    without, llc = (result.kernels[c][kernel].counts["generic"] for c in (NO_SPREAD, LLC))
    return without <= llc


def _stack(variant: str) -> Callable[[list[Measured]], Verdict]:
    def verdict(results: list[Measured]) -> Verdict:
        pairs = [pair for result in results for pair in kernel_pairs(result, variant, LLC)]
        more = sum(a.stack > b.stack for a, b in pairs)
        less = sum(a.stack < b.stack for a, b in pairs)
        return more == 0, f"{more} of {len(pairs)} have more, {less} have less"

    return verdict


def _copies(results: list[Measured]) -> Verdict:
    count = sum(len(needless_copies(result)) for result in results)
    return count == 0, f"{count} store words of an argument to their stack"


def _generic(results: list[Measured]) -> Verdict:
    excused = [
        chosen_for_lane_spread(result, ours.name)
        for result in results
        for ours, llc in kernel_pairs(result, OURS, LLC)
        if ours.counts["generic"] > llc.counts["generic"]
    ]
    return all(excused), f"{len(excused)} have more, {sum(excused)} of them for lane spread"


def _generic_total(rival: str, share: float) -> Callable[[list[Measured]], Verdict]:
    def verdict(results: list[Measured]) -> Verdict:
        ours, theirs = total(results, WHOLE)["generic"], total(results, rival)["generic"]
        ratio = f" ({ours / theirs:.0%})" if theirs else ""
        return ours <= share * theirs, f"{ours} against {theirs}{ratio}"

    return verdict


def _nc_of_nvcc(results: list[Measured]) -> Verdict:
    ours, theirs = (nc_share(total(results, c)) for c in (RESTRICT, NVCC))
    ours_aside, theirs_aside = (
        nc_share(total_without_grid_waits(results, c)) for c in (RESTRICT, NVCC)
    )
    figures = f"{ours_aside:.1%} against {theirs_aside:.1%}"
    figures += f"; with the kernels that wait, {ours:.1%} against {theirs:.1%}"
    return ours_aside >= theirs_aside, figures


def _nc_of_llc(results: list[Measured]) -> Verdict:
    ours, theirs = (total_without_grid_waits(results, c) for c in (WHOLE, LLC))
    figures = " against ".join(
        f"{nc_share(counts):.1%} ({counts['nc']} of {counts['global_loads']})"
        for counts in (ours, theirs)
    )
    return nc_share(ours) >= nc_share(theirs), figures


def _mean(variant: str, figure: Callable[[Kernel], int]) -> Callable[[list[Measured]], Verdict]:
    def verdict(results: list[Measured]) -> Verdict:
        ratio = mean_ratio(results, variant, LLC, figure)
        return ratio <= 1.01, f"{ratio:.3f} times, geometric mean"

    return verdict


def _time(results: list[Measured]) -> Verdict:
    cpu = [sum(result.usage[c].cpu_seconds for result in results) for c in (OURS, STOCK)]
    wall = [sum(result.usage[c].wall_seconds for result in results) for c in (OURS, STOCK)]
    figures = f"{cpu[0] / cpu[1]:.2f} times in CPU time, {wall[0] / wall[1]:.2f} in wall time"
    return cpu[0] <= 1.15 * cpu[1], figures


def _memory(results: list[Measured]) -> Verdict:
    ratio, module = max(
        (result.usage[OURS].peak_kib / result.usage[STOCK].peak_kib, str(result.module))
        for result in results
    )
    return ratio <= 1.5, f"{ratio:.2f} times at worst ({module})"
