//! One kernel with all that it reaches, ready to run: as IR compiled for this machine, or as PTX.

use super::{
    address::AddressMap,
    host_thread::{HostCode, HostThread},
    image::Image,
    instrument::Instrumenter,
    ptx::{self, PtxThread},
    signature::parameters,
    site::{Fault, Role},
    symbols::{self, Symbols},
    world::{Identity, Thread},
};
use crate::compiler::{
    load::Source, options::Options, session::Session, settings::Settings, target::Target,
    terms::Declared,
};
use crate::llvm::{Linkage, Module, Opcode, Place, Predicate, Value, host::Host};
use std::rc::Rc;

pub(super) struct Program {
    image: Image,
    code: Code,
    /// False where the IR marks loads as invariant, and the code may not show which.
    pub shows_promises: bool,
}

enum Code {
    /// With the module's bitcode, to quote from.
    Host(HostCode, Rc<[u8]>),
    Ptx(ptx::Code),
}

impl std::ops::Deref for Program {
    type Target = Image;

    fn deref(&self) -> &Image {
        &self.image
    }
}

/// A module as the user gave it.
pub(super) struct Original<'a> {
    pub module: &'a Module,
    bitcode: Rc<[u8]>,
    outline: symbols::Outline,
    target: &'a Target,
    declared: &'a [Declared],
}

/// Each error says why the kernel cannot be run.
impl<'a> Original<'a> {
    pub fn new(module: &'a Module, settings: &'a Settings) -> Self {
        Self {
            module,
            bitcode: module.to_bitcode().into(),
            outline: symbols::outline(module),
            target: &settings.target,
            declared: &settings.rules.instructions,
        }
    }

    /// Lets [`Self::plan`] take another compiler's PTX, whose symbols may differ slightly.
    pub fn accept_spellings_of(&mut self, ptx: &str) {
        symbols::add_spellings(&mut self.outline, ptx);
    }

    /// What a plan is held to. Stock LLVM has faults of its own, so its PTX serves only for a
    /// kernel that this machine cannot run.
    pub fn reference(&self, kernel: &str) -> Result<Program, String> {
        self.for_host(kernel).or_else(|reason| {
            tracing::info!(kernel, reason, "the IR cannot run on this machine");
            self.for_stock(kernel)
        })
    }

    /// `reference` has the addresses that are taken already.
    pub fn plan(&self, kernel: &str, ptx: &str, reference: &Program) -> Result<Program, String> {
        self.interpreted(kernel, ptx, Role::Lowered, reference.symbols.clone())
    }

    /// With no sites and no symbols yet.
    fn image(&self, kernel: &str, role: Role) -> Result<Image, String> {
        let kernel = self.module.function(kernel).ok_or("the module has no such kernel")?;
        let most = dimensions(kernel, "nvvm.maxntid");
        Ok(Image {
            role,
            sites: Vec::new(),
            map: AddressMap::new(self.module.layout(), self.target),
            symbols: Symbols::default(),
            parameters: parameters(self.module.layout(), kernel, self.target)?,
            required_block: dimensions(kernel, "nvvm.reqntid"),
            most_threads: most.map_or(1024, |most| most.into_iter().fold(1, u32::saturating_mul)),
        })
    }

    fn for_host(&self, kernel: &str) -> Result<Program, String> {
        let (host, image) = (Host::get()?, self.image(kernel, Role::Original)?);
        let module = Module::parse("", &self.bitcode)?;
        let bitcode = match simplify(&module)? {
            true => module.to_bitcode().into(),
            false => self.bitcode.clone(),
        };
        module.strip_to_code()?;
        let kernel = module.function(kernel).ok_or("the module has no such kernel")?;
        let done = host.with_layout(|layout| {
            Instrumenter::new(&module, layout, image.map).run(kernel, &image.parameters)
        })?;
        let code = HostCode {
            code: host.load_trusted(&module, &done.exports)?,
            callable: done.callable,
            computations: done.computations,
            fragments: done.fragments,
            function_names: done.function_names,
        };
        let image = Image { sites: done.sites, symbols: done.symbols, ..image };
        Ok(Program { image, code: Code::Host(code, bitcode), shows_promises: true })
    }

    fn for_stock(&self, kernel: &str) -> Result<Program, String> {
        // The other kernels would only take time.
        let module = Module::parse("", &self.bitcode)?;
        let is_other = |function: &Value| !function.is_declaration() && function.name() != kernel;
        module.functions().into_iter().filter(is_other).for_each(Value::make_internal);
        module.function(kernel).inspect(|kernel| kernel.set_linkage(Linkage::LLVMExternalLinkage));
        module.run_passes("globaldce", None, None)?;
        let invariant = module.metadata_kind("invariant.load");
        let mut instructions = module.functions().into_iter().flat_map(Value::instructions);
        let has_promises = instructions
            .any(|it| it.opcode() == Some(Opcode::Load) && it.metadata(invariant).is_some());

        let (arch, ptx) = (Some(self.target.arch.clone()), Some(self.target.ptx));
        let options = Options { arch, ptx, level: 0, stock: true, ..Options::default() };
        let source = Source::new("the reference", module.to_bitcode())?;
        let output = Session::new(source, options).and_then(|session| session.compile());
        let ptx = output.map_err(|error| error.to_string())?.bytes;
        let program = self.interpreted(
            kernel,
            &String::from_utf8_lossy(&ptx),
            Role::Original,
            Symbols::default(),
        )?;
        Ok(Program { shows_promises: !has_promises, ..program })
    }

    fn interpreted(
        &self,
        kernel: &str,
        text: &str,
        role: Role,
        symbols: Symbols,
    ) -> Result<Program, String> {
        let mut image = self.image(kernel, role)?;
        let linked = ptx::link(text, kernel, &self.outline, image.map, symbols, self.declared)?;
        if linked.parameters.len() != image.parameters.len() {
            return Err("its PTX has other parameters than its IR".into());
        }
        for (parameter, (size, align)) in image.parameters.iter_mut().zip(linked.parameters) {
            parameter.fields.retain(|field| field.offset + field.size <= size as usize);
            (parameter.size, parameter.align) = (size as usize, align);
        }
        let image = Image { sites: linked.sites, symbols: linked.symbols, ..image };
        Ok(Program { image, code: Code::Ptx(linked.code), shows_promises: true })
    }
}

impl Program {
    pub fn is_ptx(&self) -> bool {
        matches!(self.code, Code::Ptx(_))
    }

    pub fn start(&self, index: usize) -> Box<dyn Thread + '_> {
        match &self.code {
            Code::Host(code, _) => Box::new(HostThread::new(code, Identity::new(index))),
            Code::Ptx(code) => Box::new(PtxThread::new(code, Identity::new(index))),
        }
    }

    pub fn function_at(&self, site: usize) -> Option<&str> {
        let site = *self.sites.get(site)?;
        Some(match &self.code {
            Code::Host(code, _) => &code.function_names[site.function],
            Code::Ptx(code) => code.instruction_at(site).0,
        })
    }

    /// A site's instruction and function.
    pub fn describe(&self, site: usize) -> Option<String> {
        let (name, site) = (self.function_at(site)?, self.sites[site]);
        let quoted = match &self.code {
            Code::Ptx(code) => code.instruction_at(site).1.map(|text| (text.to_owned(), None)),
            Code::Host(_, bitcode) => {
                let module = Module::parse("", bitcode).ok()?;
                let body = module.function(name)?.instructions();
                site.instruction.and_then(|index| body.get(index)).map(|instruction| {
                    let text = instruction.to_string();
                    (
                        text.split(", !").next().unwrap_or_default().to_owned(),
                        instruction.source_location(),
                    )
                })
            }
        };
        Some(match quoted {
            None => format!("the entry of @{name}"),
            Some((text, None)) => format!("`{text}` in @{name}"),
            Some((text, Some((file, line, column)))) => {
                format!("`{text}` in @{name} ({file}:{line}:{column})")
            }
        })
    }

    pub fn describe_fault(&self, Fault { problem, site }: Fault) -> String {
        format!("{problem}, at {}", self.describe(site).unwrap_or("its start".into()))
    }
}

/// Turns `invoke` into a call, as nothing unwinds on a GPU, and an access through a mask into one
/// for each lane. Returns whether there was any.
fn simplify(module: &Module) -> Result<bool, String> {
    let is_masked = |function: &Value| {
        let name = function.name();
        name.starts_with("llvm.masked.") || name.starts_with("llvm.experimental.vector.histogram.")
    };
    let functions = module.functions();
    let mut instructions = functions.iter().flat_map(|function| function.instructions());
    let has_any = functions.iter().any(is_masked)
        || instructions.any(|instruction| instruction.opcode() == Some(Opcode::Invoke));
    for call in functions.iter().filter(|it| is_masked(it)).flat_map(|it| it.users()) {
        assume_aligned(module, call);
    }
    if has_any {
        let passes = "lower-invoke,unreachableblockelim,scalarize-masked-mem-intrin";
        for function in functions.into_iter().filter(|function| !function.is_declaration()) {
            module.run_passes(passes, Some(function), None)?;
        }
    }
    Ok(has_any)
}

/// A masked load or store promises an alignment that its lanes do not show.
fn assume_aligned(module: &Module, call: Value) {
    let name = call.callee().name();
    let is_named = |kind| name.starts_with(kind);
    let Some(at) = ["llvm.masked.load.", "llvm.masked.store."].into_iter().position(is_named)
    else {
        return;
    };
    let (at, builder, word) = (at as u32, module.builder(), module.int_type(64));
    let align = call.stated_alignment(at);
    let address = builder.before(call).ptr_to_int(call.operand(at), word);
    let excess = builder.and(address, word.constant(align as i64 - 1));
    let mask = call.operand(at + 1);
    let lanes = (0..mask.ty().member_count() as u32).map(|lane| builder.extract(mask, lane));
    let broken = lanes.fold(word.zero(), |broken, is_on| builder.select(is_on, excess, broken));
    let holds = builder.compare(Predicate::LLVMIntEQ, broken, word.zero());
    builder.call(module.intrinsic("llvm.assume", &[]), &[holds]);
}

fn dimensions(kernel: Value, attribute: &str) -> Option<[u32; 3]> {
    let text = kernel.attribute(Place::Function, attribute)?.text();
    let mut sizes = text.split(',').map(|size| size.trim().parse().unwrap_or(1).max(1));
    Some([(); 3].map(|()| sizes.next().unwrap_or(1)))
}
