//! `cvt`.

use super::{
    float::Finish,
    unit::{Computation, plain, stateful},
};
use crate::tools::check::ptx::types::{Format, Mnemonic, low_bits};

pub(super) fn decode(mnemonic: &mut Mnemonic) -> Option<Computation> {
    let [to, from] = mnemonic.types[..] else { return None };
    let to_integer: fn(f64) -> f64 = match mnemonic.one_of(&["rni", "rzi", "rmi", "rpi"]) {
        Some("rni") => f64::round_ties_even,
        Some("rzi") => f64::trunc,
        Some("rmi") => f64::floor,
        Some("rpi") => f64::ceil,
        _ => |number| number,
    };
    match (to.format(), from.format()) {
        _ if from.packed => None,
        (None, None) if mnemonic.has("sat") => plain(move |[a, ..]| to.saturate(from.read(a))),
        (None, None) => plain(move |[a, ..]| to.read(from.read(a) as u64) as u64),
        (None, Some(format)) => {
            mnemonic.has("sat");
            let is_wide = to.bits == 64 || format == Format::Double;
            plain(move |[a, ..]| match to_integer(format.read(a)) {
                number if number.is_nan() && is_wide => to.read(1 << (to.bits - 1)) as u64,
                number => to.saturate(number as i128),
            })
        }
        (Some(format), None) => {
            let finish = Finish::new(mnemonic, format);
            stateful(move |[a, ..], unit| {
                finish.apply(format.round_integer(from.read(a), finish.round), unit)
            })
        }
        (Some(format), Some(source)) => {
            let finish = Finish::new(mnemonic, format);
            let most = if mnemonic.has("satfinite") { format.largest() } else { f64::INFINITY };
            stateful(move |[a, b, ..], unit| {
                let convert = |operand| {
                    finish.apply(to_integer(source.read(operand)).clamp(-most, most), unit)
                };
                // The first operand goes to the upper half.
                if to.packed {
                    convert(a) << to.bits | low_bits(convert(b), to.bits)
                } else {
                    convert(a)
                }
            })
        }
    }
}
