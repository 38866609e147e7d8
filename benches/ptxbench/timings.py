"""The measurements of a packed kit, as tables of equal results and time ratios."""

import json
import math
import statistics
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .kit import CONTROL, NVCC_GROUP, Json
from .measure import LLC, NVCC, OURS
from .process import BenchError
from .report import Row, Table

# As in `ptxsat cost fit`.
LEAST_NOISE = 0.01
STANDARD_ERRORS = 3
MEDIAN_ERROR_PER_DEVIATION = 1.483 * 1.253


class Result(Enum):
    EQUAL = "Equal"
    DIFFERENT = "Different"
    # It races with itself, or changes no byte that is compared.
    NOT_COMPARED = "Not compared"
    FAILED = "Failed"


@dataclass(frozen=True)
class Ratio:
    """One version's median time over another's."""

    value: float
    is_noise: bool


@dataclass(frozen=True)
class Comparison:
    kernel: str
    rival: str
    result: Result
    error: str
    # These are None where the group was not timed.
    rival_ns: float | None
    ours: Ratio | None
    control: Ratio | None

    @property
    def library(self) -> str:
        return self.kernel.split("/")[0]


def read(path: Path) -> list[Comparison]:
    if path.is_dir():
        path /= "measurements.json"
    try:
        file = json.loads(path.read_text())
        if (file["format"], file["version"]) != ("ptxsat-measurements", 1):
            raise ValueError("its format or version is another")
        return [compare(group) for group in file["groups"]]
    except (ValueError, LookupError, TypeError, ZeroDivisionError) as error:
        raise BenchError(f"{path} is not the measurements of a packed kit: {error!r}") from error


def compare(group: Json) -> Comparison:
    rival = NVCC if group["name"].endswith(NVCC_GROUP) else LLC
    kernel, error = group["name"].removesuffix(NVCC_GROUP), group.get("error", "")
    if error:
        result = Result.FAILED
        if "write different memory" in error:
            result = Result.DIFFERENT
        elif "twice running" in error:
            result = Result.NOT_COMPARED
        return Comparison(kernel, rival, result, error, None, None, None)
    versions = {version["name"]: version for version in group["versions"]}
    result = Result.EQUAL if group.get("changed_bytes") else Result.NOT_COMPARED
    base = versions[rival]
    control = _ratio(versions[CONTROL], base) if CONTROL in versions else None
    ours = _ratio(versions[OURS], base)
    return Comparison(kernel, rival, result, "", base["median_ns"], ours, control)


def _ratio(version: Json, base: Json) -> Ratio:
    def standard_error(timing: Json) -> float:
        deviations: list[float] = [abs(t - timing["median_ns"]) for t in timing["samples_ns"]]
        middle = statistics.median_high(deviations)
        return MEDIAN_ERROR_PER_DEVIATION * middle / math.sqrt(len(deviations))

    time, base_time = version["median_ns"], base["median_ns"]
    scatter = STANDARD_ERRORS * math.hypot(standard_error(version), standard_error(base))
    return Ratio(time / base_time, abs(time - base_time) <= max(scatter, LEAST_NOISE * base_time))


def summary_table(comparisons: list[Comparison]) -> Table:
    rows: list[Row] = []
    for rival in (LLC, NVCC):
        every = [c for c in comparisons if c.rival == rival]
        for library in [*dict.fromkeys(c.library for c in every), *(["all"] if every else [])]:
            part = [c for c in every if library in (c.library, "all")]
            results = Counter(c.result for c in part)
            ratios = _spread([c.ours for c in part if c.ours])
            rows.append([library, rival, len(part), *(results[r] for r in Result), *ratios])
    if controls := [c.control for c in comparisons if c.control]:
        rows.append(["llc itself", LLC, len(controls), *[""] * len(Result), *_spread(controls)])
    columns = ["Code", "Against", ">Kernels", *(f">{result.value}" for result in Result)]
    columns += [">Faster", ">Within noise", ">Slower", ">Best", ">Geometric mean", ">Worst"]
    return Table("Results, and ptxsat's time over the other's", columns, rows)


def _spread(ratios: list[Ratio]) -> Row:
    if not ratios:
        return [0, 0, 0, "", "", ""]
    values = [ratio.value for ratio in ratios]
    clear = [ratio.value for ratio in ratios if not ratio.is_noise]
    counts = [sum(v < 1 for v in clear), len(values) - len(clear), sum(v > 1 for v in clear)]
    figures = (min(values), statistics.geometric_mean(values), max(values))
    return [*counts, *(f"{figure:.3f}" for figure in figures)]


def kernel_table(comparisons: list[Comparison]) -> Table:
    timed = sorted(((c.ours, c) for c in comparisons if c.ours), key=lambda pair: pair[0].value)
    rows: list[Row] = [
        [c.kernel, c.rival, f"{c.rival_ns / 1e3:.2f}", f"{ratio.value:.3f}"]
        for ratio, c in timed
        if c.rival_ns and not ratio.is_noise
    ]
    return Table("Differences beyond the noise", ["Kernel", "Against", ">Its µs", ">Ratio"], rows)


def error_table(comparisons: list[Comparison]) -> Table:
    rows: list[Row] = [[c.kernel, c.rival, c.error.splitlines()[0]] for c in comparisons if c.error]
    return Table("Not timed", ["Kernel", "Against", "Why"], rows)
