"""The verdicts on compile time and memory, and on printing a module in parts."""

from .measure import LLC, OURS, Measured
from .work_verdicts import Verdict

MANY_KERNELS = 20


def has_many_kernels(result: Measured) -> bool:
    return len(result.kernels.get(LLC, {})) >= MANY_KERNELS


def wall_time(results: list[Measured]) -> Verdict:
    ours, llc = (sum(result.usage[c].wall_seconds for result in results) for c in (OURS, LLC))
    figures = f"{ours / llc:.2f} times: {ours:.2f} s against {llc:.2f}, in {len(results)} modules"
    return ours <= 0.7 * llc, figures


def cpu_time(results: list[Measured]) -> Verdict:
    ours, llc = (sum(result.usage[c].cpu_seconds for result in results) for c in (OURS, LLC))
    return ours <= 1.15 * llc, f"{ours / llc:.2f} times: {ours:.2f} s against {llc:.2f}"


def peak_memory(results: list[Measured]) -> Verdict:
    ratio, module = max(
        (result.usage[OURS].peak_kib / result.usage[LLC].peak_kib, str(result.module))
        for result in results
    )
    return ratio <= 1.5, f"{ratio:.2f} times at worst ({module})"


def same_on_any_threads(results: list[Measured]) -> Verdict:
    odd = [str(result.module) for result in results if result.depends_on_threads]
    return not odd, f"{len(results) - len(odd)} of {len(results)} modules" + _but(odd)


def same_as_whole(results: list[Measured]) -> Verdict:
    odd = [result for result in results if result.changed_by_split]
    kernels = sum(len(result.kernels[OURS]) for result in results)
    same = kernels - sum(len(result.changed_by_split) for result in odd)
    return not odd, f"{same} of {kernels} kernels" + _but([str(result.module) for result in odd])


def _but(modules: list[str]) -> str:
    return f"; not in {', '.join(modules)}" if modules else ""
