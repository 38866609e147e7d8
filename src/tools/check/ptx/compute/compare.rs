//! Comparisons and selections.

use super::{
    float,
    unit::{Computation, on_each_lane, plain},
};
use crate::tools::check::ptx::types::{Mnemonic, Type};
use std::cmp::Ordering;

pub(super) fn decode(mnemonic: &mut Mnemonic) -> Option<Computation> {
    let (first, ty) = (mnemonic.types[0], *mnemonic.types.last()?);
    match mnemonic.name {
        "selp" => plain(|[a, b, condition, _]| if condition & 1 != 0 { a } else { b }),
        "slct" => plain(
            move |[a, b, c, _]| if order(ty, c, 0).is_some_and(Ordering::is_ge) { a } else { b },
        ),
        "testp" => classify(mnemonic, ty),
        // The two low bits go to the two results: the test and its opposite, or that of each lane.
        "setp" => {
            let (holds, combine) = (relation(mnemonic, ty.lane())?, combination(mnemonic));
            plain(move |[a, b, c, _]| {
                let second =
                    if ty.packed { holds(a >> ty.bits, b >> ty.bits) } else { !holds(a, b) };
                u64::from(combine(holds(a, b), c & 1 != 0))
                    | u64::from(combine(second, c & 1 != 0)) << 1
            })
        }
        _ => {
            let (holds, combine) = (relation(mnemonic, ty.lane())?, combination(mnemonic));
            let truth = first.format().map_or(!0, |_| float::literal(64, 1f64.to_bits(), first));
            let of_lane =
                plain(move |[a, b, c, _]| if combine(holds(a, b), c & 1 != 0) { truth } else { 0 });
            Some(on_each_lane(ty, of_lane?))
        }
    }
}

fn order(ty: Type, left: u64, right: u64) -> Option<Ordering> {
    match ty.format() {
        Some(format) => format.read(left).partial_cmp(&format.read(right)),
        None => Some(ty.read(left).cmp(&ty.read(right))),
    }
}

fn relation(mnemonic: &mut Mnemonic, ty: Type) -> Option<impl Fn(u64, u64) -> bool + use<>> {
    let (ordered, unordered) = mnemonic.find(|name| {
        let test: fn(Ordering) -> bool = match name {
            "eq" | "equ" => Ordering::is_eq,
            "ne" | "neu" => Ordering::is_ne,
            "lt" | "ltu" | "lo" => Ordering::is_lt,
            "le" | "leu" | "ls" => Ordering::is_le,
            "gt" | "gtu" | "hi" => Ordering::is_gt,
            "ge" | "geu" | "hs" => Ordering::is_ge,
            "num" => |_| true,
            "nan" => |_| false,
            _ => return None,
        };
        Some((test, name.ends_with('u') || name == "nan"))
    })?;
    Some(move |left, right| order(ty, left, right).map_or(unordered, ordered))
}

fn combination(mnemonic: &mut Mnemonic) -> fn(bool, bool) -> bool {
    match mnemonic.one_of(&["and", "or", "xor"]) {
        Some("and") => |test, other| test & other,
        Some("or") => |test, other| test | other,
        Some(_) => |test, other| test ^ other,
        None => |test, _| test,
    }
}

fn classify(mnemonic: &mut Mnemonic, ty: Type) -> Option<Computation> {
    let format = ty.format()?;
    let test = mnemonic.find(|class| {
        let test: fn(f64, bool) -> bool = match class {
            "finite" => |number, _| number.is_finite(),
            "infinite" => |number, _| number.is_infinite(),
            "number" => |number, _| !number.is_nan(),
            "notanumber" => |number, _| number.is_nan(),
            "normal" => |number, normal| normal || number == 0.0,
            "subnormal" => |number, normal| !normal && number.is_finite() && number != 0.0,
            _ => return None,
        };
        Some(test)
    })?;
    plain(move |[a, ..]| test(format.read(a), format.is_normal(a)).into())
}
