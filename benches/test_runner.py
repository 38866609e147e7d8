"""Tests of the benchmark's counting and verdicts: python3 -m unittest discover benches"""

import unittest
from collections import Counter
from pathlib import Path

from ptxbench import copies, sass, targets
from ptxbench.corpus import Module
from ptxbench.measure import LLC, NO_SPREAD, OURS, Measured, Options
from ptxbench.process import BenchError, Usage

LISTING = """
    .section .text.first,"ax",@progbits
    .type first,@function
    /*0000*/ LDC R1, c[0x0][0x28] ;
    /*0010*/ @!P0 LDG.E.64.CONSTANT R2, desc[UR4][R2.64] ;
    /*0020*/ STL [R1], R2 ;
    .type $first$helper,@function
    /*0030*/ LD.E R0, desc[UR4][R2.64] ;
    /*0040*/ NOP;
    .section .text.second,"ax",@progbits
    .type second,@function
    /*0000*/ LDG.E R2, desc[UR4][R2.64] ;
    /*0010*/ LDS R2, [R2] ;
    .type $second$helper,@function
    /*0020*/ LD.E R0, desc[UR4][R2.64] ;
"""

REPORT = """
ptxas info    : Compiling entry function 'first' for 'sm_90'
    8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 20 registers, used 0 barriers, 24 bytes cumulative stack size
ptxas info    : Compiling entry function 'second' for 'sm_90'
    8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 30 registers, used 0 barriers
ptxas info    : Function properties for helper
    40 bytes stack frame, 36 bytes spill stores, 36 bytes spill loads
"""


class Counting(unittest.TestCase):
    def setUp(self) -> None:
        self.kernels = sass.kernels_of(REPORT, sass.count_opcodes(LISTING))

    def test_a_kernel_counts_its_callees(self) -> None:
        expected = {"bytes": 64, "local": 1, "generic": 1, "global": 1, "global_loads": 1, "nc": 1}
        self.assertEqual(self.kernels["first"].counts, expected)

    def test_a_module_counts_a_shared_callee_once(self) -> None:
        counts = sass.counts_of(self.kernels.values())
        self.assertEqual((counts["generic"], counts["global"], counts["bytes"]), (1, 2, 96))

    def test_stack_is_cumulative_or_else_the_sum_of_frames(self) -> None:
        figures = [(kernel.stack, kernel.registers) for kernel in self.kernels.values()]
        self.assertEqual(figures, [(24, 20), (48, 30)])

    def test_code_outside_a_kernel_is_not_dropped_silently(self) -> None:
        with self.assertRaisesRegex(BenchError, "second"):
            sass.kernels_of(REPORT[: REPORT.rindex("Compiling")], sass.count_opcodes(LISTING))

    def test_only_words_of_an_aggregate_are_a_copy(self) -> None:
        def kernel(name: str, parameter: str, store: str) -> str:
            return f""".entry {name}(.param .align 4 .b8 table[64], .param .u32 scalar) {{
                ld.param.b32 %r1, [{parameter}+0];
                {store} [%rd1+4], %r1;
            }}"""

        ptx = kernel("copies", "table", "st.local.b32") + kernel("keeps", "scalar", "st.local.b32")
        ptx += kernel("publishes", "table", "st.global.b32")
        self.assertEqual(copies.kernels_that_copy(ptx), {"copies"})


class Verdicts(unittest.TestCase):
    def generic_status(self, generic: dict[str, int], failures: dict[str, str]) -> str:
        result = Measured(Module("apps", "one", Path("one.cu")), failures=failures)
        for compiler, count in generic.items():
            code = {"k": Counter(bytes=16, generic=count)}
            result.kernels[compiler] = {"k": sass.Kernel("k", 0, 8, code)}
            result.usage[compiler] = Usage(1, 1, 1)
        options = Options(Path("ptxsat"), "sm_90", [], quick=True, repeat=1)
        verdicts = targets.corpus_targets([result], options)
        return next(target.status for target in verdicts if "more generic" in target.name)

    def test_only_lane_spread_excuses_more_generic_accesses(self) -> None:
        self.assertEqual(self.generic_status({LLC: 1, OURS: 1}, {}), targets.MET)
        self.assertEqual(self.generic_status({LLC: 1, OURS: 2, NO_SPREAD: 1}, {}), targets.MET)
        self.assertEqual(self.generic_status({LLC: 1, OURS: 2, NO_SPREAD: 2}, {}), targets.MISSED)

    def test_a_failure_misses_the_target(self) -> None:
        self.assertEqual(self.generic_status({LLC: 1}, {OURS: "error"}), targets.MISSED)
