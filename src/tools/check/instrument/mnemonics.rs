//! The PTX that defines an intrinsic, where this machine has none that agrees with it.

/// `None` for an intrinsic that is not known by this means.
pub(super) fn mnemonic(intrinsic: &str) -> Option<String> {
    let (name, ty) = intrinsic.strip_prefix("llvm.")?.rsplit_once('.')?;
    let Some(name) = name.strip_prefix("nvvm.") else {
        let operation = match name {
            "minnum" | "minimumnum" => "min",
            "maxnum" | "maximumnum" => "max",
            "minimum" => "min.NaN",
            "maximum" => "max.NaN",
            "exp2" => "ex2",
            "log2" => "lg2",
            "sin" | "cos" | "tanh" => name,
            _ => return None,
        };
        return Some(format!("{operation}.{ty}"));
    };
    let parts = Vec::from_iter(name.split('.').chain([ty]).filter(|&part| part != "ftz"));
    if let [conversion, rounding] = parts[..]
        && let Some((from, to)) = conversion.split_once('2')
    {
        let (from, to) = (type_named(from)?, type_named(to)?);
        return Some(format!(
            "cvt.{rounding}{}.{to}.{from}",
            if to.starts_with('f') { "" } else { "i" }
        ));
    }
    let (operation, modifiers) = (parts[0], parts.get(1..parts.len() - 1)?);
    let operation = match operation {
        "add" | "mul" | "div" | "fma" | "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "ex2"
        | "lg2" => operation,
        "fmin" | "fmax" | "fabs" => &operation[1..],
        "mulhi" => "mul.hi",
        "mul24" => "mul24.lo",
        "saturate" => "cvt.sat.T",
        "floor" => "cvt.rmi.T",
        "ceil" => "cvt.rpi.T",
        "trunc" => "cvt.rzi.T",
        _ => return None,
    };
    Some([&[operation], modifiers, &["T"]].concat().join(".").replace('T', type_named(ty)?))
}

/// Inline asm and its constraints, for an intrinsic that does more than compute. `bits` and
/// `is_float` describe its result.
pub(super) fn template(intrinsic: &str, bits: u64, is_float: bool) -> Option<(String, String)> {
    let words = Vec::from_iter(intrinsic.strip_prefix("llvm.nvvm.")?.split('.'));
    let (template, constraints) = match words[..] {
        ["atomic", "cas", "gen", ..] => (format!("atom.cas.b{bits} $0, [$1], $2, $3;"), "=l,l,l,l"),
        ["atomic", operation, "gen", ..] => {
            let letter = match operation {
                _ if words.contains(&"bf16") => "bf",
                _ if is_float => "f",
                "min" | "max" => "s",
                _ => "u",
            };
            (format!("atom.{operation}.{letter}{bits} $0, [$1], $2;"), "=l,l,l")
        }
        ["barrier", "cta", "red", operation, .., "all"] => {
            (format!("bar.red.{operation}.u32 $0, $1, $2;"), "=r,r,b")
        }
        ["match", mode @ "any", "sync", ty] => {
            (format!("match.{mode}.sync.b{} $0, $2, $1;", ty.get(1..)?), "=r,r,l")
        }
        ["activemask"] => ("activemask.b32 $0;".into(), "=r"),
        ["prmt"] => ("prmt.b32 $0, $1, $2, $3;".into(), "=r,r,r,r"),
        _ => return None,
    };
    Some((template, constraints.into()))
}

fn type_named(suffix: &str) -> Option<&str> {
    Some(match suffix {
        "f" => "f32",
        "d" => "f64",
        "i" => "s32",
        "ui" => "u32",
        "ll" => "s64",
        "ull" => "u64",
        "f16" | "bf16" | "f32" | "f64" => suffix,
        _ => return None,
    })
}
