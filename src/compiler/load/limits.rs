//! Limits on a module: ours on nesting and size, and the GPU's on parameters.

use crate::compiler::target::{PtxVersion, SMALL_PARAMETER_BYTES, Target};
use crate::llvm::{Layout, Module, Opcode, Place, Type, TypeKind, Value};
use memchr::{memchr, memchr_iter};
use rustc_hash::FxHashMap;

const MAX_NESTING: usize = 1000;
/// The back end gives each scalar of a value its own register and instructions.
const MAX_SCALARS_IN_VALUE: u64 = 1 << 16;
const MAX_BY_VALUE_BYTES: u64 = 1 << 20;
/// The back end builds an initial value in memory, and prints each byte.
const MAX_INITIALISED_BYTES: u64 = 256 << 20;

const MAX_PARAMETER_BYTES: u64 = 32764;
const LARGE_PARAMETER_PTX: u32 = 81;
const LARGE_PARAMETER_SM: u32 = 70;

/// Brackets, and what starts a text in which they do not count.
const IS_MARK: [bool; 256] = {
    let (marks, mut table, mut at) = (b"\";([{<)]}>", [false; 256], 0);
    while at < marks.len() {
        table[marks[at] as usize] = true;
        at += 1;
    }
    table
};

/// LLVM's parser recurses into brackets. The error starts with a line number.
pub(super) fn check_nesting(text: &[u8]) -> Result<(), String> {
    let (mut depth, mut at) = (0_usize, 0);
    let next = |wanted, from: usize| memchr(wanted, &text[from..]).map_or(text.len(), |n| from + n);
    let first_mark = |rest: &[u8]| rest.iter().position(|&byte| IS_MARK[usize::from(byte)]);
    while let Some(skipped) = text.get(at..).and_then(first_mark) {
        at += skipped;
        match text[at] {
            b'"' => at = next(b'"', at + 1),
            b';' => at = next(b'\n', at),
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            _ => depth = depth.saturating_sub(1),
        }
        if depth > MAX_NESTING {
            let line = text[..at].split(|&byte| byte == b'\n').count();
            return Err(format!("{line}: brackets nest deeper than the limit of {MAX_NESTING}"));
        }
        at += 1;
    }
    check_named_types(text)
}

/// At each named type the parser walks all the types inside it, so a long chain takes hours.
fn check_named_types(text: &[u8]) -> Result<(), String> {
    let mut depths = FxHashMap::<&str, usize>::default();
    let starts = [0].into_iter().chain(memchr_iter(b'\n', text).map(|end| end + 1));
    // Instructions start with a name too, but LLVM indents them.
    for (number, start) in (1..).zip(starts).filter(|&(_, start)| text.get(start) == Some(&b'%')) {
        let line = text[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        let Some((defined, body)) =
            str::from_utf8(line).ok().and_then(|line| line.split_once(" = type"))
        else {
            continue;
        };
        let members = body.split('%').skip(1).filter_map(|rest| depths.get(leading_name(rest)));
        let depth = members.max().map_or(1, |deepest| deepest + 1);
        if depth > MAX_NESTING {
            return Err(format!("{number}: types nest deeper than the limit of {MAX_NESTING}"));
        }
        depths.insert(leading_name(&defined[1..]), depth);
    }
    Ok(())
}

fn leading_name(text: &str) -> &str {
    let name = match text.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text.split([' ', ',', '}', ']', '>', '*']).next(),
    };
    name.unwrap_or_default()
}

/// Refuses what would keep the back end busy for hours, or use all memory.
pub(super) fn check_sizes(module: &Module) -> Result<(), String> {
    let mut counted = FxHashMap::default();
    for function in module.functions() {
        check_function(module, function, &mut counted)
            .map_err(|cause| format!("in function `{}`, {cause}", function.name()))?;
    }
    for variable in module.variables() {
        let initial =
            variable.initializer().filter(|value| !value.is_zero() && !value.is_undefined());
        if initial.is_some_and(|value| module.layout().size(value.ty()) > MAX_INITIALISED_BYTES) {
            let (name, limit) = (variable.name(), MAX_INITIALISED_BYTES >> 20);
            return Err(format!("the initial value of `{name}` is over the limit of {limit} MiB"));
        }
    }
    Ok(())
}

fn check_function(
    module: &Module,
    function: Value,
    counted: &mut FxHashMap<Type, u64>,
) -> Result<(), String> {
    let mut check = |ty: Type| match scalars(ty, 0, counted) {
        Some(..=MAX_SCALARS_IN_VALUE) => Ok(()),
        Some(_) => Err(format!(
            "a value has more scalars than the limit of {MAX_SCALARS_IN_VALUE}; keep it in memory"
        )),
        None => Err(format!("a type nests deeper than the limit of {MAX_NESTING}")),
    };
    check(function.value_type().return_type())?;
    function.parameters().into_iter().try_for_each(|parameter| check(parameter.ty()))?;
    for instruction in function.instructions() {
        check(instruction.ty())?;
        // A constant that is stored or passed is the result of no instruction.
        match instruction.opcode() {
            Some(Opcode::Store) => check(instruction.operand(0).ty())?,
            Some(Opcode::Call) => {
                for (index, argument) in (0..).zip(instruction.arguments()) {
                    check(argument.ty())?;
                    let is_pointer = argument.ty().address_space().is_some();
                    let byval =
                        is_pointer.then(|| instruction.attribute(Place::Parameter(index), "byval"));
                    let bytes = byval.flatten().map_or(0, |byval| module.layout().size(byval.ty()));
                    if bytes > MAX_BY_VALUE_BYTES {
                        return Err(format!(
                            "a call passes {bytes} bytes by value, over the limit of {MAX_BY_VALUE_BYTES}"
                        ));
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// None for a type that nests too deeply.
fn scalars(ty: Type, depth: usize, counted: &mut FxHashMap<Type, u64>) -> Option<u64> {
    let members = match ty.kind() {
        TypeKind::Struct | TypeKind::Array | TypeKind::Vector => ty.member_count(),
        TypeKind::Int(bits) => return Some(bits.div_ceil(64).into()),
        _ => return Some(1),
    };
    if let Some(&count) = counted.get(&ty) {
        return Some(count);
    }
    if depth >= MAX_NESTING {
        return None;
    }
    let mut member = |index| scalars(ty.member(index), depth + 1, counted);
    let count = match ty.kind() {
        TypeKind::Struct => {
            (0..members).try_fold(0, |sum: u64, index| Some(sum.saturating_add(member(index)?)))?
        }
        _ => member(0)?.saturating_mul(members),
    };
    counted.insert(ty, count);
    Some(count)
}

/// The oldest PTX version that holds every kernel's parameters; 0 if any does.
pub(super) fn ptx_for_parameters(
    module: &Module,
    target: &Target,
    asked_ptx: Option<u32>,
) -> Result<u32, String> {
    let mut needed = 0;
    for kernel in module.functions().into_iter().filter(|function| function.is_kernel()) {
        let bytes = parameter_bytes(module.layout(), kernel);
        let over = |limit, remedy: &str| {
            let name = kernel.name();
            Err(format!(
                "kernel `{name}` has {bytes} bytes of parameters, over the limit of {limit}{remedy}"
            ))
        };
        if bytes <= SMALL_PARAMETER_BYTES {
            continue;
        } else if bytes > MAX_PARAMETER_BYTES {
            return over(MAX_PARAMETER_BYTES, "; pass a pointer to the data");
        } else if target.sm < LARGE_PARAMETER_SM {
            let remedy = format!(" for {}; more needs sm_{LARGE_PARAMETER_SM}", target.arch);
            return over(SMALL_PARAMETER_BYTES, &remedy);
        } else if let Some(asked @ ..LARGE_PARAMETER_PTX) = asked_ptx {
            let (asked, needed) = (PtxVersion(asked), PtxVersion(LARGE_PARAMETER_PTX));
            return over(SMALL_PARAMETER_BYTES, &format!(" for PTX {asked}; more needs {needed}"));
        }
        needed = LARGE_PARAMETER_PTX;
    }
    Ok(needed)
}

pub(crate) fn parameter_bytes(layout: Layout, kernel: Value) -> u64 {
    (0..).zip(kernel.parameters()).fold(0, |end: u64, (index, parameter)| {
        let attribute = |name| kernel.attribute(Place::Parameter(index), name);
        let ty = attribute("byval").map_or(parameter.ty(), |byval| byval.ty());
        if !ty.is_sized() {
            return end;
        }
        let stated = attribute("byval").and(attribute("align")).map_or(1, |it| it.number());
        let align = attribute("alignstack").map_or(layout.align(ty).max(stated), |it| it.number());
        end.checked_next_multiple_of(align).unwrap_or(end).saturating_add(layout.size(ty))
    })
}
