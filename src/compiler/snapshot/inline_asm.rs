//! What inline PTX may do, read from its text. What is not understood is unknown code.

use super::{
    asm_addresses::with_space,
    asm_text::{argument_numbers, instruction, operand_numbers, plain_text},
    lanes,
    mnemonics::{BLIND_WRITERS, DECLARATIONS, HANDING_ON, LOADS, REGISTERS_ONLY, STORES, among},
};
use crate::compiler::ir::{Effects, Operand};
use crate::compiler::target::Space;

const SYNCHRONISING: &[&str] = &["acq_rel", "acquire", "mmio", "release", "volatile"];

/// The effects of `template`, and of each of its `count` arguments.
pub(super) fn analyse(template: &str, constraints: &str, count: usize) -> (Effects, Vec<Operand>) {
    let text = plain_text(template);
    let waits = text.contains("griddepcontrol.wait") || text.contains("griddepcontrol.$");
    let casts_to_local = text.contains("cvta.to.local")
        || text.contains("cvta.to.$")
        || text.replace("isspacep.shared", "").contains("isspacep");
    let unknown =
        (Effects { waits, casts_to_local, ..Effects::UNKNOWN }, vec![Operand::EXPOSED; count]);
    let Some(arguments) = argument_numbers(constraints, count) else { return unknown };
    let lanes = lanes::of_asm(text.split(';').filter_map(instruction), &arguments);
    let mut effects = Effects { waits, casts_to_local, lanes, ..Effects::default() };
    // By operand number: whether it is used as data, and as the address of a write.
    let (mut data, mut written) = (Vec::new(), Vec::new());
    // A register that outlives the asm can hand a value to other asm, as memory can.
    let (outlives, declared) = declared_registers(&text);
    let mut stores = !constraints.contains('=') || outlives;
    for (mnemonic, operands) in text.split(';').filter_map(instruction) {
        let parts: Vec<_> =
            mnemonic.split('.').map(|part| part.split("::").next().unwrap_or(part)).collect();
        let has = |names: &[&str]| parts[1..].iter().any(|part| names.contains(part));
        let space = parts
            .iter()
            .copied()
            .find(|part| ["global", "shared", "local", "const", "param"].contains(part));
        let (addresses, rest) = split_addresses(operands);
        data.extend(operand_numbers(mnemonic).chain(operand_numbers(&rest)));
        stores |=
            named_results(operands).any(|name| !declared(name)) || among(HANDING_ON, parts[0]);
        effects.synchronises |= has(SYNCHRONISING);
        effects.writes_shared |= !addresses.is_empty()
            && !among(LOADS, parts[0])
            && (space != Some("global") || has(&["shared"]));
        let mut writes_through = |effects: &mut Effects, address: &str| {
            if space != Some("shared") {
                let numbers: Vec<_> =
                    operand_numbers(address.split('+').next().unwrap_or("")).collect();
                // An address from a register or a symbol that the text names could be any.
                effects.writes_blindly |= numbers.is_empty();
                written.extend(numbers);
            }
        };
        match parts[0] {
            // Its operands follow with no space between.
            _ if mnemonic.replace("${", "").contains([',', '{', '(', '%']) => return unknown,
            // A mnemonic that an operand completes could be anything.
            _ if mnemonic.contains('$') && !addresses.is_empty() || parts[0].contains('$') => {
                effects.unknown = true
            }
            "fence" | "griddepcontrol" | "membar" | "mbarrier" => effects.synchronises = true,
            "barrier" => effects.synchronises |= has(&["cluster"]),
            "cvta" => effects.makes_non_global_address |= !has(&["to", "global"]),
            "" if among(DECLARATIONS, parts[1]) => {}
            // `table[4]` has its base in front of the bracket.
            _ if operands.split(',').any(has_base_before_bracket) => return unknown,
            root if addresses.is_empty() && among(REGISTERS_ONLY, root) => {}
            _ if addresses.is_empty() => return unknown,
            "tcgen05" => stores = true,
            root if among(LOADS, root)
                || (["cp", "wmma"].contains(&root) && has(&["load", "prefetch"])) =>
            {
                effects.loads = true;
                effects.synchronises |= has(&["relaxed"]);
                // What is polled is written by others.
                if has(SYNCHRONISING) || has(&["relaxed"]) {
                    writes_through(&mut effects, addresses[0]);
                }
            }
            root if among(STORES, root)
                || root == "wmma"
                || (root == "cp" && space == Some("shared")) =>
            {
                stores = true;
                effects.loads |= root == "atom";
                writes_through(&mut effects, addresses[0]);
            }
            root if among(BLIND_WRITERS, root) => {
                stores = true;
                effects.writes_blindly = true;
            }
            _ => return unknown,
        }
    }
    // An operand that is computed with, or is an output, may hold another's address by then.
    let computed = |number: &usize| {
        data.contains(number) || !arguments.iter().any(|numbers| numbers[0] == *number)
    };
    effects.writes_blindly |= effects.loads && written.iter().any(computed);
    let any_address = effects.unknown || effects.writes_blindly || written.iter().any(computed);
    effects.writes_blindly |=
        written.iter().any(|number| !arguments.iter().any(|numbers| numbers.contains(number)));
    effects.stores = stores;
    let operand = |(index, numbers): (usize, &[usize; 2])| {
        let is_in = |list: &[usize]| numbers.iter().any(|number| list.contains(number));
        let captured = is_in(&data) || numbers[0] != numbers[1] || effects.unknown;
        Operand {
            byval: None,
            written: any_address || is_in(&written),
            captured,
            stored: captured && (stores || effects.unknown),
            takes: [Space::Global, Space::Shared]
                .map(|space| with_space(template, constraints, [index, count], space).is_some()),
        }
    };
    (effects, arguments.iter().enumerate().map(operand).collect())
}

pub(super) fn names_parameter(template: &str) -> bool {
    template.contains("_param_")
}

/// Whether it names a parameter of its function, or declares memory that all calls of that share.
pub(super) fn belongs_to_function(template: &str) -> bool {
    let declares = |(mnemonic, _): (&str, &str)| {
        [".const", ".global", ".shared"].iter().any(|space| mnemonic.starts_with(space))
    };
    names_parameter(template)
        || plain_text(template).split(';').filter_map(instruction).any(declares)
}

/// Whether it declares a register outside all braces, and a test for the names that it declares.
fn declared_registers(text: &str) -> (bool, impl Fn(&str) -> bool) {
    let (mut outlives, mut declared) = (false, Vec::new());
    for (at, _) in text.match_indices(".reg") {
        let count = |marks: [&str; 2]| -> usize {
            marks.iter().map(|mark| text[..at].matches(mark).count()).sum()
        };
        outlives |= count(["{", "$("]) <= count(["}", "$)"]);
        declared.extend(names(text[at..].split(';').next().unwrap_or("")));
    }
    // `r<4>` declares `r0` to `r3`.
    let declares = move |name: &str| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        declared.contains(&name) || (declared.contains(&stem) && text.contains(&format!("{stem}<")))
    };
    (outlives, declares)
}

/// The registers that an instruction's first operand names, if that is its result.
fn named_results(operands: &str) -> impl Iterator<Item = &str> {
    let operands = operands.trim_start();
    let end = if operands.starts_with('{') {
        "}"
    } else if operands.starts_with("$(") {
        "$)"
    } else {
        ","
    };
    let first = operands.split_once(end).map_or("", |(first, _)| first);
    names(if first.contains('[') { "" } else { first })
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || "_%$".contains(c)));
    words.filter(|word| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || "_%".contains(c)) && *word != "_"
    })
}

/// The texts between square brackets, and all the rest.
fn split_addresses(operands: &str) -> (Vec<&str>, String) {
    let mut pieces = operands.split('[');
    let mut rest = pieces.next().unwrap_or("").to_owned();
    let addresses = pieces.map(|piece| {
        let (address, after) = piece.split_once(']').unwrap_or((piece, ""));
        rest.push_str(after);
        address
    });
    (addresses.collect(), rest)
}

fn has_base_before_bracket(operand: &str) -> bool {
    operand.split_once('[').is_some_and(|(base, _)| !base.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn register_arithmetic_and_loads_are_known_code() {
        let (effects, operands) = analyse(
            "{ .reg .pred p; setp.ne.b32 p, $2, 0;\n @p ld.global.L1::no_allocate.b32 $0, [$1]; } // st [x]",
            "=r,l,r",
            2,
        );
        assert_eq!(effects, Effects { loads: true, ..Effects::default() });
        assert!(
            !operands[0].written
                && !operands[0].captured
                && operands[1].captured
                && !operands[1].stored
        );
    }

    #[test]
    fn a_store_writes_its_address_and_stores_its_data() {
        let (effects, operands) =
            analyse("again${:uid}: @$2 st.global.b64 [ $0 + 4 ], { $1 };", "l,l,b,~{memory}", 3);
        assert_eq!(effects, Effects { stores: true, ..Effects::default() });
        assert!(
            operands[0].written
                && !operands[0].stored
                && !operands[1].written
                && operands[1].stored
        );
    }

    #[test]
    fn writes_that_no_operand_names_are_blind() {
        for text in [
            "{.reg .b64 t; add.u64 t, $0, 8; st.u32 [t], 1;}",
            "sust.b.1d.b32.trap [$0, {0}], {1};",
            "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [$0, {0}], [$0];",
        ] {
            let (effects, operands) = analyse(text, "l", 1);
            assert!(effects.writes_blindly && operands[0].written, "{text}");
        }
    }

    #[test]
    fn an_unlisted_instruction_is_unknown_code() {
        for text in ["future;", "future.b32 [$0], 1;", "future.load [$0];", "stackrestore.u64 $0;"]
        {
            let (effects, operands) = analyse(text, "l", 1);
            assert!(effects.unknown && operands[0].written, "{text}");
        }
        for text in [".shared .b32 tile[4];", "cp.async.wait_all;", "bar.sync 1, 64;"] {
            assert!(!analyse(text, "", 0).0.unknown, "{text}");
        }
    }

    #[test]
    fn waits_fences_calls_and_conversions_are_seen() {
        assert!(analyse("griddepcontrol.wait;", "", 0).0.waits);
        assert!(analyse("griddepcontrol /* */ .wait;", "", 0).0.waits);
        assert!(analyse("ld.acquire.gpu.u32 $0, [$1];", "=r,l", 1).0.synchronises);
        assert!(analyse("L: call.uni f, ();", "", 0).0.unknown);
        assert!(analyse("cvta.shared.u64 $0, $1;", "=l,l", 1).0.makes_non_global_address);
        assert!(!analyse("cvta.to.shared.u64 $0, $1;", "=l,l", 1).0.makes_non_global_address);
    }
}
