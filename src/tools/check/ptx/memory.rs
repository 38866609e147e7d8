//! Decodes loads, stores, atomics and copies.

use super::{
    code::{Instruction, Operation, Source},
    compute::{self, Computation},
    operands::Resolver,
    syntax::{Binding, Operand},
    types::{Mnemonic, Type},
};
use crate::compiler::target::Space;
use crate::tools::check::site::Access;

/// Scopes and cache operators. Threads take turns, so none changes a result.
const HINTS: &[&str] = &[
    "ca", "cg", "cluster", "cs", "cta", "cv", "gpu", "lu", "mmio", "noftz", "sys", "wb", "weak",
    "wt",
];

/// The space that a mnemonic names, with what follows its `::`.
pub(super) fn space<'m>(mnemonic: &mut Mnemonic<'m>) -> Option<(Space, &'m str)> {
    mnemonic.find(|modifier| {
        let (name, part) = modifier.split_once("::").unwrap_or((modifier, ""));
        Some((Space::named(name)?, part))
    })
}

pub(super) fn decode<'a>(
    resolver: &mut Resolver<'a, '_>,
    mnemonic: &mut Mnemonic,
    mut operands: &[Operand<'a>],
    into: &mut Instruction,
) -> Option<Operation> {
    if mnemonic.has("L2::cache_hint") {
        operands.split_off_last()?;
    }
    mnemonic.ignore(|it| HINTS.contains(&it) || it.starts_with("L1::") || it.starts_with("L2::"));
    if mnemonic.name == "cp" {
        return copy(resolver, mnemonic, operands, into);
    }
    let (name, ty) = (mnemonic.name, *mnemonic.types.first()?);
    let lanes = mnemonic
        .find(|it| it.strip_prefix('v')?.parse().ok().filter(|lanes| [2, 4, 8].contains(lanes)))
        .unwrap_or(1_usize);
    if !matches!(name, "st" | "red") {
        into.results =
            resolver.results(operands.split_off_first()?).filter(|it| it.len() == lanes)?;
    }
    let order = mnemonic.one_of(&["volatile", "relaxed", "acquire", "release", "acq_rel"]);
    let (reads, writes) = (name != "st", !name.starts_with("ld"));
    let access = Access {
        reads,
        writes,
        volatile: order.is_some() && reads != writes,
        polls: reads && (writes || order.is_some()),
        synchronises: !matches!(order, None | Some("volatile" | "relaxed")),
        invariant: name == "ldu" || mnemonic.has("nc"),
        ..locate(
            resolver,
            space(mnemonic),
            operands.split_off_first()?,
            ty.bytes() * lanes as u64,
            into,
        )?
    };
    for operand in operands {
        into.operands.extend(resolver.sources(operand.elements(), ty)?);
    }
    match (reads, writes, into.operands.len() - 1) {
        (true, false, 0) => Some(Operation::Load(access, ty)),
        (false, _, count) if count == lanes => Some(Operation::Store(access, ty)),
        (true, true, 1..) if lanes == 1 => {
            Some(Operation::Atomic(access, ty, atomic(mnemonic, ty)?))
        }
        _ => None,
    }
}

/// Adds an address to the operands, and returns a plain read of it.
fn locate<'a>(
    resolver: &mut Resolver<'a, '_>,
    named: Option<(Space, &str)>,
    operand: &Operand<'a>,
    align: u64,
    into: &mut Instruction,
) -> Option<Access> {
    let Operand::Address(address) = operand else { return None };
    let (source, home) = resolver.pointer(address)?;
    into.operands.push(source);
    let in_kernel = resolver.function.is_kernel;
    let space = match (named, home) {
        (Some((Space::Param, "entry")), _) => Space::Param,
        // Any `.param` but a kernel's own is in local memory.
        (Some((Space::Param, part)), _)
            if part == "func" || !in_kernel || home == Some(Space::Local) =>
        {
            Space::Local
        }
        (Some((space, _)), _) | (None, Some(space)) => space,
        (None, None) => Space::Generic,
    };
    Some(Access { in_kernel, ..Access::plain(space, align, false) })
}

fn atomic(mnemonic: &mut Mnemonic, ty: Type) -> Option<Computation> {
    let name =
        mnemonic.one_of(&["add", "and", "or", "xor", "min", "max", "exch", "cas", "inc", "dec"])?;
    let work: fn([i128; 4]) -> i128 = match name {
        "exch" => |[_, new, ..]| new,
        "cas" => |[old, expected, new, _]| if old == expected { new } else { old },
        "inc" => |[old, limit, ..]| if old >= limit { 0 } else { old + 1 },
        "dec" => |[old, limit, ..]| if old == 0 || old > limit { limit } else { old - 1 },
        _ => {
            let mut plain = Mnemonic::new(name);
            plain.types.push(ty);
            return compute::decode(&mut plain);
        }
    };
    Some(Box::new(move |operands, _| work(operands.map(|operand| ty.read(operand))) as u64))
}

/// An asynchronous copy happens at once, so there is nothing to wait for.
fn copy<'a>(
    resolver: &mut Resolver<'a, '_>,
    mnemonic: &mut Mnemonic,
    operands: &[Operand<'a>],
    into: &mut Instruction,
) -> Option<Operation> {
    mnemonic.one_of(&["async"])?;
    if mnemonic.one_of(&["commit_group", "wait_group", "wait_all"]).is_some() {
        return Some(Operation::Nothing);
    }
    let [to, from, Operand::Integer(bytes @ (4 | 8 | 16)), limit @ ..] = operands else {
        return None;
    };
    let to = Access {
        reads: false,
        writes: true,
        ..locate(resolver, space(mnemonic), to, *bytes, into)?
    };
    let from = locate(resolver, space(mnemonic), from, *bytes, into)?;
    let read = match limit {
        [] => Source::Number(*bytes),
        // A predicate there has another meaning.
        [limit] if !matches!(resolver.binding(limit), Some(Binding::Register(it)) if it.bits == 1) => {
            resolver.source(limit, Type::unsigned(32))?
        }
        _ => return None,
    };
    into.operands.extend([Source::Number(*bytes), read]);
    Some(Operation::Copy { to, from })
}
