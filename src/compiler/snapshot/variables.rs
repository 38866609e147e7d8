//! Reads what a module's variables hold at first, and who can get at them.

use crate::compiler::{
    ir::{Column, Content, Variable, VariableClass},
    target::Space,
};
use crate::llvm::{Layout, Linkage, Module, Opcode, Type, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A constant with more columns than this is no table.
const MOST_COLUMNS: usize = 256;

pub(super) fn read<'a>(
    module: &Module,
    variables: &[Value],
    numbers: &FxHashMap<Value, usize>,
    words_in_assembly: &dyn Fn() -> &'a FxHashSet<String>,
) -> Vec<Variable> {
    let is_shared = |variable: &Value| space_of(*variable) == Some(Space::Shared);
    let is_named_unseen = |variable: &Value| {
        is_named_in(words_in_assembly(), &variable.name()) || is_named_by_data(*variable)
    };
    // Some front ends define dynamic shared memory as an empty array.
    let is_dynamic = |it: &Value| {
        is_shared(it) && (it.is_declaration() || module.layout().size(it.value_type()) == 0)
    };
    let dynamic: Vec<_> = variables.iter().copied().filter(is_dynamic).collect();
    let dynamic_is_named_unseen = dynamic.iter().any(is_named_unseen);
    let class = |variable: &Value| match variable.initializer() {
        _ if is_dynamic(variable) => match dynamic_is_named_unseen {
            true => VariableClass::Open,
            false => VariableClass::DynamicShared { alone: dynamic.len() == 1 },
        },
        Some(value) if is_shared(variable) => {
            match (value.is_undefined() || value.is_zero()) && !is_named_unseen(variable) {
                true => VariableClass::Shared { zeroed: value.is_zero() },
                false => VariableClass::Open,
            }
        }
        Some(value)
            if variable.is_constant_variable()
                && value.ty().holds_pointer()
                && !is_replaceable(*variable)
                && !variable.is_externally_initialised() =>
        {
            columns(module.layout(), numbers, value)
                .map_or(VariableClass::Open, VariableClass::Table)
        }
        _ => VariableClass::Open,
    };
    let read = |it: &Value| Variable { constant: it.is_constant_variable(), class: class(it) };
    variables.iter().map(read).collect()
}

fn space_of(pointer: Value) -> Option<Space> {
    Space::from_number(pointer.ty().address_space()?)
}

fn is_replaceable(variable: Value) -> bool {
    use Linkage::*;
    variable.is_declaration()
        || matches!(
            variable.linkage(),
            LLVMWeakAnyLinkage | LLVMLinkOnceAnyLinkage | LLVMCommonLinkage
        )
}

/// A name that PTX cannot spell is printed with a `$` in it, as is none at all.
fn is_named_in(words: &FxHashSet<String>, name: &str) -> bool {
    match !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        true => words.contains(name),
        false => words
            .iter()
            .any(|word| word.contains("$$") || word.contains("_$") || word.contains("__unnamed")),
    }
}

/// Whether an initializer or an alias holds its address.
fn is_named_by_data(variable: Value) -> bool {
    let (mut pending, mut seen) = (vec![variable], FxHashSet::default());
    while let Some(constant) = pending.pop() {
        for user in constant.each_user().filter(|user| !user.is_instruction()) {
            if !user.is_global() {
                pending.extend(seen.insert(user).then_some(user));
            } else if !user.name().starts_with("llvm.") {
                return true;
            }
        }
    }
    false
}

/// Groups the members of a constant by their place in a row and by what they hold.
fn columns(layout: Layout, numbers: &FxHashMap<Value, usize>, whole: Value) -> Option<Vec<Column>> {
    let mut row = whole.ty();
    while row.kind() == TypeKind::Array {
        row = row.member(0);
    }
    let stride = layout.size(row).max(1);
    let mut found = BTreeMap::new();
    let mut pending = vec![(whole, 0)];
    while let Some((value, offset)) = pending.pop() {
        let ty = value.ty();
        if ty.is_aggregate() && ty.holds_pointer() && !value.is_zero() && !value.is_undefined() {
            for index in 0..ty.member_count() {
                pending.push((
                    value.constant_member(index)?,
                    offset + layout.member_offset(ty, index),
                ));
            }
            continue;
        }
        let content = match value.is_zero() {
            true => Content::Zero,
            false => address(numbers, value).unwrap_or(Content::Data),
        };
        let key = (offset % stride, layout.store_size(ty), content);
        let (first, last) = found.entry(key).or_insert((offset, offset));
        (*first, *last) = (offset.min(*first), offset.max(*last));
        if found.len() > MOST_COLUMNS {
            return None;
        }
    }
    let column =
        |((_, bytes, content), (first, last))| Column { first, last, stride, bytes, content };
    let columns: Vec<_> = found.into_iter().map(column).collect();
    columns.iter().any(|it| matches!(it.content, Content::Address { .. })).then_some(columns)
}

/// What a pointer points into, if it is a variable's address, moved within it or made generic.
fn address(numbers: &FxHashMap<Value, usize>, pointer: Value) -> Option<Content> {
    let mut base = pointer;
    loop {
        base = match base.opcode() {
            Some(Opcode::AddrSpaceCast) if space_of(base)? == Space::Generic => base.operand(0),
            Some(Opcode::Gep) if base.gep_flags() & 1 != 0 => base.operand(0),
            _ => break,
        };
    }
    let in_const_space = match (space_of(pointer)?, space_of(base)?) {
        (Space::Generic | Space::Global, Space::Generic | Space::Global) => false,
        (Space::Generic, Space::Const) => true,
        _ => return None,
    };
    Some(Content::Address { variable: *numbers.get(&base)?, in_const_space })
}

/// Whether an initializer, here or in another module, may hold an address that is not global.
pub(super) fn hold_non_global_address(layout: Layout, variables: &[Value]) -> bool {
    initializers_hold_non_global_address(variables)
        || variables.iter().any(|&variable| may_get_address_from_elsewhere(layout, variable))
}

fn initializers_hold_non_global_address(variables: &[Value]) -> bool {
    let data = variables.iter().filter(|variable| !variable.name().starts_with("llvm."));
    let mut pending: Vec<_> = data.filter_map(|variable| variable.initializer()).collect();
    let mut seen = FxHashSet::default();
    while let Some(constant) = pending.pop() {
        if constant.ty().address_space().is_some_and(|space| space > Space::Global.number())
            && !constant.is_zero()
        {
            return true;
        }
        if !constant.is_global() {
            pending.extend(constant.operands().filter(|&operand| seen.insert(operand)));
        }
    }
    false
}

/// Whether another module may initialise a variable, with the address of a constant for all we know.
fn may_get_address_from_elsewhere(layout: Layout, variable: Value) -> bool {
    let (ty, word_bytes) = (variable.value_type(), layout.pointer_bytes(0));
    // Some front ends declare all data as bytes.
    let may_be_address = |ty: Type| match ty.kind() {
        TypeKind::Int(bits) => bits == 8 || bits >= 8 * word_bytes,
        kind => matches!(kind, TypeKind::Pointer(_)),
    };
    is_replaceable(variable)
        && variable.is_used()
        && variable.ty().address_space() != Some(Space::Shared.number())
        && (!ty.is_sized()
            || (!(1..word_bytes.into()).contains(&layout.size(ty)) && ty.contains(&may_be_address)))
}
