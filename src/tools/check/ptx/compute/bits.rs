//! Logic, shifts and bit fields.

use super::unit::{Computation, plain};
use crate::tools::check::ptx::types::{Kind, Mnemonic, Type, low_bits};

pub(super) fn decode(mnemonic: &mut Mnemonic, ty: Type) -> Option<Computation> {
    let bits = ty.bits;
    match mnemonic.name {
        "and" => plain(|[a, b, ..]| a & b),
        "or" => plain(|[a, b, ..]| a | b),
        "xor" => plain(|[a, b, ..]| a ^ b),
        "not" => plain(|[a, ..]| !a),
        "cnot" => plain(move |[a, ..]| (ty.read(a) == 0).into()),
        "shl" => plain(|[a, by, ..]| a.checked_shl(by as u32).unwrap_or(0)),
        "shr" => plain(move |[a, by, ..]| (ty.read(a) >> (by as u32).min(bits)) as u64),
        "popc" => plain(move |[a, ..]| low_bits(a, bits).count_ones().into()),
        "clz" => plain(move |[a, ..]| (low_bits(a, bits).leading_zeros() + bits - 64).into()),
        "brev" => plain(move |[a, ..]| a.reverse_bits() >> (64 - bits)),
        "lop3" => plain(|[a, b, c, table]| {
            let chosen = |row: u64, bit: u64, word: u64| if row & bit != 0 { word } else { !word };
            let rows = (0..8).filter(|row| table >> row & 1 != 0);
            rows.fold(0, |all, row| all | chosen(row, 4, a) & chosen(row, 2, b) & chosen(row, 1, c))
        }),
        "bfind" => {
            let as_shift = mnemonic.has("shiftamt");
            plain(move |[a, ..]| {
                let number = ty.read(a);
                let highest = number.max(!number).checked_ilog2();
                highest.map_or(u32::MAX, |bit| if as_shift { bits - 1 - bit } else { bit }).into()
            })
        }
        "bfe" => plain(move |[a, start, length, _]| {
            let (rest, length) = (ty.read(a) >> field(start, bits), field(length, bits));
            if length == 0 { 0 } else { Type { bits: length, ..ty }.read(rest as u64) as u64 }
        }),
        "bfi" => plain(move |[a, b, start, length]| {
            let moved = |word: u64| word.checked_shl(field(start, bits)).unwrap_or(0);
            let mask = moved(low_bits(!0, field(length, bits)));
            b & !mask | moved(a) & mask
        }),
        "shf" => {
            let (left, amount) = (mnemonic.one_of(&["l", "r"])? == "l", amount(mnemonic)?);
            plain(move |[low, high, by, _]| {
                let both = high << 32 | low_bits(low, 32);
                if left { both << amount(by) >> 32 } else { both >> amount(by) }
            })
        }
        "bmsk" => {
            let amount = amount(mnemonic)?;
            plain(move |[start, length, ..]| low_bits(!0, amount(length)) << amount(start))
        }
        "szext" => {
            let amount = amount(mnemonic)?;
            plain(move |[a, length, ..]| match amount(length) {
                0 => 0,
                bits => Type { bits, ..ty }.read(a) as u64,
            })
        }
        "prmt" => permute(mnemonic),
        _ => None,
    }
}

/// A field's start or length, which is the low byte of its operand.
fn field(operand: u64, bits: u32) -> u32 {
    u32::from(operand as u8).min(bits)
}

fn amount(mnemonic: &mut Mnemonic) -> Option<fn(u64) -> u32> {
    Some(match mnemonic.one_of(&["clamp", "wrap"])? {
        "clamp" => |operand| (operand as u32).min(32),
        _ => |operand| operand as u32 % 32,
    })
}

fn permute(mnemonic: &mut Mnemonic) -> Option<Computation> {
    // A named mode picks one of four selectors.
    let selectors = mnemonic.find(|mode| match mode {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    plain(move |[a, b, control, _]| {
        let bytes = (b << 32 | low_bits(a, 32)).to_le_bytes();
        let selector = selectors.map_or(control, |selectors| selectors[control as usize % 4]);
        let pick = |index: usize| {
            let (nibble, signed) = (
                selector as usize >> (4 * index),
                Type { kind: Kind::Signed, ..Type::unsigned(8) },
            );
            let byte = bytes[nibble % 8];
            if nibble & 8 == 0 { byte } else { (signed.read(byte.into()) >> 8) as u8 }
        };
        u32::from_le_bytes(std::array::from_fn(pick)).into()
    })
}
