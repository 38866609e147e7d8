//! `atomicAdd_block` and its kin. LLVM 22 has them only as intrinsics that print a generic `atom`.
//!
//! They become ordinary atomics, so that the rules can give them a space. That LLVM prints no
//! scope on an ordinary atomic, so each goes back as inline asm when the module is pinned.

use crate::compiler::target::Space;
use crate::llvm::{Builder, Module, Opcode, Place, RmwOp, Type, TypeKind, Value};

/// Metadata on such an atomic, with its scope and mnemonic; and an attribute of its function.
const MARK: &str = "ptxsat.scoped";

pub(crate) fn open(module: &Module) {
    let builder = module.builder();
    for intrinsic in module.functions() {
        let name = intrinsic.name();
        let Some(words) =
            name.strip_prefix("llvm.nvvm.atomic.").map(|rest| rest.split('.').collect::<Vec<_>>())
        else {
            continue;
        };
        let [operation, "gen", _, scope @ ("cta" | "sys"), ..] = words[..] else { continue };
        for call in intrinsic.users().into_iter().filter(|user| user.opcode() == Some(Opcode::Call))
        {
            let bytes = module.layout().store_size(call.ty());
            let Some((rmw, suffix)) = spelling(operation, call.ty(), bytes) else { continue };
            let arguments = call.arguments();
            let atomic = builder.before(call).relaxed_atomic(rmw, &arguments);
            atomic.set_metadata(
                module.metadata_kind(MARK),
                Some(module.metadata_node(&[scope, &format!("{operation}.{suffix}{}", 8 * bytes)])),
            );
            call.block().function().add_text_attribute(Place::Function, MARK, "");
            call.replace_uses_with(if rmw.is_some() { atomic } else { builder.extract(atomic, 0) });
            call.erase();
        }
    }
}

/// The `atomicrmw` operation, or `None` for a `cmpxchg`, and how the PTX type starts.
fn spelling(operation: &str, ty: Type, bytes: u64) -> Option<(Option<RmwOp>, &'static str)> {
    let float = ty.kind() == TypeKind::Float;
    let (rmw, letter) = match (operation, float, bytes) {
        _ if !float && !matches!(ty.kind(), TypeKind::Int(_)) => return None,
        ("add", true, 2) if ty.to_string() == "half" => (RmwOp::FAdd, "noftz.f"),
        ("add", true, 2) => (RmwOp::FAdd, "noftz.bf"),
        ("cas", false, 2) => return Some((None, "b")),
        (_, _, ..4 | 9..) => return None,
        ("add", true, _) => (RmwOp::FAdd, "f"),
        (_, true, _) => return None,
        ("cas", ..) => return Some((None, "b")),
        ("add", ..) => (RmwOp::Add, "u"),
        ("and", ..) => (RmwOp::And, "b"),
        ("or", ..) => (RmwOp::Or, "b"),
        ("xor", ..) => (RmwOp::Xor, "b"),
        ("exch", ..) => (RmwOp::Xchg, "b"),
        ("max", ..) => (RmwOp::Max, "s"),
        ("min", ..) => (RmwOp::Min, "s"),
        ("inc", _, 4) => (RmwOp::UIncWrap, "u"),
        ("dec", _, 4) => (RmwOp::UDecWrap, "u"),
        _ => return None,
    };
    Some((Some(rmw), letter))
}

pub(crate) fn pin(module: &Module, builder: &Builder, function: Value) {
    if !function.has_attribute(Place::Function, MARK) {
        return;
    }
    function.remove_attribute(Place::Function, MARK);
    let kind = module.metadata_kind(MARK);
    for atomic in function.instructions() {
        let words: Vec<_> = atomic
            .metadata(kind)
            .into_iter()
            .flat_map(Value::operands)
            .filter_map(Value::as_metadata_string)
            .collect();
        let [scope, mnemonic] = &words[..] else { continue };
        let mut arguments: Vec<_> = atomic.operands().collect();
        let space = match arguments[0].ty().address_space().and_then(Space::from_number) {
            Some(Space::Global) => ".global",
            Some(Space::Shared) => ".shared",
            _ => {
                let generic = module.pointer_type(Space::Generic.number());
                arguments[0] = builder.before(atomic).space_cast(arguments[0], generic);
                ""
            }
        };
        let ty = arguments[1].ty();
        let register =
            |value: &Value| match (value.ty().kind(), module.layout().store_size(value.ty())) {
                (_, 2) => "h",
                (TypeKind::Float, 4) => "f",
                (TypeKind::Float, _) => "d",
                (_, 4) => "r",
                _ => "l",
            };
        let constraints = format!(
            "={},{},~{{memory}}",
            register(&arguments[1]),
            arguments.iter().map(register).collect::<Vec<_>>().join(",")
        );

        let swaps = atomic.opcode() == Some(Opcode::CmpXchg);
        let template = format!(
            "atom.{scope}{space}.{mnemonic} $0, [$1], $2{};",
            if swaps { ", $3" } else { "" }
        );
        let old = builder.before(atomic).asm(ty, &template, &constraints, &arguments, true);
        // Only the old value of a `cmpxchg` is ever taken.
        atomic.replace_uses_with(if swaps {
            builder.insert(atomic.ty().poison(), old, 0)
        } else {
            old
        });
        atomic.erase();
    }
}
