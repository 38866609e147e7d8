//! Finds each kernel's different plans, and has them lowered and assembled.

use super::{
    contest::{Candidate, Contest},
    figures::{self, Entry},
    stances::{self, DEFAULT, PLAIN},
    verdict::judge,
};
use crate::base::{Error, bytes::WIDEST_ACCESS};
use crate::compiler::{
    analysis::VersionId,
    cost::{CostModel, Key},
    emit::scan::{self, Function},
    ir::{FunctionId, Op},
    options::Emit,
    pipeline::{Analysed, Annotate},
    plan::{Plans, Solution, Solutions},
};
use crate::tools::shared::ptxas::Ptxas;
use rustc_hash::{FxHashMap, FxHashSet};

/// Kernels go by their place among the module's kernels, and stances by theirs.
pub(super) struct Trial<'a> {
    kernels: Vec<VersionId>,
    /// For each stance.
    planned: Vec<Planned<'a>>,
}

struct Planned<'a> {
    analysed: &'a Analysed,
    solutions: Solutions<'a>,
    plans: Plans,
}

/// A plan whose code differs from that of the kernel's earlier ones.
struct Distinct {
    stances: Vec<usize>,
    code: String,
}

impl<'a> Trial<'a> {
    /// `as_written` is the module with no slot rewritten, if that makes a difference.
    pub fn new(usual: &'a Analysed, as_written: Option<&'a Analysed>) -> Result<Self, Error> {
        let settings = usual.settings();
        let plan = |costs: &CostModel| {
            let analysed =
                as_written.filter(|_| *costs == costs.with(Key::RewriteSlots, 0)).unwrap_or(usual);
            let solutions = analysed.solve(costs, settings.pick)?;
            Ok(Planned { analysed, plans: solutions.plans(), solutions })
        };
        let planned =
            stances::costs(&settings.costs)?.iter().map(plan).collect::<Result<_, Error>>()?;
        let functions = usual.program.functions.iter_enumerated();
        let kernels = functions.filter(|(_, it)| it.kernel).map(|it| VersionId::as_it_stands(it.0));
        Ok(Self { kernels: kernels.collect(), planned })
    }

    pub fn symbols(&self) -> Vec<String> {
        (0..self.kernels.len()).map(|kernel| self.symbol(kernel).into()).collect()
    }

    /// The plans of ptxsat without the flag.
    pub fn default_plans(mut self) -> Plans {
        self.planned.swap_remove(DEFAULT).plans
    }

    fn symbol(&self, kernel: usize) -> &str {
        let analysed = self.planned[DEFAULT].analysed;
        let function = analysed.module_facts.versions[self.kernels[kernel]].function;
        &analysed.program.functions[function].name
    }

    /// Judges up to `most` plans of each of `kernels`.
    pub fn run(
        &self,
        kernels: Vec<usize>,
        most: usize,
        ptxas: &Ptxas,
    ) -> Result<Vec<Contest>, Error> {
        let (mut found, texts) = self.distinct_plans(&kernels, most)?;
        found.iter_mut().filter(|plans| plans.len() < 2).for_each(Vec::clear);

        let functions = Vec::from_iter(texts.iter().map(|ptx| scan::functions(ptx)));
        let reached =
            Vec::from_iter(texts.iter().zip(&functions).map(|(ptx, all)| by_kernel(ptx, all)));
        let all_of = |&kernel: &usize| found[kernel].iter().map(move |it| (it.stances[0], kernel));
        let mut wanted = Vec::from_iter(kernels.iter().flat_map(all_of));
        wanted.sort_unstable();
        let entry = |&(stance, kernel): &(usize, usize)| Entry {
            ptx: &texts[stance],
            functions: &reached[stance][&*scan::spelling(self.symbol(kernel))],
        };
        let (entries, analysed) =
            (Vec::from_iter(wanted.iter().map(entry)), self.planned[DEFAULT].analysed);
        let measured = figures::measure(&entries, &analysed.settings().target, ptxas)
            .map_err(|cause| format!("{}: --best-of: {cause}", analysed.name()))?;
        let measured = FxHashMap::from_iter(wanted.into_iter().zip(measured));

        let contest = |kernel: usize| {
            let candidates = Vec::from_iter(found[kernel].iter().map(|plan| Candidate {
                stances: plan.stances.clone(),
                figures: measured[&(plan.stances[0], kernel)],
            }));
            let plain = found[kernel].iter().position(|plan| plan.stances.contains(&PLAIN));
            let figures = Vec::from_iter(candidates.iter().map(|it| it.figures));
            let verdict = plain.map(|plain| judge(&figures, plain));
            Contest { number: kernel + 1, symbol: self.symbol(kernel).into(), candidates, verdict }
        };
        Ok(kernels.into_iter().map(contest).collect())
    }

    /// For each kernel its plans, and for each stance the PTX of those that it found. Nothing is
    /// lowered for a kernel on whose plan all stances agree.
    fn distinct_plans(
        &self,
        kernels: &[usize],
        most: usize,
    ) -> Result<(Vec<Vec<Distinct>>, Vec<String>), Error> {
        let first_alike = Vec::from_iter(self.kernels.iter().map(|&it| self.first_alike(it)));
        let varies = |&kernel: &usize| {
            // PTX has no way to name a kernel that has no name. A section of the profile may come
            // from timings, which know better than ptxas's figures.
            let costs = &self.planned[DEFAULT].analysed.settings().costs;
            !self.symbol(kernel).is_empty()
                && costs.section_of(self.symbol(kernel)).is_none()
                && first_alike[kernel].iter().any(|&first| first != DEFAULT)
        };
        let contested = Vec::from_iter(kernels.iter().copied().filter(varies));
        let mut found = Vec::from_iter(self.kernels.iter().map(|_| Vec::<Distinct>::new()));
        let mut texts = Vec::new();
        for (stance, _) in stances::all().iter().enumerate() {
            let mut new = Vec::new();
            for &kernel in &contested {
                let first = first_alike[kernel][stance];
                match found[kernel].iter().position(|plan| plan.stances.contains(&first)) {
                    Some(known) => found[kernel][known].stances.push(stance),
                    None => new.extend((found[kernel].len() < most).then_some(kernel)),
                }
            }
            let ptx = self.print(stance, &new)?;
            let functions = scan::functions(&ptx);
            let reached = by_kernel(&ptx, &functions);
            for kernel in new {
                let Some(functions) = reached.get(&*scan::spelling(self.symbol(kernel))) else {
                    continue;
                };
                let code = code_of(functions);
                match found[kernel].iter_mut().find(|plan| plan.code == code) {
                    Some(known) => known.stances.push(stance),
                    None => found[kernel].push(Distinct { stances: vec![stance], code }),
                }
            }
            texts.push(ptx);
        }
        Ok((found, texts))
    }

    /// For each stance, the first that makes the same choices in a kernel and its callees.
    fn first_alike(&self, kernel: VersionId) -> Vec<usize> {
        let all = Vec::from_iter(self.planned.iter().map(|planned| {
            let reached = planned.plans.reachable([kernel]).into_iter();
            Vec::from_iter(reached.filter_map(|version| planned.choices(version)))
        }));
        let first = |stance| (0..stance).find(|&it| all[it] == all[stance]).unwrap_or(stance);
        (0..all.len()).map(first).collect()
    }

    /// The PTX of some kernels under one stance.
    fn print(&self, stance: usize, kernels: &[usize]) -> Result<String, Error> {
        if kernels.is_empty() {
            return Ok(String::new());
        }
        let Planned { analysed, plans, .. } = &self.planned[stance];
        let lowered = analysed.lower_copy(plans, Annotate::No)?;
        let symbols = FxHashSet::from_iter(kernels.iter().map(|&kernel| self.symbol(kernel)));
        lowered.drop_kernels(|symbol| !symbols.contains(symbol));
        Ok(String::from_utf8_lossy(&lowered.emit(Emit::Ptx)?.bytes).into())
    }
}

/// All that costs decide of one version.
#[derive(PartialEq)]
struct Choices<'s> {
    function: FunctionId,
    has_slots_rewritten: bool,
    picks: &'s [Option<usize>],
    /// From what length a copy is a loop, if there may be any copy or frame.
    words_unrolled: Option<u64>,
}

impl Planned<'_> {
    fn choices(&self, version: VersionId) -> Option<Choices<'_>> {
        let Solution { input, priced, selection, .. } = self.solutions.get(version)?;
        let is_wide = |bytes: u64| bytes > WIDEST_ACCESS;
        let may_copy = !priced.storage.is_empty()
            || input.facts.sites.iter().any(|site| {
                matches!(input.function.values[site.at].op, Op::Copy(_) | Op::Fill(_))
                    || site.bytes.is_some_and(is_wide)
            });
        Some(Choices {
            function: input.version.function,
            has_slots_rewritten: self.analysed.rewritten.contains(&input.version.function),
            picks: &selection.picks,
            words_unrolled: may_copy.then_some(priced.words_unrolled),
        })
    }
}

fn by_kernel<'f, 'p>(
    ptx: &'p str,
    functions: &'f [Function<'p>],
) -> FxHashMap<&'p str, Vec<&'f Function<'p>>> {
    let kernels = scan::kernels_with_callees(ptx, functions).into_iter();
    kernels.map(|reached| (reached[0].name, reached)).collect()
}

/// Without the comments, and without the numbers that tell only where in a module a function is.
fn code_of(functions: &[&Function]) -> String {
    const NUMBERED: [&str; 6] = ["__BB", "_depot", "prototype_", "prototype", "__tmp", "_brx_"];
    let lines = functions.iter().flat_map(|function| function.body.lines());
    let lines = lines.filter(|line| !line.starts_with("\t.loc\t") && !line.starts_with("$L__func"));
    let mut code = String::new();
    for letter in lines.filter_map(|line| line.split("//").next()).flat_map(|it| it.trim().chars())
    {
        if !(letter.is_ascii_digit() && NUMBERED.iter().any(|start| code.ends_with(start))) {
            code.push(letter);
        }
    }
    code
}
