"""Tests of packing a kit and of reading its measurements. All timings here are made up."""

import json
import tempfile
import unittest
from pathlib import Path

from ptxbench import kit, soundness, timings
from ptxbench.corpus import Module
from ptxbench.measure import LLC, NVCC, OURS
from ptxbench.process import BenchError

BY_LLC = """
.visible .entry _ZL4same(
    .param .u64 .ptr .align 1 same_param_0,
    .param .align 4 .b8 same_param_1[12]
)
.entry wider(.param .u32 wider_param_0)
.entry alone()
"""
BY_NVCC = """
.entry _Z4same(.param .u64 a, .param .align 4 .b8 b[12])
.entry wider(.param .u64 a)
"""


class Packing(unittest.TestCase):
    def test_a_pointer_is_aligned_as_itself(self) -> None:
        expected = {"_ZL4same": [(8, 8), (12, 4)], "wider": [(4, 4)], "alone": []}
        self.assertEqual(kit.parameters(BY_LLC), expected)

    def test_nvcc_joins_only_with_the_same_parameters(self) -> None:
        kernels = [kit.Runnable(s, f"void a::{s}<b::c>(int)", {}) for s in kit.parameters(BY_LLC)]
        ptx = {LLC: BY_LLC, OURS: BY_LLC, NVCC: BY_NVCC}
        groups = kit.groups_of(Module("apps", "m", Path("m.cu")), kernels, ptx)
        names = ["1 _ZL4same", "1 _ZL4same [nvcc]", "2 wider", "3 alone"]
        self.assertEqual([group["name"] for group in groups], [f"apps/m {n}" for n in names])
        versions = [(version["ptx"], version["entry"]) for version in groups[1]["versions"]]
        expected = [("apps-m.nvcc.ptx", "_Z4same"), ("apps-m.ptxsat.ptx", "_ZL4same")]
        self.assertEqual(versions, expected)

    def test_a_kit_is_not_too_large_and_replaces_only_a_kit(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            with self.assertRaisesRegex(BenchError, "--only"):
                kit.write(folder, "sm_90", [{}], {"a.ptx": " " * kit.MOST_BYTES})
            for _ in range(2):
                kit.write(folder, "sm_90", [{}], {})
            (folder / "manifest.json").write_text("{}")
            with self.assertRaisesRegex(BenchError, "not a kit's manifest"):
                kit.write(folder, "sm_90", [{}], {})

    def test_the_right_kernel_takes_the_same_launch(self) -> None:
        launch = soundness.Launch([b"\1", soundness.Pointer([0, 0]), [2]], [7, 8])
        ptx = soundness.right_kernel(launch, "sm_90")
        self.assertEqual([size for size, _ in kit.parameters(ptx)["right"]], [1, 8, 4])
        self.assertIn("[p1];\nst.u32 [%out+0], 7;\nst.u32 [%out+4], 8;", ptx)


def timed(name: str, ours: float, scatter: float = 0, changed: int = 4) -> kit.Json:
    def version(name: str, time: float) -> kit.Json:
        samples = [time - scatter, time, time + scatter]
        return {"name": name, "median_ns": time, "samples_ns": samples}

    rival = NVCC if name.endswith(kit.NVCC_GROUP) else LLC
    versions = [version(rival, 1000), version(OURS, ours)]
    return {"name": name, "changed_bytes": changed, "versions": versions}


def read(groups: list[kit.Json]) -> list[timings.Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        file = {"format": "ptxsat-measurements", "version": 1, "groups": groups}
        Path(folder, "measurements.json").write_text(json.dumps(file))
        return timings.read(Path(folder))


class Reporting(unittest.TestCase):
    def test_noise_is_neither_a_gain_nor_a_loss(self) -> None:
        groups = [timed("a/gain", 500), timed("a/loss", 2000), timed("a/close", 1005)]
        comparisons = read([*groups, timed("a/scattered", 900, 80), timed("a/gain [nvcc]", 1100)])
        rows = timings.summary_table(comparisons).rows
        self.assertEqual(rows[1], ["all", LLC, 4, 4, 0, 0, 0, 1, 2, 1, "0.500", "0.975", "2.000"])
        self.assertEqual(rows[3][:3] + rows[3][7:10], ["all", NVCC, 1, 0, 0, 1])
        listed = [row[0] for row in timings.kernel_table(comparisons).rows]
        self.assertEqual(listed, ["a/gain", "a/gain", "a/loss"])

    def test_only_changed_bytes_that_agree_are_equal(self) -> None:
        errors = ["`a` and `b` write different memory", "the same memory twice running", "a fault"]
        groups = [{"name": "a/k", "error": error, "versions": []} for error in errors]
        comparisons = read([*groups, timed("a/k", 1000, changed=0), timed("a/k", 1000)])
        results = [comparison.result.value for comparison in comparisons]
        self.assertEqual(results, ["Different", "Not compared", "Failed", "Not compared", "Equal"])
        self.assertEqual([row[2] for row in timings.error_table(comparisons).rows], errors)

    def test_another_kit_is_refused(self) -> None:
        with self.assertRaisesRegex(BenchError, "not the measurements of a packed kit"):
            read([{"name": "latency/fixed", "versions": []}])
