//! Arithmetic on integers.

use super::unit::{Computation, numeric, plain, stateful};
use crate::tools::check::ptx::types::{Kind, Mnemonic, Type, low_bits};

pub(super) fn decode(mnemonic: &mut Mnemonic, ty: Type) -> Option<Computation> {
    let name = mnemonic.name;
    match name {
        "add" | "sub" | "addc" | "subc" => sum(mnemonic, ty),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => product(mnemonic, ty),
        // A division by zero has some result, and does not trap.
        "div" | "rem" => {
            let divide = if name == "div" { i128::checked_div } else { i128::checked_rem };
            stateful(move |[a, b, ..], unit| {
                divide(ty.read(a), ty.read(b)).map_or(!unit.leeway, |it| it as u64)
            })
        }
        "abs" => numeric(ty, |[a, ..]| a.abs()),
        "neg" => numeric(ty, |[a, ..]| -a),
        "sad" => numeric(ty, |[a, b, c, _]| c + (a - b).abs()),
        "min" | "max" => {
            let choose = if name == "min" { i128::min } else { i128::max };
            let least = if mnemonic.has("relu") { 0 } else { i128::MIN };
            numeric(ty, move |[a, b, ..]| choose(a, b).max(least))
        }
        "dp4a" => dot_product(mnemonic, 4, 0),
        "dp2a" => {
            let skipped = if mnemonic.one_of(&["lo", "hi"])? == "hi" { 2 } else { 0 };
            dot_product(mnemonic, 2, skipped)
        }
        _ => None,
    }
}

fn sum(mnemonic: &mut Mnemonic, ty: Type) -> Option<Computation> {
    let sign = if mnemonic.name.starts_with("sub") { -1 } else { 1 };
    if mnemonic.has("sat") {
        return numeric(ty, move |[a, b, ..]| ty.saturate(a + sign * b).into());
    }
    let (reads_carry, sets_carry) = (mnemonic.name.ends_with('c'), mnemonic.has("cc"));
    stateful(move |operands, unit| {
        let [a, b, ..] = operands.map(|operand| i128::from(low_bits(operand, ty.bits)));
        let exact = a + sign * (b + i128::from(reads_carry && unit.carry));
        unit.carry = if sets_carry { exact >> ty.bits != 0 } else { unit.carry };
        exact as u64
    })
}

fn product(mnemonic: &mut Mnemonic, ty: Type) -> Option<Computation> {
    let (name, part) = (mnemonic.name, mnemonic.one_of(&["lo", "hi", "wide"])?);
    let (factor, high) =
        if name.ends_with("24") { (Type { bits: 24, ..ty }, 16) } else { (ty, ty.bits) };
    let dropped = if part == "hi" { high } else { 0 };
    let bits = if part == "wide" { 2 * ty.bits.min(32) } else { ty.bits };
    let (adds, reads_carry, sets_carry) =
        (name.starts_with("mad"), name == "madc", mnemonic.has("cc"));
    stateful(move |[a, b, c, _], unit| {
        let product = (factor.read(a).wrapping_mul(factor.read(b)) >> dropped) as u64;
        let [product, addend] =
            [product, if adds { c } else { 0 }].map(|it| u128::from(low_bits(it, bits)));
        let exact = product + addend + u128::from(reads_carry && unit.carry);
        unit.carry = if sets_carry { exact >> bits != 0 } else { unit.carry };
        exact as u64
    })
}

/// Multiplies `count` pieces of one word by as many bytes of another, after `skipped`.
fn dot_product(mnemonic: &Mnemonic, count: u32, skipped: u32) -> Option<Computation> {
    let [left, right]: [Kind; 2] = [mnemonic.types[0].kind, mnemonic.types.get(1)?.kind];
    let piece = |kind, bits, word: u64, index| {
        Type { kind, bits, packed: false }.read(word >> (bits * index))
    };
    plain(move |[a, b, c, _]| {
        let products = (0..count)
            .map(|index| piece(left, 32 / count, a, index) * piece(right, 8, b, skipped + index));
        c.wrapping_add(products.sum::<i128>() as u64)
    })
}
