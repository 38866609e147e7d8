"""Tests of the verdicts on executed counts, compile time and scaling."""

import shutil
import tempfile
import unittest
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from ptxbench import executed, losses, scaling, speed_verdicts, targets, work_verdicts
from ptxbench.corpus import Module
from ptxbench.executed import KernelRun, Work
from ptxbench.measure import LLC, NO_SPREAD, NVCC, OURS, Measured
from ptxbench.process import BenchError, Usage, run
from ptxbench.sass import Kernel

WORK = Work(instructions=100, memory=40)


def measured(kernels: int = 1) -> Measured:
    """A module whose kernels have equal figures with every compiler, and different code."""
    result, compilers = Measured(Module("apps", "one", Path("one.cu"))), (LLC, NVCC, OURS)
    names = [f"k{index}" for index in range(kernels)]
    for compiler in compilers:
        result.kernels[compiler] = {
            name: Kernel(name, 0, 32, {}, occupancy=64, code=compiler) for name in names
        }
        result.usage[compiler] = Usage(1, 1, 100)
    result.executed = {name: KernelRun(dict.fromkeys(compilers, WORK)) for name in names}
    return result


def change(result: Measured, compiler: str, work: Work = WORK, **figures: Any) -> Measured:
    """Changes the first kernel."""
    result.kernels[compiler]["k0"] = replace(result.kernels[OURS]["k0"], **figures)
    result.executed["k0"].work[compiler] = work
    return result


class AgainstLlc(unittest.TestCase):
    def figures(self, result: Measured) -> list[str]:
        return [loss.figures for loss in losses.to_llc(result, OURS)]

    def test_each_kind_of_loss_is_listed_with_its_figures(self) -> None:
        for result, figures in [
            (change(measured(), OURS, occupancy=48, registers=40), "warps 48/64, registers 40/32"),
            (change(measured(), OURS, spills=8), "spills 8/0"),
            (change(measured(), OURS, stack=16), "stack 16/0"),
            (change(measured(), OURS, Work(103.5, 40)), "instructions 104/100, SASS bytes 0/0"),
        ]:
            self.assertEqual(self.figures(result), [figures])

    def test_three_percent_or_equal_machine_code_is_no_loss(self) -> None:
        self.assertEqual(self.figures(change(measured(), OURS, Work(103, 40))), [])
        self.assertEqual(self.figures(change(measured(), OURS, Work(120, 40), code=LLC)), [])

    def test_one_kernel_in_a_hundred_may_lose_without_best_of(self) -> None:
        for kernels, share, met in [(100, 0.99, True), (99, 0.99, False), (100, 1, False)]:
            result = change(measured(kernels), OURS, stack=16)
            self.assertEqual(work_verdicts.no_worse_than_llc(OURS, share)([result])[0], met)

    def test_wrong_code_from_llc_excuses_a_loss(self) -> None:
        result = change(measured(), OURS, stack=16)
        result.executed["k0"].wrong[LLC] = "a wrong result"
        self.assertTrue(work_verdicts.no_worse_than_llc(OURS, 1)([result])[0])
        self.assertIn("a wrong result", self.figures(result)[0])

    def test_half_of_the_accesses_is_asked_only_where_llc_is_wasteful(self) -> None:
        result = change(measured(3), LLC, Work(100, 160), stack=64)
        verdict = work_verdicts.half_the_memory_of_llc
        self.assertEqual(verdict([result]), (True, "0.250 times, geometric mean of 1 kernels"))
        result.byte_loops = {"k1", "k2"}
        self.assertFalse(verdict([result])[0])
        self.assertEqual([loss.kernel for loss in losses.over_half_of_llc(result)], ["k1", "k2"])


class ExecutedCounts(unittest.TestCase):
    def test_a_generic_access_that_lands_in_local_memory_is_a_local_one(self) -> None:
        result = change(measured(), OURS, Work(100, 40, named={"local": 2}, generic={"local": 3}))
        change(result, NVCC, Work(100, 40, named={"local": 4}))
        self.assertFalse(work_verdicts.local_accesses_of_nvcc([result])[0])
        self.assertEqual([loss.figures for loss in losses.to_nvcc(result)], ["local 5/4"])

    def test_no_counts_do_not_meet_a_target(self) -> None:
        result = measured()
        self.assertTrue(work_verdicts.memory_of_nvcc([result])[0])
        del result.executed["k0"].work[NVCC]
        self.assertFalse(work_verdicts.memory_of_nvcc([result])[0])

    def test_generic_accesses_are_excused_if_lane_spread_chose_them_all(self) -> None:
        result = change(measured(), OURS, functions={"k0": Counter(generic=2)})
        for left, met in [(1, False), (0, True)]:
            result.kernels[NO_SPREAD] = {"k0": Kernel("k0", 0, 32, {"k0": Counter(generic=left)})}
            self.assertEqual(work_verdicts.generic_left([result])[0], met)

    def test_counts_are_read_as_means_over_threads(self) -> None:
        spaces = dict.fromkeys(executed.SPACES, 0)
        counts = {"instructions": 96, "memory_accesses": 16, "constant_reads": 64}
        by_space = {"named": spaces | {"param": 64}, "generic": spaces | {"shared": 16}}
        sides = [
            {"compiler": LLC, "not_run": None, "failure": None, "counts": counts | by_space},
            {"compiler": NVCC, "not_run": "a trap", "failure": "a trap", "counts": None},
        ]
        found = executed.parse({"not_run": None, "threads": 32, "compilers": sides}, [LLC, NVCC])
        work = found.work[LLC]
        self.assertEqual((work.instructions, work.memory, work.reaching("shared")), (3, 0.5, 0.5))
        self.assertEqual((found.not_run, found.wrong), ({NVCC: "a trap"}, {NVCC: "a trap"}))


class Speed(unittest.TestCase):
    def test_time_and_memory_are_held_to_llc(self) -> None:
        result = measured()
        verdicts = (speed_verdicts.cpu_time, speed_verdicts.wall_time, speed_verdicts.peak_memory)
        for usage, met in [(Usage(1.15, 0.7, 150), True), (Usage(1.16, 0.71, 151), False)]:
            result.usage[OURS] = usage
            self.assertEqual([verdict([result])[0] for verdict in verdicts], [met] * 3)

    def test_growth_has_a_limit_and_some_shapes_one_against_llc(self) -> None:
        def statuses(seconds: float, peak: int) -> list[str]:
            stages = {10: {"plan": 1.0}, 100: {"plan": seconds}}
            usage = {LLC: Usage(1, 1, 100), OURS: Usage(2, 2, peak)}
            growth = scaling.Growth("shape", stages=stages, usage=usage)
            return [target.status for target in targets.growth_targets(growth)]

        self.assertEqual(statuses(13, 300), [targets.MET] * 2)
        self.assertEqual(statuses(13.1, 301), [targets.MISSED] * 2)

    def test_shapes_are_selected_by_name(self) -> None:
        self.assertEqual([series.name for series in scaling.select(["scaling/web"])], ["web"])
        self.assertEqual(scaling.select(["scaling"]), list(scaling.SERIES))
        with self.assertRaisesRegex(BenchError, "there is no scaling/wob"):
            scaling.select(["scaling/wob"])

    @unittest.skipUnless(shutil.which("llvm-as-22"), "needs llvm-as-22")
    def test_every_shape_is_valid_and_depends_on_its_size(self) -> None:
        for series in scaling.SERIES:
            with self.subTest(series.name), tempfile.NamedTemporaryFile("w") as file:
                self.assertNotEqual(series.generate(60), series.generate(6))
                Path(file.name).write_text(series.generate(60))
                run(["llvm-as-22", "--disable-output", file.name])
