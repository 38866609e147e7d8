"""Sums and means over modules."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import geometric_mean

from .executed import Work
from .measure import Measured, kernel_pairs
from .sass import Kernel, counts_of


def by_library(results: list[Measured]) -> dict[str, list[Measured]]:
    libraries: dict[str, list[Measured]] = {}
    for result in results:
        libraries.setdefault(result.module.library, []).append(result)
    return libraries


def built_by(results: list[Measured], *compilers: str) -> list[Measured]:
    return [result for result in results if all(c in result.kernels for c in compilers)]


def total(results: list[Measured], compiler: str) -> Counter[str]:
    return sum((counts_of(result.kernels[compiler].values()) for result in results), Counter())


def total_without_grid_waits(results: list[Measured], compiler: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for result in results:
        counts += counts_of(k for k in result.kernels[compiler].values() if not waits(k))
    return counts


def waits(kernel: Kernel) -> bool:
    return kernel.counts["grid_waits"] > 0


def nc_share(counts: Counter[str]) -> float:
    return counts["nc"] / max(counts["global_loads"], 1)


def mean_ratio(
    results: list[Measured], left: str, right: str, figure: Callable[[Kernel], int]
) -> float:
    """The geometric mean, over kernels, of one compiler's figure divided by another's."""
    pairs = [pair for result in results for pair in kernel_pairs(result, left, right)]
    return geometric_mean(figure(a) / figure(b) for a, b in pairs)


def work_of(
    results: list[Measured],
    *compilers: str,
    where: Callable[[Measured, str], bool] = lambda result, kernel: True,
) -> list[list[Work]]:
    """What each kernel executes with each of the compilers, if it ran with all."""
    kernels = ((r, kernel) for r in results for kernel in r.executed if where(r, kernel))
    return [work for result, kernel in kernels if (work := result.work(kernel, *compilers))]


def geometric_ratio(pairs: Iterable[tuple[float, float]]) -> float:
    """A kernel with a count of zero has no ratio, and is left out."""
    return geometric_mean([a / b for a, b in pairs if a and b] or [1])


def memory_ratio(pairs: list[list[Work]]) -> float:
    return geometric_ratio((a.memory, b.memory) for a, b in pairs)
