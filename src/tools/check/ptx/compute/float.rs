//! Floating-point arithmetic. Every format fits in an `f64`, and is rounded from one.
//!
//! LLVM may fuse a multiply with an add, and may pick approximate instructions. So that neither
//! choice shows as a wrong result, `fma.rn` rounds twice, and an approximation is exact.

use super::unit::{Computation, Unit, plain, stateful};
use crate::tools::check::ptx::types::{Format, Mnemonic, Type, low_bits};
use rustc_apfloat::{Float, FloatConvert, Round, ieee};

/// Runs the expression with `$F` as the format's type in `rustc_apfloat`.
macro_rules! in_format {
    ($format:expr, $F:ident => $work:expr) => {
        match $format {
            Format::Half => {
                type $F = ieee::Half;
                $work
            }
            Format::Brain => {
                type $F = ieee::BFloat;
                $work
            }
            Format::Single => {
                type $F = ieee::Single;
                $work
            }
            Format::Double => {
                type $F = ieee::Double;
                $work
            }
        }
    };
}

fn soft(number: f64) -> ieee::Double {
    ieee::Double::from_bits(number.to_bits().into())
}

fn hard(number: ieee::Double) -> f64 {
    f64::from_bits(number.to_bits() as u64)
}

impl Format {
    fn bits(self) -> u32 {
        in_format!(self, F => F::BITS as u32)
    }

    fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub(super) fn read(self, register: u64) -> f64 {
        match self {
            Self::Single => f32::from_bits(register as u32).into(),
            Self::Double => f64::from_bits(register),
            _ => {
                in_format!(self, F => hard(F::from_bits(low_bits(register, 16).into()).convert(&mut false).value))
            }
        }
    }

    fn round(self, number: f64, round: Round) -> u64 {
        match (self, round) {
            (Self::Single, Round::NearestTiesToEven) => (number as f32).to_bits().into(),
            (Self::Double, _) => number.to_bits(),
            _ => {
                in_format!(self, F => FloatConvert::<F>::convert_r(soft(number), round, &mut false).value.to_bits() as u64)
            }
        }
    }

    pub(super) fn round_integer(self, number: i128, round: Round) -> f64 {
        self.read(in_format!(self, F => F::from_i128_r(number, round).value.to_bits() as u64))
    }

    pub(super) fn largest(self) -> f64 {
        self.read(in_format!(self, F => F::largest().to_bits() as u64))
    }

    pub(super) fn is_normal(self, register: u64) -> bool {
        in_format!(self, F => F::from_bits(low_bits(register, self.bits()).into()).is_normal())
    }
}

/// How a result is made to fit its format.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    pub format: Format,
    pub round: Round,
    saturates: bool,
    rectifies: bool,
}

impl Finish {
    pub fn new(mnemonic: &mut Mnemonic, format: Format) -> Self {
        let round = match mnemonic.one_of(&["rn", "rz", "rm", "rp", "approx", "full"]) {
            Some("rz") => Round::TowardZero,
            Some("rm") => Round::TowardNegative,
            Some("rp") => Round::TowardPositive,
            _ => Round::NearestTiesToEven,
        };
        Self { format, round, saturates: mnemonic.has("sat"), rectifies: mnemonic.has("relu") }
    }

    pub fn apply(self, number: f64, unit: &Unit) -> u64 {
        if number.is_nan() && !self.saturates {
            let quiet = in_format!(self.format, F => F::NAN.to_bits() as u64);
            return low_bits((self.format.sign() - 1) ^ unit.leeway, self.format.bits()) | quiet;
        }
        let number = match number {
            _ if !(self.saturates || self.rectifies) => number,
            _ if number > 0.0 => {
                if self.saturates {
                    number.min(1.0)
                } else {
                    number
                }
            }
            _ => 0.0,
        };
        self.format.round(number, self.round)
    }
}

/// The bits of a literal of `width` bits, as an operand of a type.
pub(in crate::tools::check::ptx) fn literal(width: u32, bits: u64, ty: Type) -> u64 {
    let written = if width == 32 { Format::Single } else { Format::Double };
    match ty.format().filter(|&format| format != written) {
        Some(format) => format.round(written.read(bits), Round::NearestTiesToEven),
        None => bits,
    }
}

pub(super) fn decode(mnemonic: &mut Mnemonic, format: Format) -> Option<Computation> {
    let (finish, sign) = (Finish::new(mnemonic, format), format.sign());
    let round = finish.round;
    let of = |work: Box<dyn Fn([f64; 3]) -> f64>| {
        stateful(move |[a, b, c, _], unit| {
            finish.apply(work([a, b, c].map(|it| format.read(it))), unit)
        })
    };
    let unary = |work: fn(f64) -> f64| of(Box::new(move |[a, ..]| work(a)));
    let binary =
        |work: fn(ieee::Double, ieee::Double, Round) -> rustc_apfloat::StatusAnd<ieee::Double>| {
            of(Box::new(move |[a, b, _]| hard(work(soft(a), soft(b), round).value)))
        };
    match mnemonic.name {
        "abs" => plain(move |[a, ..]| a & !sign),
        "neg" => plain(move |[a, ..]| a ^ sign),
        "copysign" => plain(move |[a, b, ..]| a & sign | b & !sign),
        "add" => binary(Float::add_r),
        "sub" => binary(Float::sub_r),
        "mul" => binary(Float::mul_r),
        "div" => binary(Float::div_r),
        "rcp" => binary(|a, _, round| soft(1.0).div_r(a, round)),
        "fma" | "mad" if round == Round::NearestTiesToEven => {
            of(Box::new(move |[a, b, c]| format.read(format.round(a * b, round)) + c))
        }
        "fma" | "mad" => {
            of(Box::new(move |[a, b, c]| hard(soft(a).mul_add_r(soft(b), soft(c), round).value)))
        }
        "sqrt" => of(Box::new(move |[a, ..]| square_root(a, round))),
        "rsqrt" => unary(|a| 1.0 / a.sqrt()),
        "sin" => unary(f64::sin),
        "cos" => unary(f64::cos),
        "tanh" => unary(f64::tanh),
        "ex2" => unary(f64::exp2),
        "lg2" => unary(f64::log2),
        "min" | "max" => {
            let (least, keeps_nan) = (mnemonic.name == "min", mnemonic.has("NaN"));
            of(Box::new(move |[a, b, _]| match (a.is_nan(), b.is_nan()) {
                (false, false) => {
                    if a.total_cmp(&b).is_lt() == least {
                        a
                    } else {
                        b
                    }
                }
                _ if keeps_nan => f64::NAN,
                (true, _) => b,
                (false, true) => a,
            }))
        }
        _ => None,
    }
}

fn square_root(number: f64, round: Round) -> f64 {
    let nearest = number.sqrt();
    let excess = nearest.mul_add(nearest, -number);
    match round {
        Round::TowardPositive if excess < 0.0 => nearest.next_up(),
        Round::TowardNegative | Round::TowardZero if excess > 0.0 => nearest.next_down(),
        _ => nearest,
    }
}
