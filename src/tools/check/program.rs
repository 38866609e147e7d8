//! One kernel with all that it reaches, compiled for this machine.

use super::{
    address::AddressMap,
    constants::Symbols,
    instrument::Instrumenter,
    signature::{Parameter, parameters},
    site::{Role, Site},
};
use crate::llvm::{
    Module, Place, Value,
    host::{Code, Host},
};
use std::rc::Rc;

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
        let code = host.load_trusted(&module, &done.exports)?;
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
