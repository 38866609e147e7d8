"""The project's performance targets, each judged from one run's figures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import speed_verdicts as speed
from . import work_verdicts as work
from .losses import chosen_for_lane_spread, needless_copies
from .measure import (
    BEST,
    EXECUTED,
    FRONT_END,
    LLC,
    NVCC,
    OURS,
    RESTRICT,
    THREADS,
    UNSPLIT,
    WHOLE,
    Measured,
    Options,
    kernel_pairs,
)
from .sass import Kernel
from .scaling import Growth
from .totals import by_library, mean_ratio, nc_share, total, total_without_grid_waits
from .work_verdicts import Verdict

ARCHS = ("sm_75", "sm_90", "sm_120")
MET, MISSED, NOT_RUN = "met", "MISSED", "not run"
# For a target that no figure can show to be missed.
TO_READ = "to read"


@dataclass(frozen=True)
class Target:
    name: str
    status: str
    figures: str


def corpus_targets(results: list[Measured], options: Options) -> Iterator[Target]:
    def judge(
        name: str,
        steps: tuple[str, ...],
        verdict: Callable[[list[Measured]], Verdict],
        scope: list[Measured] = results,
        otherwise: str = MISSED,
    ) -> Target:
        """A target is missed if a step that it needs failed on a module in its scope."""
        if NVCC in steps:
            scope = [result for result in scope if result.module.is_cuda]
        if not scope or not all(map(options.takes, steps)):
            return Target(name, NOT_RUN, "")
        usable = [r for r in scope if r.failures.keys().isdisjoint([FRONT_END, *steps])]
        met, figures = verdict(usable) if usable else (False, "no figures")
        if failed := len(scope) - len(usable):
            return Target(name, MISSED, f"{figures}; {failed} modules failed")
        return Target(name, MET if met else otherwise, figures)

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

    name = "With --best-of 4, no kernel is worse than with llc"
    yield judge(name, (OURS, BEST, LLC, EXECUTED), work.no_worse_than_llc(BEST, 1))
    name = "Without it, 99% of kernels are no worse"
    yield judge(name, (OURS, LLC, EXECUTED), work.no_worse_than_llc(OURS, 0.99))
    for library, scope in by_library(results).items():
        if scope[0].module.is_cuda:
            name = f"Stack bytes at most nvcc's: {library}"
            yield judge(name, (OURS, NVCC), work.stack_of_nvcc, scope)
            name = f"Executed local accesses at most nvcc's: {library}"
            yield judge(name, (OURS, NVCC, EXECUTED), work.local_accesses_of_nvcc, scope)
    name = "A generic access remains only where its space varies, or for lane spread"
    yield judge(name, (OURS,), work.generic_left, otherwise=TO_READ)
    name = "Executed memory accesses at most nvcc's"
    yield judge(name, (OURS, NVCC, EXECUTED), work.memory_of_nvcc)
    name = "At most half of llc's, where it has a byte loop or a stack that nvcc lacks"
    yield judge(name, (OURS, LLC, EXECUTED), work.half_the_memory_of_llc)

    name = f"Wall time at most 0.7 of llc's, on modules of {speed.MANY_KERNELS} kernels or more"
    yield judge(name, (OURS, LLC), speed.wall_time, list(filter(speed.has_many_kernels, results)))
    yield judge("CPU time at most 1.15 times llc's", (OURS, LLC), speed.cpu_time)
    yield judge("Peak memory at most 1.5 times llc's", (OURS, LLC), speed.peak_memory)
    yield judge("-j1 and -j8 print the same bytes", (OURS, THREADS), speed.same_on_any_threads)
    yield judge("Each kernel's SASS is that of --no-split", (OURS, UNSPLIT), speed.same_as_whole)


def growth_targets(growth: Growth) -> Iterator[Target]:
    name = f"10 times the size takes at most {growth.limit} times as long: {growth.name}"
    if growth.failure is not None:
        yield Target(name, MISSED, "failed to compile")
        return
    (few, short), (many, long) = ((n, sum(s.values())) for n, s in growth.stages.items())
    figures = f"{long / short:.1f} times: {short:.4f} s for {few}, {long:.4f} s for {many}"
    yield Target(name, MET if long <= growth.limit * short else MISSED, figures)
    if growth.usage:
        ours, llc = growth.usage[OURS], growth.usage[LLC]
        time, memory = ours.wall_seconds / llc.wall_seconds, ours.peak_kib / llc.peak_kib
        name = f"At most twice llc's time and three times its memory: {growth.name} of {many}"
        figures = f"{time:.2f} times in wall time, {ours.cpu_seconds / llc.cpu_seconds:.2f} in"
        figures += f" CPU time, {memory:.2f} in memory"
        yield Target(name, MET if time <= 2 and memory <= 3 else MISSED, figures)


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
