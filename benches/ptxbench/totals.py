"""Sums and means over modules."""

from collections import Counter
from collections.abc import Callable
from statistics import geometric_mean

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
