"""The verdicts on occupancy, stack and executed counts."""

from collections.abc import Callable

from . import losses
from .measure import LLC, NVCC, OURS, Measured
from .totals import memory_ratio, work_of

Verdict = tuple[bool, str]


def no_worse_than_llc(variant: str, share: float) -> Callable[[list[Measured]], Verdict]:
    def verdict(results: list[Measured]) -> Verdict:
        found = [loss for result in results for loss in losses.to_llc(result, variant)]
        worse = sum(not loss.excused for loss in found)
        kernels = sum(len(result.kernels[variant]) for result in results)
        figures = f"{worse} of {kernels} are worse"
        figures += f", and {len(found) - worse} where llc is wrong" if len(found) > worse else ""
        figures += f"; {len(work_of(results, variant, LLC))} have executed counts"
        return kernels - worse >= share * kernels, figures

    return verdict


def stack_of_nvcc(results: list[Measured]) -> Verdict:
    ours, nvcc = (
        sum(kernel.stack for result in results for kernel in result.kernels[compiler].values())
        for compiler in (OURS, NVCC)
    )
    return ours <= nvcc, f"{ours} against {nvcc}"


def local_accesses_of_nvcc(results: list[Measured]) -> Verdict:
    pairs = work_of(results, OURS, NVCC)
    ours, nvcc = (sum(pair[side].reaching("local") for pair in pairs) for side in (0, 1))
    figures = f"{losses.number(ours)} against {losses.number(nvcc)}, in {len(pairs)} kernels"
    return bool(pairs) and ours <= nvcc, figures


def memory_of_nvcc(results: list[Measured]) -> Verdict:
    if not (pairs := work_of(results, OURS, NVCC)):
        return False, "no kernel ran"
    ratio = memory_ratio(pairs)
    return ratio <= 1, f"{ratio:.3f} times, geometric mean of {len(pairs)} kernels"


def half_the_memory_of_llc(results: list[Measured]) -> Verdict:
    if not (pairs := work_of(results, OURS, LLC, where=losses.is_wasteful_with_llc)):
        return True, "there is no such kernel"
    ratio = memory_ratio(pairs)
    return ratio <= 0.5, f"{ratio:.3f} times, geometric mean of {len(pairs)} kernels"


def generic_left(results: list[Measured]) -> Verdict:
    left = [loss for result in results for loss in losses.generic_left(result)]
    others = sum(not loss.excused for loss in left)
    return (
        others == 0,
        f"{len(left) - others} kernels have some for lane spread, and {others} others",
    )
