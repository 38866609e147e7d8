//! How the results of special registers, warp-wide intrinsics and inline asm differ between lanes.

use crate::compiler::ir::{Axis, Lanes};
use crate::llvm::Value;

const WARP: u8 = 32;

/// A register's greatest value, and how many values a warp sees.
pub(super) fn special_register(name: &str) -> (i64, u8) {
    match name {
        "tid.x" => (1023, WARP),
        "laneid" => (31, WARP),
        // A warp spans rows only in a block narrower than itself.
        "tid.y" => (1023, 2),
        "tid.z" => (63, 1),
        "ntid.x" | "ntid.y" | "ntid.z" => (1024, 1),
        "ctaid.x" | "ctaid.y" | "ctaid.z" | "nctaid.x" | "nctaid.y" | "nctaid.z" => {
            (i32::MAX.into(), 1)
        }
        _ => (i64::MAX, if name.starts_with("lanemask") || name == "tid" { WARP } else { 1 }),
    }
}

pub(super) fn axis(register: &str) -> Axis {
    match register.split_once('.').unwrap_or((register, "")) {
        ("tid", "x") | ("laneid", _) => Axis::Lanes,
        ("tid", _) => Axis::Rows,
        ("ntid" | "ctaid" | "nctaid" | "cluster" | "clusterid" | "nclusterid" | "warpsize", _) => {
            Axis::Block
        }
        _ => Axis::Unknown,
    }
}

pub(super) fn of_intrinsic(call: Value) -> Lanes {
    let name = if call.callee().is_function() { call.callee().name() } else { String::new() };
    let Some(mnemonic) = name.strip_prefix("llvm.nvvm.") else { return Lanes::Computed };
    // The mask of members comes first, where there is one.
    let value = u8::from(mnemonic.contains(".sync."));
    match mnemonic {
        _ if is_uniform(mnemonic) => Lanes::Uniform,
        _ if mnemonic.starts_with("shfl.") && call.argument_count() == u32::from(value) + 3 => {
            let clamp = call.operand(u32::from(value) + 2).as_int();
            shuffle(mnemonic, value, Some(value + 1), clamp)
        }
        _ => Lanes::Computed,
    }
}

/// `arguments` has the numbers that each argument goes by in the text.
pub(super) fn of_asm<'a>(
    instructions: impl Iterator<Item = (&'a str, &'a str)>,
    arguments: &[[usize; 2]],
) -> Lanes {
    let argument = |operand: &str| {
        let number = operand.strip_prefix('$')?.trim_matches(['{', '}']).parse().ok()?;
        u8::try_from(arguments.iter().position(|numbers| numbers.contains(&number))?).ok()
    };
    let (mut lanes, mut spread) = (Lanes::Computed, 1);
    // The registers that hold one value for the whole warp.
    let mut uniform: Vec<&str> = Vec::new();
    let mut outputs = Vec::new();
    for (mnemonic, operands) in instructions {
        spread = registers(operands).map(|name| special_register(name).1).fold(spread, u8::max);
        let operands: Vec<_> = operands.split(',').map(str::trim).collect();
        let result = operands[0].split('|').next().unwrap_or("");
        let is_fixed = |operand: &&str| integer(operand).is_some() || uniform.contains(operand);
        let alike = is_uniform(mnemonic) || operands[1..].iter().all(is_fixed);
        uniform.retain(|&name| name != result);
        uniform.extend(alike.then_some(result));
        if !result.starts_with('$') {
            continue;
        }
        outputs.push(result);
        lanes = match operands[1..] {
            [value, lane, clamp, ..] if mnemonic.starts_with("shfl.") && outputs.len() == 1 => {
                argument(value).map_or(Lanes::Computed, |value| {
                    shuffle(mnemonic, value, argument(lane), integer(clamp))
                })
            }
            _ => Lanes::Computed,
        };
    }
    match () {
        _ if !outputs.is_empty() && outputs.iter().all(|name| uniform.contains(name)) => {
            Lanes::Uniform
        }
        _ if spread > 1 => Lanes::WithRegister(spread),
        _ => lanes,
    }
}

/// Whether an instruction, or the intrinsic named after it, gives all lanes one result.
fn is_uniform(mnemonic: &str) -> bool {
    ["activemask", "bar.red", "barrier.red", "barrier.cta.red", "match.all", "redux.", "vote."]
        .iter()
        .any(|start| mnemonic.starts_with(start))
}

/// Bits 8 to 12 of `clamp` divide the warp into segments. One that is not known is taken to be 0.
fn shuffle(mnemonic: &str, value: u8, lane: Option<u8>, clamp: Option<i64>) -> Lanes {
    let segments = match mnemonic.contains(".idx") {
        true => 1 << (clamp.unwrap_or(0) >> 8 & 31).count_ones(),
        false => WARP,
    };
    Lanes::Fetched { value, lane, segments }
}

/// The names that follow a `%`.
fn registers(operands: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
    operands.split('%').skip(1).filter_map(move |rest| rest.split(|c| !is_in_name(c)).next())
}

fn integer(operand: &str) -> Option<i64> {
    match operand.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => operand.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::{super::inline_asm::analyse, *};

    fn lanes(template: &str, constraints: &str) -> Lanes {
        analyse(template, constraints, constraints.matches(',').count()).0.lanes
    }

    #[test]
    fn asm_spreads_as_the_registers_that_it_reads() {
        assert_eq!(lanes("mov.u32 $0, %laneid;", "=r"), Lanes::WithRegister(32));
        assert_eq!(lanes("mov.u32 $0, %tid.y;", "=r"), Lanes::WithRegister(2));
        assert_eq!(lanes("mov.u32 $0, %warpid;", "=r"), Lanes::Computed);
        assert_eq!(
            lanes("{ .reg .u32 t; mov.u32 t, %tid.x; add.u32 $0, t, $1; }", "=r,r"),
            Lanes::WithRegister(32)
        );
    }

    #[test]
    fn votes_and_reductions_are_uniform_until_mixed_with_an_argument() {
        let vote = "{ .reg .pred p; setp.ne.u32 p, $1, 0; vote.sync.any.pred p, p, -1;";
        assert_eq!(lanes(&format!("{vote} selp.u32 $0, 1, 0, p; }}"), "=r,r"), Lanes::Uniform);
        assert_eq!(lanes(&format!("{vote} selp.u32 $0, $1, 0, p; }}"), "=r,r"), Lanes::Computed);
        assert_eq!(lanes("redux.sync.add.s32 $0, $1, 0xffffffff;", "=r,r"), Lanes::Uniform);
    }

    #[test]
    fn a_shuffle_names_its_value_lane_and_segments() {
        assert_eq!(
            lanes("shfl.sync.idx.b32 $0, $1, 0, 31, -1;", "=r,r"),
            Lanes::Fetched { value: 0, lane: None, segments: 1 }
        );
        assert_eq!(
            lanes("shfl.sync.idx.b32 $0, $2, $1, 0x181f, -1;", "=r,r,r"),
            Lanes::Fetched { value: 1, lane: Some(0), segments: 4 }
        );
        assert_eq!(
            lanes("shfl.sync.down.b32 $0, $1, 1, 31, -1;", "=r,r"),
            Lanes::Fetched { value: 0, lane: None, segments: 32 }
        );
    }
}
