//! The PTX instruction that defines an intrinsic, where this machine has none that agrees with it.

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
