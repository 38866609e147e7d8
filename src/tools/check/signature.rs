//! A kernel's parameters, as the host sees them.

use super::address::space_numbered;
use crate::compiler::target::{Space, Target};
use crate::llvm::{Layout, Place, Type, TypeKind, Value};

/// A kernel parameter, as the host sees it.
#[derive(Clone, Debug)]
pub(super) struct Parameter {
    pub size: usize,
    pub align: u64,
    pub passing: Passing,
    pub fields: Vec<Field>,
    pub promises: Promises,
    /// Whether the host fills an integer's spare bits with its sign, or with zeros, if it must.
    pub extends_sign: Option<bool>,
}

impl Parameter {
    /// The space and size of the pointer that the type has at this offset.
    pub fn pointer_at(&self, offset: usize) -> Option<(Space, usize)> {
        self.fields.iter().find_map(|field| match field.kind {
            FieldKind::Pointer(space) if field.offset == offset => Some((space, field.size)),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Passing {
    Value,
    /// By the address of each thread's own copy.
    Private,
    /// By the address of the one copy in param space.
    InPlace,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub offset: usize,
    pub size: usize,
    pub kind: FieldKind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FieldKind {
    Int(u32),
    Float,
    Pointer(Space),
}

/// What attributes say of the memory behind a parameter.
#[derive(Clone, Copy, Default, Debug)]
pub(super) struct Promises {
    pub no_alias: bool,
    pub read_only: bool,
    pub non_null: bool,
    pub align: u64,
    pub dereferenceable: u64,
}

pub(super) fn parameters(
    layout: Layout,
    kernel: Value,
    target: &Target,
) -> Result<Vec<Parameter>, String> {
    let describe = |(index, value): (usize, Value)| {
        let place = Place::Parameter(index as u32);
        let has = |name| kernel.has_attribute(place, name);
        let number = |name| kernel.attribute(place, name).map_or(0, |found| found.number());
        let by_value = kernel.attribute(place, "byval").map(|found| found.ty());
        let ty = by_value.unwrap_or(value.ty());
        if !ty.is_sized() || layout.size(ty) > 1 << 20 {
            return Err(format!("it has a parameter of type {ty}"));
        }

        let passing = match by_value {
            None => Passing::Value,
            Some(_) if has("nvvm.grid_constant") && target.has_cvta_param() => Passing::InPlace,
            Some(_) => Passing::Private,
        };
        // `alignstack` is the one way to state less than the type's alignment.
        let align = match (number("alignstack"), by_value) {
            (0, Some(_)) => number("align").max(layout.param_align(ty)),
            (0, None) => layout.param_align(ty),
            (stated, _) => stated,
        };
        let mut fields = Vec::new();
        collect_fields(layout, ty, 0, &mut fields)?;
        Ok(Parameter {
            size: layout.size(ty) as usize,
            align,
            passing,
            fields,
            extends_sign: (has("signext") || has("zeroext")).then(|| has("signext")),
            promises: Promises {
                no_alias: has("noalias"),
                read_only: has("readonly") || has("readnone"),
                non_null: has("nonnull") || has("dereferenceable"),
                align: number("align"),
                dereferenceable: number("dereferenceable").max(number("dereferenceable_or_null")),
            },
        })
    };
    kernel.parameters().into_iter().enumerate().map(describe).collect()
}

fn collect_fields(
    layout: Layout,
    ty: Type,
    offset: usize,
    fields: &mut Vec<Field>,
) -> Result<(), String> {
    let kind = match ty.kind() {
        TypeKind::Int(bits) => FieldKind::Int(bits),
        TypeKind::Float => FieldKind::Float,
        TypeKind::Pointer(space) => FieldKind::Pointer(space_numbered(space)?),
        // Such lanes are packed, and any bits will do.
        TypeKind::Vector if layout.bits(ty.member(0)) != 8 * layout.size(ty.member(0)) => {
            return Ok(());
        }
        _ if layout.size(ty) == 0 => return Ok(()),
        _ => {
            return (0..ty.member_count()).try_for_each(|index| {
                let offset = offset + layout.member_offset(ty, index) as usize;
                collect_fields(layout, ty.member(index), offset, fields)
            });
        }
    };
    fields.push(Field { offset, size: layout.store_size(ty) as usize, kind });
    Ok(())
}
