"""How many warps of a kernel fit on one multiprocessor, as CUDA's occupancy calculator has it."""

import math
import re
from dataclasses import dataclass

WARP = 32
# Registers come in four banks, one for each scheduler, and a warp takes whole units from one.
BANKS, BANK_REGISTERS, REGISTER_UNIT = 4, 16384, 256
# For a kernel without launch bounds. It is the smallest block that uses every bank.
USUAL_BLOCK = 128


@dataclass(frozen=True)
class Multiprocessor:
    warps: int
    blocks: int
    shared_bytes: int
    shared_unit: int
    # What the driver adds to each block's shared memory.
    reserved_bytes: int


MULTIPROCESSORS = {
    "sm_75": Multiprocessor(32, 16, 64 << 10, 256, 0),
    "sm_90": Multiprocessor(64, 32, 228 << 10, 128, 1024),
    "sm_120": Multiprocessor(48, 24, 100 << 10, 128, 1024),
}


def resident_warps(arch: str, registers: int, shared_bytes: int, threads: int) -> int:
    unit = MULTIPROCESSORS[arch]
    warps = math.ceil(threads / WARP)
    per_bank = BANK_REGISTERS // _round_up(max(registers, 1) * WARP, REGISTER_UNIT)
    shared = _round_up(max(shared_bytes + unit.reserved_bytes, 1), unit.shared_unit)
    by_warps = min(unit.warps, BANKS * per_bank) // warps
    return warps * min(unit.blocks, by_warps, unit.shared_bytes // shared)


def launch_bounds(ptx: str) -> dict[str, int]:
    """The threads in a block, for each kernel that states them."""
    bounds = {}
    for kernel, directives in re.findall(r"\.entry\s+([\w$]+)\s*\([^)]*\)([^{;]*)", ptx):
        if stated := re.search(r"\.(?:reqntid|maxntid)\s+([\d, ]+)", directives):
            bounds[kernel] = math.prod(map(int, stated[1].split(",")))
    return bounds


def _round_up(size: int, unit: int) -> int:
    return math.ceil(size / unit) * unit
