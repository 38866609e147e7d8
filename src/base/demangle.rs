//! Symbol names as their authors wrote them.

use cpp_demangle::{DemangleOptions, Symbol};

/// The C++ or Rust name of a symbol, without its parameter types. Any other name stays as it is.
pub(crate) fn demangle(symbol: &str) -> String {
    // Rust's older scheme is also valid C++, but ends in a hash that only Rust's reader drops.
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    let cpp = || {
        // Without the prefix, a kernel named `f` would be read as the type `float`.
        let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok())??;
        parsed.demangle_with_options(&DemangleOptions::new().no_params().no_return_type()).ok()
    };
    rust.or_else(cpp).unwrap_or_else(|| symbol.into())
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn reads_cpp_and_rust_and_leaves_the_rest() {
        for (symbol, name) in [
            ("_Z5saxpyifPKfPf", "saxpy"),
            ("_ZN3sim4stepIfLi3EEEvPT_", "sim::step<float, 3>"),
            ("_ZN7kernels3add17h0123456789abcdefE", "kernels::add"),
            ("_RNvCs1234_7kernels3add", "kernels::add"),
            ("f", "f"),
            ("_Znonsense", "_Znonsense"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}
