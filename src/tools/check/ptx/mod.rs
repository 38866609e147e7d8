//! An interpreter of PTX: it reads a module, decodes what one kernel reaches, and executes that.

mod code;
mod compute;
mod decode;
mod free;
mod link;
mod memory;
mod operands;
mod parse;
mod syntax;
mod thread;
mod together;
mod tokens;
mod types;

pub(super) use code::Code;
pub(super) use compute::{Computation, Unit, computation};
pub(super) use thread::{Execution, PtxThread};

use super::{
    address::AddressMap,
    site::{Action, Problem, Site},
    symbols::{Outline, Symbols},
};
use crate::compiler::terms::Declared;
use code::{Callee, Instruction, Operation, Source};
use link::Linker;
use operands::Resolver;

pub(super) struct Linked {
    pub code: Code,
    pub sites: Vec<Site>,
    pub symbols: Symbols,
    /// The size and alignment of each of the kernel's parameters.
    pub parameters: Vec<(u64, u64)>,
}

/// `symbols` has the addresses that are taken already. The error says why the kernel cannot be run.
pub(super) fn link(
    text: &str,
    kernel: &str,
    outline: &Outline,
    map: AddressMap,
    symbols: Symbols,
    declared: &[Declared],
) -> Result<Linked, String> {
    let module = parse::parse(text);
    let is_wanted = |name: &str| outline.get(name).is_some_and(|symbol| symbol.name == kernel);
    let found =
        module.functions.iter().find(|(name, function)| function.is_kernel && is_wanted(name));
    let (name, entry) =
        found.ok_or("it was not found in the PTX, or its parameters cannot be read")?;
    let parameters = Vec::from_iter(
        entry.variables[..entry.parameter_count].iter().map(|it| (it.size, it.align)),
    );
    let launched = map.parameter_addresses(parameters.iter().copied());

    let (code, sites, symbols) =
        decode_from(name, &module, outline, map, symbols, launched, declared)?;
    Ok(Linked { code, sites, symbols, parameters })
}

/// Inline asm by itself, whose operands are the first registers that `body` declares. Returns what
/// each of its sites does.
pub(super) fn fragment(
    body: &str,
    map: AddressMap,
    first_site: usize,
) -> Result<(Code, Vec<Action>), String> {
    let text = format!(".func fragment() {{ {body}\n; ret; }}");
    let module = parse::parse(&text);
    if !module.variables.is_empty() || !module.functions.contains_key("fragment") {
        return Err("its inline asm declares variables".into());
    }
    let (mut code, sites, _) = decode_from(
        "fragment",
        &module,
        &Outline::default(),
        map,
        Symbols::default(),
        Vec::new(),
        &[],
    )?;
    code.functions.iter_mut().for_each(|function| function.first_site += first_site);
    Ok((code, sites.into_iter().map(|site| site.action).collect()))
}

/// `launched` has the generic addresses of a kernel's parameters.
fn decode_from<'a>(
    entry: &'a str,
    module: &'a syntax::Module<'a>,
    outline: &'a Outline,
    map: AddressMap,
    symbols: Symbols,
    mut launched: Vec<u64>,
    declared: &[Declared],
) -> Result<(Code, Vec<Site>, Symbols), String> {
    let code = Code { functions: Vec::new(), callable: Vec::new() };
    let mut linker = Linker {
        module,
        outline,
        map,
        symbols,
        code,
        reached: vec![entry],
        placed: <_>::default(),
    };
    let mut sites = Vec::new();
    while let Some(&name) = linker.reached.get(linker.code.functions.len()) {
        let (index, function) = (linker.code.functions.len(), &module.functions[name]);
        let (mut resolver, mut decoded) =
            Resolver::new(&mut linker, function, &std::mem::take(&mut launched));
        (decoded.name, decoded.first_site) = (name.into(), sites.len());
        for (position, statement) in function.statements.iter().enumerate() {
            let instruction = decode::instruction(&mut resolver, statement, declared)?;
            let action = resolver.special.map_or_else(|| action(&instruction), Action::Register);
            sites.push(Site { action, function: index, instruction: Some(position) });
            decoded.instructions.push(instruction);
        }
        // LLVM leaves nothing after code that cannot be reached.
        sites.push(Site {
            action: Action::Tick,
            function: index,
            instruction: Some(function.statements.len()),
        });
        decoded.instructions.push(Instruction {
            text: "}".into(),
            guard: Source::Number(1),
            operation: Operation::Stop(Problem::Trap),
            results: <_>::default(),
            operands: <_>::default(),
            is_free: false,
        });
        free::mark(&mut decoded, &function.statements);
        linker.code.functions.push(decoded);
    }
    if sites.iter().any(|site| site.action.access().is_some_and(|access| access.uniform)) {
        for function in &mut linker.code.functions {
            function.meeting_points = together::meeting_points(&function.instructions);
        }
    }
    Ok((linker.code, sites, linker.symbols))
}

/// What the search for launches needs to know of an instruction.
fn action(instruction: &Instruction) -> Action {
    match instruction.operation {
        _ if instruction.passes_argument() => Action::Tick,
        Operation::Load(access, _)
        | Operation::Store(access, _)
        | Operation::Atomic(access, ..) => Action::Access(access, access.align),
        Operation::Copy { to, from } => Action::Copy { to, from },
        Operation::Barrier(kind) => Action::Barrier(kind),
        Operation::Warp(operation, _) => Action::Warp(operation),
        Operation::Call { callee: Callee::External(external), .. } => Action::Call(external),
        _ => Action::Tick,
    }
}
