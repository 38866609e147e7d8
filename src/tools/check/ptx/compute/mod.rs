//! The instructions that only compute: each is a function from registers to a register.

mod bits;
mod compare;
mod convert;
mod float;
mod integer;
#[cfg(test)]
mod tests;
mod unit;

pub(super) use float::literal;
pub(in crate::tools::check) use unit::{Computation, Unit};

use super::types::Mnemonic;

/// `None` for an instruction that does more, or is not known.
pub(super) fn decode(mnemonic: &mut Mnemonic) -> Option<Computation> {
    // The reference keeps denormals too, so that the two agree.
    mnemonic.ignore(|modifier| matches!(modifier, "ftz" | "noftz"));
    let ty = *mnemonic.types.first()?;
    match mnemonic.name {
        "mov" => unit::plain(|[a, ..]| a),
        "cvt" => convert::decode(mnemonic),
        "setp" | "set" | "selp" | "slct" | "testp" => compare::decode(mnemonic),
        _ => {
            let of_lane = match ty.format() {
                Some(format) => float::decode(mnemonic, format),
                None => integer::decode(mnemonic, ty.lane())
                    .or_else(|| bits::decode(mnemonic, ty.lane())),
            };
            Some(unit::on_each_lane(ty, of_lane?))
        }
    }
}

/// The computation that a whole mnemonic names.
pub(in crate::tools::check) fn computation(mnemonic: &str) -> Option<Computation> {
    let mut mnemonic = Mnemonic::new(mnemonic);
    decode(&mut mnemonic).filter(|_| mnemonic.is_understood())
}
