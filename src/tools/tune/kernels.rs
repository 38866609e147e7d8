//! Adds a user's kernels to a kit: stock LLVM's PTX beside our best plans, with a launch.

use super::{
    counts::Counts,
    explorer::{AlternativeId, Explorer},
    format::manifest::{Buffer, Contents, Fill, Group, Kind, KitLaunch, KitVersion, PointerSlot},
    kit::Kit,
    sweep::search,
};
use crate::base::{Error, demangle::demangle};
use crate::compiler::{
    cost::{CostModel, Key},
    ir::FunctionId,
    options::Emit,
    pipeline::{Analysed, Annotate, Loaded, Output},
    plan::Pick,
    session::Session,
};
use crate::llvm::{Value, host::Child};
use crate::tools::{
    check::{self, FullLaunch, Region, RegionKind},
    shared::ptxas::Ptxas,
};
use rustc_hash::FxHashMap;
use std::{cell::OnceCell, collections::hash_map::Entry, path::Path};

/// The longest that stock LLVM may take.
const MOST_SECONDS: u32 = 1200;
/// What the driver links to any module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

pub(crate) struct Wishes {
    /// The most plans of ours for a kernel.
    pub plans: usize,
    pub threads: u32,
    /// The longest that the search for one kernel's launch may take.
    pub seconds: u32,
    pub launches: check::Options,
}

pub(crate) enum KitOutcome {
    Added {
        plans: usize,
        /// Why there is no version from stock LLVM, if there is none.
        without_stock: Option<String>,
        threads: u64,
        /// Buffers whose contents may differ from run to run.
        uncompared: usize,
    },
    /// With the reason.
    Skipped(String),
}

/// One module, whose kernels share its compilations.
pub(crate) struct Input<'a> {
    session: &'a Session,
    pub original: Loaded,

    analysed: Analysed,
    stock: OnceCell<Result<String, String>>,
    compiled: FxHashMap<CostModel, Compiled>,
}

/// The module under one set of costs.
struct Compiled {
    ptx: String,
    /// By the symbols of the kernels.
    counts: FxHashMap<String, Counts>,
}

/// A plan of one kernel, and the costs that choose it.
struct Rival {
    name: String,
    costs: CostModel,
    counts: Option<Counts>,
}

impl<'a> Input<'a> {
    pub fn new(session: &'a Session) -> Result<Self, Error> {
        let (original, analysed) = (session.load()?, session.load()?.analyse()?);
        Ok(Self {
            session,
            original,
            analysed,
            stock: OnceCell::new(),
            compiled: FxHashMap::default(),
        })
    }

    pub fn kernels(&self) -> Vec<(FunctionId, String)> {
        kernels_of(&self.analysed)
    }

    /// No other thread may be busy, as the launch is sought in a child process.
    pub fn add_to(
        &mut self,
        kit: &mut Kit,
        kernel: FunctionId,
        wishes: &Wishes,
    ) -> Result<KitOutcome, Error> {
        let symbol = self.analysed.program.functions[kernel].name.clone();
        let launch = match self.launch(&symbol, wishes)? {
            Ok(launch) => describe(&launch),
            Err(reason) => return Ok(KitOutcome::Skipped(reason)),
        };
        let in_force = self.original.settings.costs.for_kernel(&symbol);
        if !self.compile(in_force)?.ptx.contains(&format!(".entry {symbol}(")) {
            return Ok(KitOutcome::Skipped("LLVM gives it another name in the PTX".into()));
        }
        let stem = Path::new(&self.original.name).file_stem().unwrap_or_default();
        let stem = format!("kernel-{}", stem.display());
        // The model has no counts for what LLVM's own passes make of a kernel.
        let stock = self.stock().clone();
        let stock =
            stock.map(|ptx| kit.add_version("stock", &format!("{stem}-stock"), ptx, &symbol, None));
        let without_stock = stock.as_ref().err().cloned();
        let mut versions = Vec::from_iter(stock);
        let plans = self.distinct_plans(kernel, &symbol, wishes.plans)?;
        let keys = Key::in_profile_with(&self.original.settings.rules.cost_keys());
        for (Rival { name, costs, counts }, ptx) in &plans {
            let counts = counts.as_ref().map(|counts| Vec::from_iter(counts.nonzero()));
            let stem = format!("{stem}-{name}");
            let version = kit.add_version(name, &stem, ptx.clone(), &symbol, counts.as_deref());
            let costs = keys.iter().map(|&key| (key.name().into(), costs.get(key))).collect();
            versions.push(KitVersion { costs: Some(costs), ..version });
        }
        let outcome = KitOutcome::Added {
            plans: plans.len(),
            without_stock,
            threads: launch.grid.iter().chain(&launch.block).map(|&it| u64::from(it)).product(),
            uncompared: launch.buffers.iter().filter(|buffer| buffer.scratch).count(),
        };
        let name = format!("{}:{}", self.original.name, demangle(&symbol));
        kit.add_group(Group { name, kind: Kind::Kernel, experimental: false, launch, versions });
        Ok(outcome)
    }

    fn launch(&self, kernel: &str, wishes: &Wishes) -> Result<Result<FullLaunch, String>, String> {
        let (module, Loaded { settings, name, .. }) = (self.original.module(), &self.original);
        let is_missing = |function: &Value| {
            let name = function.name();
            let is_provided = name.starts_with("llvm.") || SYSTEM_CALLS.contains(&name.as_str());
            function.is_declaration() && function.is_used() && !is_provided
        };
        if let Some(missing) = module.functions().into_iter().find(is_missing) {
            let missing = missing.name();
            return Ok(Err(format!("the module does not define @{missing}; add it with --link")));
        }
        let find =
            || check::find_full_launch(module, kernel, settings, &wishes.launches, wishes.threads);
        Child::run(wishes.seconds, find)
            .unwrap_or_else(|end| Ok(Err(format!("the search for a launch stopped: {end}"))))
            .map_err(|cause| format!("{name}: {cause}"))
    }

    /// The best plans, with their PTX. Two that become the same machine code would teach the fit
    /// that their different counts cost the same, so only the first is kept.
    fn distinct_plans(
        &mut self,
        kernel: FunctionId,
        symbol: &str,
        most: usize,
    ) -> Result<Vec<(Rival, String)>, Error> {
        let keys = self.original.settings.rules.cost_keys();
        let plans = self.best_plans(kernel, if most > 1 { &keys } else { &[] })?;
        let ptxas = (plans.len() > 1).then(|| Ptxas::find(None));
        let arch = self.original.settings.target.arch.clone();
        let (mut taken, mut codes) = (Vec::<(Rival, String)>::new(), Vec::new());
        for mut plan in plans {
            if taken.len() == most {
                break;
            }
            let Compiled { ptx, counts } = self.compile(plan.costs.clone())?;
            if taken.is_empty() {
                plan.counts = counts.get(symbol).cloned();
            }
            // Where they differ, the costs also changed a rewrite before planning, whose work no
            // count holds.
            plan.counts.take_if(|foreseen| Some(&*foreseen) != counts.get(symbol));
            let pays_alike = |other: &Rival| plan.counts.is_some() && other.counts == plan.counts;
            if taken.iter().any(|(other, text)| text == ptx || pays_alike(other)) {
                continue;
            }
            let code = ptxas.as_ref().and_then(|ptxas| ptxas.cubin_of(symbol, ptx, &arch));
            if code.is_none() || !codes.contains(&code) {
                codes.push(code);
                taken.push((plan, ptx.clone()));
            }
        }
        Ok(taken)
    }

    /// The plan in force, then those that some other value of one of `keys` would choose, the
    /// cheapest first. They are the rivals that a fitted profile has to decide between. Each is
    /// named for the nearest setting that chooses it.
    fn best_plans(&self, kernel: FunctionId, keys: &[Key]) -> Result<Vec<Rival>, Error> {
        let mut explorer = Explorer::new(&self.analysed, kernel);
        let base = &explorer.costs_in_force();
        let mut found = vec![(explorer.choose(base)?, 0, None)];
        for &key in keys {
            let row = search::line(&mut explorer, base, key, u32::MAX)?;
            for (from, to, &plan) in search::bounds(&row) {
                let nearest = base.get(key).clamp(from, to);
                found.push((plan, nearest.abs_diff(base.get(key)), Some((key, nearest))));
            }
        }
        let counts = |plan: AlternativeId| explorer.alternatives[plan].counts.clone();
        found.sort_by_key(|&(plan, distance, _)| (plan, distance));
        found.dedup_by_key(|&mut (plan, ..)| plan);
        found[1..].sort_by(|a, b| counts(a.0).price(base).total_cmp(&counts(b.0).price(base)));
        // Whoever declares an instruction wants to see the kernel with it and without it.
        let declared = keys.iter().filter(|key| matches!(key, Key::Declared(_)));
        let opposite = |&key: &Key| {
            let uses = |plan| counts(plan).of(key) > 0.0;
            found.iter().map(|it| it.0).find(|&plan| uses(plan) != uses(found[0].0))
        };
        let wanted = Vec::from_iter(declared.filter_map(opposite));
        found[1..].sort_by_key(|(plan, ..)| !wanted.contains(plan));
        let named = |(plan, _, setting): (_, _, Option<(Key, u32)>)| {
            let (name, costs) = match setting {
                Some((key, cost)) => (format!("{}={cost}", key.name()), base.with(key, cost)),
                None => ("ptxsat".into(), base.clone()),
            };
            Rival { name, costs, counts: Some(counts(plan)) }
        };
        Ok(found.into_iter().map(named).collect())
    }

    /// In a child process, as stock LLVM crashes on some modules that we compile.
    fn stock(&self) -> &Result<String, String> {
        let print = || {
            let output = self.session.load().and_then(|loaded| loaded.emit_stock(Emit::Ptx));
            output.map(text).map_err(|error| error.to_string())
        };
        self.stock.get_or_init(|| Child::run(MOST_SECONDS, print)?)
    }

    /// From the start, as a build with these costs would: some rewrites read them before planning.
    fn compile(&mut self, costs: CostModel) -> Result<&Compiled, Error> {
        let entry = match self.compiled.entry(costs) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let (mut loaded, costs) = (self.session.load()?, entry.key());
        loaded.settings.costs = costs.clone();
        let analysed = loaded.analyse()?;
        let mut explorer = Explorer::new(&analysed, FunctionId::new(0));
        let mut counts = FxHashMap::default();
        for (kernel, symbol) in kernels_of(&analysed) {
            explorer.turn_to(kernel);
            let plan = explorer.choose(costs)?;
            counts.insert(symbol, explorer.alternatives[plan].counts.clone());
        }
        let plans = analysed.solve(costs, Pick::Cheapest)?.plans();
        let ptx = text(analysed.lower(&plans, Annotate::No).emit(Emit::Ptx)?);
        Ok(entry.insert(Compiled { ptx, counts }))
    }
}

fn kernels_of(analysed: &Analysed) -> Vec<(FunctionId, String)> {
    let functions = analysed.program.functions.iter_enumerated();
    functions.filter(|(_, it)| it.kernel).map(|(id, it)| (id, it.name.clone())).collect()
}

fn text(output: Output) -> String {
    String::from_utf8_lossy(&output.bytes).into()
}

/// The same launch in the manifest's terms.
fn describe(full: &FullLaunch) -> KitLaunch {
    let regions = &full.pattern.regions;
    let buffers = Vec::from_iter((0..regions.len()).filter(|&index| regions[index].is_buffer()));
    let contents = |region: &Region, repeats: usize| Contents {
        // The driver allocates no empty buffer.
        size: (region.bytes.len() * repeats).max(1),
        fill: Fill::repeating(&region.bytes),
        patches: Vec::new(),
        pointers: Vec::from_iter(region.pointers.iter().map(|pointer| PointerSlot {
            offset: pointer.at,
            buffer: buffers.partition_point(|&index| index < pointer.buffer),
            target: pointer.offset,
            every: (repeats > 1).then_some(region.bytes.len()),
        })),
    };
    let buffer = |&index: &usize| Buffer {
        contents: contents(&regions[index], full.repeats),
        scratch: full.unsettled.contains(&index),
    };
    let arguments = regions.iter().filter(|region| region.kind == RegionKind::Argument);
    KitLaunch {
        grid: full.pattern.grid,
        block: full.pattern.block,
        shared_bytes: full.shared_bytes as u32,
        arguments: arguments.map(|region| contents(region, 1)).collect(),
        buffers: buffers.iter().map(buffer).collect(),
    }
}
