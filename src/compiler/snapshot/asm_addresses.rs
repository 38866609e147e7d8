//! Generic loads, stores and atomics in inline PTX, to which a space can be added.

use super::{
    asm_text::{argument_numbers, instruction, operand_numbers},
    mnemonics::among,
};
use crate::compiler::target::Space;

/// These stand in front of the space.
const ORDERS: &str = "weak volatile relaxed acquire release acq_rel mmio cta cluster gpu sys";
const OPERATIONS: &str = "add and or xor exch cas min max inc dec noftz";
const CACHE_OPERATORS: &str = "ca cg cs lu cv wb wt";

/// `template` with `space` named wherever the argument is used. `None` unless it is used as
/// nothing but the address of accesses that have no space and can have this one.
pub(crate) fn with_space(
    template: &str,
    constraints: &str,
    [argument, count]: [usize; 2],
    space: Space,
) -> Option<String> {
    if !template.contains('[') || ["//", "/*", "\"", "$$"].iter().any(|it| template.contains(it)) {
        return None;
    }
    let [number, tied_to] = argument_numbers(constraints, count)?[argument];
    if number != tied_to {
        return None;
    }
    let (mut named, mut is_used) = (String::new(), false);
    for statement in template.split_inclusive(';') {
        let uses = operand_numbers(statement).filter(|&used| used == number).count();
        if uses == 0 {
            named += statement;
            continue;
        }
        let (mnemonic, operands) = instruction(statement)?;
        let address = operands.split_once('[')?.1.split_once(']')?.0;
        let (base, offset) = address.split_once('+').unwrap_or((address, "0"));
        if uses > 1 || base.trim() != format!("${number}") || !is_fixed(offset, constraints) {
            return None;
        }
        let start = statement.len() - operands.len() - mnemonic.len();
        let (before, after) =
            statement.split_at(start + place_of_space(mnemonic, operands, space)?);
        named += &format!("{before}.{space}{after}");
        is_used = true;
    }
    is_used.then_some(named)
}

/// A number, or an operand that is one.
fn is_fixed(offset: &str, constraints: &str) -> bool {
    let constraint = |number: &str| constraints.split(',').nth(number.parse().ok()?);
    match offset.trim().strip_prefix('$') {
        Some(number) => matches!(constraint(number), Some("n" | "i")),
        None => offset.trim().parse::<i32>().is_ok(),
    }
}

fn place_of_space(mnemonic: &str, operands: &str, space: Space) -> Option<usize> {
    let (root, modifiers) = mnemonic.split_once('.')?;
    let is_atomic = among("atom red", root);
    let is_type = |word: &str| {
        let size = word.trim_start_matches(['b', 'u', 's', 'f']).trim_end_matches("x2");
        size.len() < word.len() && among("8 16 32 64 128", size)
    };
    let fits = |word: &str| {
        let is_vector = among("v2 v4", word);
        let only_global = among(CACHE_OPERATORS, word)
            || among("mmio v8", word)
            || ["L1::", "L2::"].iter().any(|cache| word.starts_with(cache))
            || (is_vector && is_atomic);
        match only_global {
            true => space == Space::Global,
            false => is_vector || is_type(word) || among(ORDERS, word) || among(OPERATIONS, word),
        }
    };
    // More modifiers may follow a blank.
    let is_known = (is_atomic || among("ld st", root)) && !operands.trim_start().starts_with('.');
    let in_front = modifiers.split('.').take_while(|word| among(ORDERS, word));
    (is_known && modifiers.split('.').all(fits))
        .then(|| root.len() + in_front.map(|word| word.len() + 1).sum::<usize>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(template: &str, space: Space) -> Option<String> {
        with_space(template, "=r,l,l,n", [0, 3], space)
    }

    #[test]
    fn the_space_follows_the_order_and_the_scope() {
        let text =
            "{ @p ld.relaxed.gpu.u32 $0, [ $1 + 4 ]; red.add.u32 [$1+$3], 1; st.u8 [$2], 0; }";
        assert_eq!(
            named(text, Space::Shared).unwrap(),
            text.replace("gpu", "gpu.shared").replace("red.add", "red.shared.add")
        );
        assert_eq!(
            named("ld.cg.u32 $0, [$1];", Space::Global).unwrap(),
            "ld.global.cg.u32 $0, [$1];"
        );
    }

    #[test]
    fn any_other_use_of_the_address_keeps_it_generic() {
        for text in [
            "ld.global.u32 $0, [$1];",
            "ld .global.u32 $0, [$1];",
            "ld.u32 .global $0, [$1];",
            "st.u64 [$1], $1;",
            "st.u64 [$2], $1;",
            "ld.u32 $0, [$1]; add.u64 t, $1, 4;",
            "ld.u32 $0, [$1+$2];",
            "ld.u32 $0, [$2];",
            "ld.cg.u32 $0, [$1];",
            "st.async.weak.u32 [$1], 1, [$2];",
            "prefetch.L2 [$1];",
            "ld.u32 $0, [$2]; // ld.u32 $0, [$1];",
        ] {
            assert_eq!(named(text, Space::Shared), None, "{text}");
        }
        assert_eq!(with_space("ld.u64 $0, [$0];", "=l,0", [0, 1], Space::Global), None);
    }
}
