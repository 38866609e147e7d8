#!/usr/bin/env python3
"""Runs the benchmark's kernels on a GPU. docs/benchmark.md gives the method."""

import argparse
import sys
from pathlib import Path

from ptxbench import corpus, kit, soundness, targets, timings
from ptxbench.process import BenchError, log
from ptxbench.report import Table
from ptxbench.toolchain import find_ptxsat


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    packing = argparse.ArgumentParser(add_help=False)
    add = packing.add_argument
    add("folder", type=Path, help="where to write the kit")
    add("--ptxsat", metavar="PATH", help="the binary to measure (default: build it for release)")
    add("--arch", default="sm_90", choices=targets.ARCHS, help="the GPU to compile for")

    about = "write a kit that checks the soundness cases' results"
    commands.add_parser("soundness", parents=[packing], help=about).set_defaults(action=pack_cases)

    command = commands.add_parser("pack", parents=[packing], help="write a kit of the corpus")
    command.set_defaults(action=pack)
    add = command.add_argument
    add("--only", action="append", default=[], metavar="LIB[/MODULE]", help="may be repeated")
    add("--threads", type=positive, default=1 << 18, metavar="N", help="threads in a launch")
    add(
        "--timeout",
        type=positive,
        default=10,
        metavar="SECONDS",
        help="skip a kernel whose launch takes longer to find and check",
    )

    command = commands.add_parser("report", help="print equal results and time ratios")
    command.set_defaults(action=report)
    add = command.add_argument
    add("measurements", type=Path, help="the file from ptxsat-gpu, or the kit that holds it")
    add("--kernels", action="store_true", help="list each difference that is beyond the noise")
    add("--markdown", action="store_true", help="print the tables as Markdown")
    return parser.parse_args()


def pack(arguments: argparse.Namespace) -> int:
    modules = corpus.modules(arguments.only)
    ptxsat = find_ptxsat(arguments.ptxsat)
    wishes = kit.Wishes(ptxsat, arguments.arch, arguments.threads, arguments.timeout)
    return list_skipped(kit.pack(modules, wishes, arguments.folder))


def pack_cases(arguments: argparse.Namespace) -> int:
    ptxsat = find_ptxsat(arguments.ptxsat)
    return list_skipped(soundness.pack(ptxsat, arguments.arch, arguments.folder))


def list_skipped(skipped: list[tuple[str, str]]) -> int:
    for kernel, reason in skipped:
        print(f"{kernel}: skipped: {reason}")
    return 0


def report(arguments: argparse.Namespace) -> int:
    comparisons = timings.read(arguments.measurements)
    tables = [
        timings.summary_table(comparisons),
        *([timings.kernel_table(comparisons)] if arguments.kernels else []),
        timings.error_table(comparisons),
    ]
    render = Table.markdown if arguments.markdown else Table.text
    print("\n\n".join(render(table) for table in tables if table.rows))
    return 0


if __name__ == "__main__":
    try:
        parsed = parse_arguments()
        sys.exit(parsed.action(parsed))
    except (BenchError, OSError) as error:
        log(f"error: {error}")
        sys.exit(2)
