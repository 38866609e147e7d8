//! How many warps of a kernel fit on one multiprocessor.

use crate::tools::shared::ptxas::Resources;

const WARP: u64 = 32;
/// Each scheduler has a bank of registers, from which a warp takes whole units.
const BANKS: u64 = 4;
const BANK_REGISTERS: u64 = 16384;
const REGISTER_UNIT: u64 = 256;
/// For a kernel that states no bound: the smallest block that uses every bank.
const USUAL_THREADS: u64 = 128;

/// The most warps, blocks and KiB of shared memory on a multiprocessor.
fn limits(sm: u32) -> (u64, u64, u64) {
    match sm {
        75 => (32, 16, 64),
        ..80 => (64, 32, 96),
        80 => (64, 32, 164),
        87 => (48, 16, 164),
        89 => (48, 24, 100),
        81..90 => (48, 16, 100),
        101 | 110 => (48, 24, 228),
        90..120 => (64, 32, 228),
        _ => (48, 24, 100),
    }
}

/// `signature` is the kernel's in the PTX, with its directives. Dynamic shared memory is not known.
pub(super) fn resident_warps(sm: u32, resources: &Resources, signature: &str) -> u64 {
    let (most_warps, most_blocks, shared_kib) = limits(sm);
    let block = stated_threads(signature).unwrap_or(USUAL_THREADS).div_ceil(WARP).max(1);
    let warp_registers = (resources.registers.max(1) * WARP).next_multiple_of(REGISTER_UNIT);
    let by_registers = most_warps.min(BANKS * (BANK_REGISTERS / warp_registers)) / block;
    let reserved = if sm >= 80 { 1024 } else { 0 };
    let by_shared = (shared_kib << 10) / (resources.shared_bytes + reserved).max(1);
    block * by_registers.min(by_shared).min(most_blocks)
}

fn stated_threads(signature: &str) -> Option<u64> {
    let sizes = (signature.lines())
        .find_map(|line| line.strip_prefix(".reqntid").or(line.strip_prefix(".maxntid")))?;
    let mut sizes = sizes.split(',').map(|size| size.trim().parse().ok());
    sizes.try_fold(1, |threads: u64, size| threads.checked_mul(size?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_count_only_where_they_are_what_limits_the_blocks() {
        let warps = |sm, registers, shared_bytes, signature| {
            resident_warps(sm, &Resources { registers, shared_bytes, ..<_>::default() }, signature)
        };
        assert_eq!([24, 32, 33, 64, 128].map(|it| warps(90, it, 0, "")), [64, 64, 48, 32, 16]);
        assert_eq!([32, 64].map(|it| warps(75, it, 0, "")), [32, 32]);
        assert_eq!([40, 64].map(|it| warps(90, it, 0, ")\n.maxntid 32, 32, 1\n")), [32, 32]);
        assert_eq!([32, 64].map(|it| warps(90, it, 48 << 10, "")), [16, 16]);
    }
}
