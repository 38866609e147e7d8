"""Tests of the benchmark's counting and verdicts: python3 -m unittest discover benches"""

import unittest
from collections import Counter
from pathlib import Path

from ptxbench import byte_loops, copies, occupancy, sass, targets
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
ptxas info    : Used 20 registers, used 0 barriers, 512 bytes smem, 24 bytes cumulative stack size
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

    def test_spills_include_those_of_callees(self) -> None:
        figures = [(kernel.spills, kernel.shared) for kernel in self.kernels.values()]
        self.assertEqual(figures, [(0, 512), (72, 0)])

    def test_code_is_the_same_whatever_its_labels_are_called(self) -> None:
        def code(first: int, second: int, target: int) -> str:
            listing = f""".section .text.k,"ax"
.L_x_{first}:
    /*0000*/ MOV R0, R1 ;
.L_x_{second}:
    /*0010*/ BRA `(.L_x_{target}) ;
"""
            return sass.hash_code(listing)["k"]

        self.assertEqual(code(1, 2, 1), code(17, 30, 17))
        self.assertNotEqual(code(1, 2, 1), code(1, 2, 2))

    def test_occupancy_is_bound_by_registers_shared_memory_or_blocks(self) -> None:
        for registers, shared, threads, warps in [
            (32, 0, 128, 64),
            (33, 0, 128, 48),
            (64, 0, 128, 32),
            (40, 0, 1024, 32),
            (32, 48 << 10, 256, 32),
            (16, 0, 32, 32),
        ]:
            self.assertEqual(occupancy.resident_warps("sm_90", registers, shared, threads), warps)

    def test_launch_bounds_belong_to_their_own_kernel(self) -> None:
        ptx = ".entry a(.param .u32 x)\n{ }\n.entry b()\n.maxntid 16, 4, 1\n.minnctapersm 2\n{ }"
        self.assertEqual(occupancy.launch_bounds(ptx), {"b": 64})

    def test_a_byte_loop_counts_for_the_kernels_that_reach_it(self) -> None:
        ptx = """.func (.param .b32 result) fill() { $L__BB0_1: // %loadstoreloop }
            .func middle() { call.uni (retval0), fill, (); }
            .entry calls() { call.uni middle, (); }
            .entry copies() { $L__BB2_1: // %static-memcpy-expansion-main-body }
            .entry plain() { $L__BB3_1: // %loop }"""
        self.assertEqual(byte_loops.kernels_with_byte_loops(ptx), {"calls", "copies"})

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
