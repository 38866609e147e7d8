//! Turns statements into operations: all but those on memory, which [`super::memory`] has.

use super::{
    code::{Callee, Instruction, Operation, Source},
    compute, memory,
    operands::Resolver,
    syntax::{Binding, Operand, Statement},
    types::{Mnemonic, Type},
};
use crate::compiler::{target::Space, terms::Declared};
use crate::tools::check::site::{Barrier, Problem, WarpOperation};
use smallvec::smallvec;

/// They change nothing that is modelled, whatever their modifiers and operands.
const IDLE: &[&str] = &[
    "applypriority",
    "brkpt",
    "createpolicy",
    "nanosleep",
    "pmevent",
    "prefetch",
    "prefetchu",
    "setmaxnreg",
    "stackrestore",
    "stacksave",
];

/// A declared instruction is held to its needs. Where its opcode is modelled, it also does what PTX
/// says, whatever it was declared to equal.
pub(super) fn instruction<'a>(
    resolver: &mut Resolver<'a, '_>,
    statement: &Statement<'a>,
    declared: &[Declared],
) -> Result<Instruction, String> {
    let mut decoded = decode_as(resolver, statement, &statement.mnemonic);
    let size_after = |it: &Declared| {
        let size = statement.mnemonic.strip_prefix(&it.opcode)?.strip_prefix('.')?;
        let ty = size.split_once('.').filter(|it| it.0.starts_with('v')).map_or(size, |it| it.1);
        Type::named(ty).map(|_| (*it, size))
    };
    // Two declarations may share an opcode, which is then right wherever either is.
    let mut needs = None;
    for (declared, size) in declared.iter().filter_map(size_after) {
        let plain = format!("{}.{size}", declared.plain_opcode());
        decoded = decoded.or_else(|_| decode_as(resolver, statement, &plain));
        let [invariant, uniform] = needs.unwrap_or([true; 2]);
        needs = Some([invariant && declared.needs.invariant, uniform && declared.needs.uniform]);
    }
    if let Some([invariant, uniform]) = needs
        && let Ok(Instruction {
            operation: Operation::Load(access, _) | Operation::Store(access, _),
            ..
        }) = &mut decoded
    {
        access.invariant |= invariant;
        access.uniform = uniform || statement.mnemonic.starts_with("ldu.");
    }
    decoded
}

fn decode_as<'a>(
    resolver: &mut Resolver<'a, '_>,
    statement: &Statement<'a>,
    mnemonic: &str,
) -> Result<Instruction, String> {
    (resolver.scope, resolver.special) = (statement.scope, None);
    let mut mnemonic = Mnemonic::new(mnemonic);
    let mut decode = || {
        let guard = statement
            .guard
            .as_ref()
            .map_or(Some(Source::Number(1)), |it| resolver.source(it, Type::unsigned(1)))?;
        let operands = statement.operands.as_ref()?;
        let text =
            Vec::from_iter(statement.text.trim_end_matches(';').split_whitespace()).join(" ");
        let mut instruction = Instruction {
            text,
            guard,
            operation: Operation::Nothing,
            results: smallvec![],
            operands: smallvec![],
            is_free: false,
        };
        let decoder = match mnemonic.name {
            "ld" | "ldu" | "st" | "atom" | "red" | "cp" => memory::decode,
            "bar" | "barrier" if !statement.mnemonic.contains(".warp") => barrier,
            "bar" | "shfl" | "vote" | "match" | "redux" | "elect" | "activemask" => warp,
            "cvta" | "isspacep" | "alloca" => address,
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "fence" | "membar"
            | "griddepcontrol" => control,
            name if IDLE.contains(&name) => return Some(instruction),
            _ => computation,
        };
        instruction.operation = decoder(resolver, &mut mnemonic, operands, &mut instruction)?;
        mnemonic.is_understood().then_some(instruction)
    };
    decode().ok_or_else(|| {
        resolver.problem.take().unwrap_or_else(|| {
            format!("its PTX has `{}`, which is not modelled", statement.mnemonic)
        })
    })
}

fn computation<'a>(
    resolver: &mut Resolver<'a, '_>,
    mnemonic: &mut Mnemonic,
    operands: &[Operand<'a>],
    into: &mut Instruction,
) -> Option<Operation> {
    let (computation, ty) = (compute::decode(mnemonic)?, *mnemonic.types.last()?);
    let (result, operands) = operands.split_first()?;
    into.results = resolver.results(result)?;
    if let ("mov", [Operand::List(parts)]) = (mnemonic.name, operands) {
        into.operands = resolver.sources(parts, ty)?;
        return ty.width().checked_div(parts.len() as u32).map(Operation::Pack);
    }
    // The forms of `min` and `max` with three operands are not modelled.
    let most = if matches!(mnemonic.name, "min" | "max") { 2 } else { 4 };
    into.operands = resolver.sources(operands, ty).filter(|sources| sources.len() <= most)?;
    match (into.results.len() as u32, mnemonic.name) {
        (1, _) => Some(Operation::Compute(computation)),
        (2, "setp") => Some(Operation::Spread(computation, 1)),
        (count @ 2.., "mov") => Some(Operation::Spread(computation, ty.width() / count)),
        _ => None,
    }
}

fn address<'a>(
    resolver: &mut Resolver<'a, '_>,
    mnemonic: &mut Mnemonic,
    operands: &[Operand<'a>],
    into: &mut Instruction,
) -> Option<Operation> {
    let (result, operands) = operands.split_first()?;
    into.results = resolver.results(result)?;
    into.operands = resolver.sources(operands, Type::unsigned(64))?;
    if mnemonic.name == "alloca" {
        return Some(Operation::Allocate);
    }
    let (space, _) = memory::space(mnemonic)?;
    Some(match (mnemonic.name, mnemonic.has("to")) {
        ("isspacep", _) => Operation::IsIn(space),
        (_, true) => Operation::Cast { from: Space::Generic, to: space },
        _ => Operation::Cast { from: space, to: Space::Generic },
    })
}

fn control<'a>(
    resolver: &mut Resolver<'a, '_>,
    mnemonic: &mut Mnemonic,
    operands: &[Operand<'a>],
    into: &mut Instruction,
) -> Option<Operation> {
    mnemonic.has("uni");
    Some(match (mnemonic.name, operands) {
        ("bra", [target]) => Operation::Jump(resolver.label(target)?),
        ("brx", [index, table]) if mnemonic.has("idx") => {
            let Binding::BranchTargets(names) = resolver.binding(table)? else { return None };
            into.operands.push(resolver.source(index, Type::unsigned(32))?);
            Operation::JumpTable(
                names
                    .iter()
                    .map(|name| resolver.label(&Operand::Name(name, 0)))
                    .collect::<Option<_>>()?,
            )
        }
        ("call", _) => {
            let (results, rest) = match operands {
                [Operand::List(results), rest @ ..] => (resolver.passed(results)?, rest),
                _ => (Vec::new(), operands),
            };
            let callee = match resolver.binding(rest.first()?)? {
                Binding::Function(name) => resolver
                    .linker
                    .callee(name)
                    .map_err(|problem| resolver.problem = Some(problem))
                    .ok()?,
                _ => {
                    into.operands.push(resolver.pointer(&rest[0])?.0);
                    Callee::Indirect
                }
            };
            let arguments = if let Some(Operand::List(arguments)) = rest.get(1) {
                resolver.passed(arguments)?
            } else {
                Vec::new()
            };
            Operation::Call { callee, results, arguments }
        }
        ("ret", []) => Operation::Return,
        ("exit", []) => Operation::Exit,
        ("trap", []) => Operation::Stop(Problem::Trap),
        ("griddepcontrol", []) if mnemonic.has("wait") => Operation::GridWait,
        ("griddepcontrol", []) if mnemonic.has("launch_dependents") => Operation::Nothing,
        ("fence" | "membar", _) => {
            mnemonic.ignore(|_| true);
            Operation::Fence
        }
        _ => return None,
    })
}

fn barrier<'a>(
    resolver: &mut Resolver<'a, '_>,
    mnemonic: &mut Mnemonic,
    operands: &[Operand<'a>],
    into: &mut Instruction,
) -> Option<Operation> {
    mnemonic.ignore(|modifier| matches!(modifier, "cta" | "aligned"));
    let barrier = match (
        mnemonic.one_of(&["sync", "arrive", "red"])?,
        mnemonic.one_of(&["popc", "and", "or"]),
    ) {
        ("sync", None) => Barrier::Sync,
        ("arrive", None) => Barrier::Arrive,
        ("red", Some("popc")) => Barrier::Count,
        ("red", Some("and")) => Barrier::All,
        ("red", Some("or")) => Barrier::Any,
        _ => return None,
    };
    let votes = !matches!(barrier, Barrier::Sync | Barrier::Arrive);
    if votes {
        into.results = resolver.results(operands.first()?)?;
    }
    into.operands = resolver.sources(&operands[votes.into()..], Type::unsigned(32))?;
    if into.operands.len() == 1 + usize::from(votes) {
        into.operands.insert(1, Source::Number(0));
    }
    Some(Operation::Barrier(barrier))
}

fn warp<'a>(
    resolver: &mut Resolver<'a, '_>,
    mnemonic: &mut Mnemonic,
    mut operands: &[Operand<'a>],
    into: &mut Instruction,
) -> Option<Operation> {
    let ty = mnemonic.types.first().copied().unwrap_or(Type::unsigned(32));
    let operation = match mnemonic.name {
        "activemask" => WarpOperation::Active,
        "elect" => WarpOperation::Elect,
        "redux" if ty.format().is_some() => return None,
        name => mnemonic.find(|mode| WarpOperation::named(name, mode))?,
    };
    if operation != WarpOperation::Sync {
        into.results = resolver.results(operands.split_off_first()?)?;
    }
    // Without a mask, it takes whichever lanes are there.
    let mask = if mnemonic.has("sync") {
        resolver.source(operands.split_off_last()?, ty)?
    } else {
        Source::Number(0)
    };
    into.operands = resolver.sources(operands, ty)?;
    into.operands.insert(0, mask);
    Some(Operation::Warp(operation, ty))
}
