//! One kernel with all that it reaches, compiled for this machine.

use super::{
    address::{AddressMap, space_numbered},
    constants::Symbols,
    instrument::Instrumenter,
    site::{Role, Site},
};
use crate::compiler::target::Space;
use crate::llvm::{
    Layout, Module, Place, Type, TypeKind, Value,
    host::{Code, Host},
};
use std::rc::Rc;

/// A kernel parameter, as the host sees it.
#[derive(Clone, Debug)]
pub(super) struct Parameter {
    pub size: usize,
    pub align: u64,
    pub passing: Passing,
    pub fields: Vec<Field>,
    pub promises: Promises,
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

pub(super) struct Program {
    pub role: Role,
    pub code: Code,
    pub sites: Vec<Site>,
    pub map: AddressMap,
    pub symbols: Symbols,
    pub parameters: Vec<Parameter>,
    /// The address that the kernel sees of each export after the first.
    pub callable: Vec<u64>,
    /// From `reqntid`, and the product of `maxntid`.
    pub required_block: Option<[u32; 3]>,
    pub most_threads: u32,
    function_names: Vec<String>,
    bitcode: Rc<[u8]>,
}

impl Program {
    /// The error says why the kernel cannot be run.
    pub fn compile(
        bitcode: Rc<[u8]>,
        kernel: &str,
        role: Role,
        symbols: Symbols,
    ) -> Result<Self, String> {
        let host = Host::get()?;
        let module = Module::parse("", &bitcode)?;
        module.strip_to_code()?;
        let kernel = module.function(kernel).ok_or("the module has no such kernel")?;
        let parameters = parameters(module.layout(), kernel, role)?;
        let map = AddressMap::new(module.layout());
        let required_block = dimensions(kernel, "nvvm.reqntid");
        let most_threads = dimensions(kernel, "nvvm.maxntid")
            .map_or(1024, |most| most.into_iter().fold(1, u32::saturating_mul));
        let done = host.with_layout(|host_layout| {
            Instrumenter::new(&module, host_layout, symbols).run(kernel, &parameters)
        })?;
        let code = host.load(&module, &done.exports)?;
        Ok(Self {
            role,
            code,
            sites: done.sites,
            map,
            symbols: done.symbols,
            parameters,
            callable: done.callable,
            required_block,
            most_threads,
            function_names: done.function_names,
            bitcode,
        })
    }

    /// The instruction of the first of these sites, and the rules that any of them names.
    pub fn describe(&self, sites: &[usize]) -> (Option<String>, Vec<String>) {
        let Ok(module) = Module::parse("", &self.bitcode) else { return (None, Vec::new()) };
        let bodies: Vec<_> = (self.function_names.iter())
            .map(|name| module.function(name).map(Value::instructions).unwrap_or_default())
            .collect();
        let find = |site: &Site| bodies[site.function].get(site.instruction?).copied();
        let mut sites = sites.iter().filter_map(|&site| self.sites.get(site)).peekable();
        let text = sites.peek().map(|site| {
            let name = &self.function_names[site.function];
            let Some(instruction) = find(site) else { return format!("the entry of @{name}") };
            let text = instruction.to_string();
            let text = text.split(", !").next().unwrap_or_default();
            let source = (instruction.source_location())
                .map_or(String::new(), |(file, line, column)| format!(" ({file}:{line}:{column})"));
            format!("`{text}` in @{name}{source}")
        });
        let kind = module.metadata_kind("ptxsat.rules");
        let nodes = sites.filter_map(|site| find(site)?.metadata(kind));
        (text, nodes.flat_map(Value::operands).filter_map(Value::as_metadata_string).collect())
    }
}

fn dimensions(kernel: Value, attribute: &str) -> Option<[u32; 3]> {
    let text = kernel.attribute(Place::Function, attribute)?.text();
    let mut sizes = text.split(',').map(|size| size.trim().parse().unwrap_or(1).max(1));
    Some([(); 3].map(|()| sizes.next().unwrap_or(1)))
}

fn parameters(layout: Layout, kernel: Value, role: Role) -> Result<Vec<Parameter>, String> {
    let describe = |(index, value): (usize, Value)| {
        let place = Place::Parameter(index as u32);
        let has = |name| kernel.has_attribute(place, name);
        let number = |name| kernel.attribute(place, name).map_or(0, |found| found.number());
        let by_value = kernel.attribute(place, "byval").map(|found| found.ty());
        let ty = by_value.unwrap_or(value.ty());
        if !ty.is_sized() || layout.size(ty) > 1 << 20 {
            return Err(format!("it has a parameter of type {ty}"));
        }
        // A function that is not optimised may be left as it was, to LLVM's own lowering.
        let planned = role == Role::Lowered && !kernel.has_attribute(Place::Function, "optnone");
        let passing = match by_value {
            None => Passing::Value,
            Some(_) if planned || has("nvvm.grid_constant") => Passing::InPlace,
            Some(_) => Passing::Private,
        };
        let stated = number(if by_value.is_some() { "align" } else { "alignstack" });
        let mut fields = Vec::new();
        collect_fields(layout, ty, 0, &mut fields)?;
        Ok(Parameter {
            size: layout.size(ty) as usize,
            align: stated.max(layout.align(ty)),
            passing,
            fields,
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
        // The lanes of a mask are packed, and any bits will do.
        TypeKind::Vector if ty.member(0).kind() == TypeKind::Int(1) => return Ok(()),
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
