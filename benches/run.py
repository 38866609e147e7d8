#!/usr/bin/env python3
"""Compares ptxsat with llc and nvcc on real kernels. docs/benchmark.md gives the method."""

import argparse
import sys

from ptxbench import corpus, report, scaling, targets
from ptxbench.measure import Options, measure
from ptxbench.process import BenchError, log
from ptxbench.toolchain import find_ptxsat


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--ptxsat", metavar="PATH", help="the binary to measure (default: build it for release)")
    add(
        "--only",
        action="append",
        default=[],
        metavar="LIB[/MODULE]",
        help=f"measure this library or module, or `{scaling.NAME}[/SHAPE]`; may be repeated",
    )
    add("--arch", default="sm_90", choices=targets.ARCHS, help="the GPU to measure code for")
    add("--all-archs", action="store_true", help="have ptxas assemble for the other GPUs too")
    add("--quick", action="store_true", help="run ptxsat with its default flags alone")
    add("--best-of", action="store_true", help="with --quick, run `ptxsat --best-of 4` too")
    add("--repeat", type=int, default=1, metavar="N", help="keep the fastest of N timed runs")
    add("--by-module", action="store_true", help="show each module instead of each library")
    add("--worse", action="store_true", help="list the kernels where llc or nvcc does better")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print every figure as JSON")
    output.add_argument("--markdown", action="store_true", help="print the tables as Markdown")
    arguments = parser.parse_args()
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    selectors = [selector for selector in arguments.only if not scaling.is_selector(selector)]
    modules = corpus.modules(selectors) if selectors or not arguments.only else []
    unasked = [] if arguments.quick else [scaling.NAME]
    shapes = scaling.select(list(filter(scaling.is_selector, arguments.only or unasked)))
    options = Options(
        ptxsat=find_ptxsat(arguments.ptxsat),
        arch=arguments.arch,
        other_archs=[a for a in targets.ARCHS if arguments.all_archs and a != arguments.arch],
        quick=arguments.quick,
        repeat=arguments.repeat,
        best_of=arguments.best_of,
    )

    results = [measure(module, options) for module in modules]
    growths = [scaling.measure_growth(series, options) for series in shapes]
    verdicts = list(targets.corpus_targets(results, options)) if results else []
    verdicts += (target for growth in growths for target in targets.growth_targets(growth))
    failures = report.failure_table(results, growths)

    if arguments.json:
        print(report.to_json(options.arch, results, growths, verdicts))
    else:
        tables = [
            report.code_table(results, arguments.by_module),
            report.executed_table(results, arguments.by_module),
            report.cost_table(results),
            report.growth_table(growths),
            *(report.loss_tables(results) if arguments.worse else []),
            report.target_table(verdicts),
            failures,
        ]
        render = report.Table.markdown if arguments.markdown else report.Table.text
        print("\n\n".join(render(table) for table in tables if table.rows))
    return 1 if failures.rows else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError) as error:
        log(f"error: {error}")
        sys.exit(2)
