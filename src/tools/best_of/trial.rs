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
    emit::scan::{self, Function},
    ir::Op,
    options::Emit,
    pipeline::{Analysed, Annotate},
    plan::{Plans, Solution, Solutions},
};
use crate::tools::shared::ptxas::Ptxas;
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

/// Kernels go by their place among the module's kernels, and stances by theirs.
pub(super) struct Trial<'a> {
    analysed: &'a Analysed,
    kernels: Vec<VersionId>,
    /// For each stance.
    solutions: Vec<Solutions<'a>>,
    /// For each version, the one kernel that may run it. The others keep the default plan.
    owners: IndexVec<VersionId, Option<usize>>,
}

/// A plan whose code differs from that of the kernel's earlier ones.
struct Distinct {
    stances: Vec<usize>,
    code: String,
}

impl<'a> Trial<'a> {
    pub fn new(analysed: &'a Analysed) -> Result<Self, Error> {
        let settings = analysed.settings();
        let solve = |stance: &stances::Stance| {
            analysed.solve(&stance.applied_to(&settings.costs)?, settings.pick)
        };
        let solutions: Vec<_> = stances::all().iter().map(solve).collect::<Result<_, _>>()?;
        let functions = analysed.program.functions.iter_enumerated();
        let kernels = Vec::from_iter(
            functions.filter(|(_, it)| it.kernel).map(|(id, _)| VersionId::as_it_stands(id)),
        );
        let plans = Vec::from_iter(solutions.iter().map(Solutions::plans));
        let owners = owners(&kernels, &plans, analysed.module_facts.versions.len());
        Ok(Self { analysed, kernels, solutions, owners })
    }

    pub fn symbols(&self) -> Vec<String> {
        (0..self.kernels.len()).map(|kernel| self.symbol(kernel).into()).collect()
    }

    fn symbol(&self, kernel: usize) -> &str {
        let function = self.analysed.module_facts.versions[self.kernels[kernel]].function;
        &self.analysed.program.functions[function].name
    }

    /// Judges up to `most` plans of each of `kernels`.
    pub fn run(
        &mut self,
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
        let (entries, target) =
            (Vec::from_iter(wanted.iter().map(entry)), &self.analysed.settings().target);
        let measured = figures::measure(&entries, target, ptxas)
            .map_err(|cause| format!("{}: --best-of: {cause}", self.analysed.name()))?;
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

    pub fn winning_plans(&mut self, contests: &[Contest]) -> Plans {
        let mut chosen = vec![DEFAULT; self.kernels.len()];
        for Contest { number, candidates, verdict, .. } in contests {
            let Some(verdict) = verdict else { continue };
            chosen[number - 1] = candidates[verdict.winner].stances[0];
        }
        self.plans(|kernel| chosen[kernel])
    }

    /// For each kernel its plans, and for each stance the PTX of those that it found. Nothing is
    /// lowered for a kernel on whose plan all stances agree.
    fn distinct_plans(
        &mut self,
        kernels: &[usize],
        most: usize,
    ) -> Result<(Vec<Vec<Distinct>>, Vec<String>), Error> {
        let first_alike = self.first_alike();
        let varies = |&kernel: &usize| {
            // PTX has no way to name a kernel that has no name.
            !self.symbol(kernel).is_empty()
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

    /// For each kernel and each stance, the first stance that makes the same choices.
    fn first_alike(&self) -> Vec<Vec<usize>> {
        let mut owned = vec![Vec::new(); self.kernels.len()];
        for (version, owner) in self.owners.iter_enumerated() {
            owner.inspect(|&kernel| owned[kernel].push(version));
        }
        let picks = |stance: usize, version| self.solutions[stance].get(version).map(choices);
        let of_kernel = |versions: &Vec<VersionId>| {
            let agree = |one, other| versions.iter().all(|&it| picks(one, it) == picks(other, it));
            let first = |stance| (0..stance).find(|&it| agree(it, stance)).unwrap_or(stance);
            (0..self.solutions.len()).map(first).collect()
        };
        owned.iter().map(of_kernel).collect()
    }

    /// The PTX of some kernels under one stance.
    fn print(&mut self, stance: usize, kernels: &[usize]) -> Result<String, Error> {
        if kernels.is_empty() {
            return Ok(String::new());
        }
        let lowered = self.analysed.lower_copy(&self.plans(|_| stance), Annotate::No)?;
        let symbols = FxHashSet::from_iter(kernels.iter().map(|&kernel| self.symbol(kernel)));
        lowered.drop_kernels(|symbol| !symbols.contains(symbol));
        Ok(String::from_utf8_lossy(&lowered.emit(Emit::Ptx)?.bytes).into())
    }

    /// Each kernel's plan under its own stance.
    fn plans(&mut self, stance_of: impl Fn(usize) -> usize + Sync) -> Plans {
        let mut versions = self.solutions[DEFAULT].map(|solution| solution.id);
        let (solutions, owners) = (&self.solutions, &self.owners);
        versions.map(|&mut version| {
            let chosen = &solutions[owners[version].map_or(DEFAULT, &stance_of)];
            chosen.get(version).expect("costs do not decide which versions are solved").plan()
        })
    }
}

/// All that costs decide of one version: what the extractor picked, and from what length a copy is a
/// loop, if there may be any copy.
fn choices<'s>(solution: &'s Solution) -> (&'s [Option<usize>], Option<u64>) {
    let Solution { input, priced, selection, .. } = solution;
    let is_wide = |bytes: u64| bytes > WIDEST_ACCESS;
    let may_copy = !priced.storage.is_empty()
        || input.facts.sites.iter().any(|site| {
            matches!(input.function.values[site.at].op, Op::Copy(_) | Op::Fill(_))
                || site.bytes.is_some_and(is_wide)
        });
    (&selection.picks, may_copy.then_some(priced.words_unrolled))
}

/// Follows the calls of all the plans at once, as a mixture of them may make any.
fn owners(
    kernels: &[VersionId],
    plans: &[Plans],
    versions: usize,
) -> IndexVec<VersionId, Option<usize>> {
    let (mut owners, mut is_reached) = (index_vec![None; versions], index_vec![false; versions]);
    let mut pending = Vec::from_iter(kernels.iter().copied().zip((0..).map(Some)));
    while let Some((version, caller)) = pending.pop() {
        let is_new = !std::mem::replace(&mut is_reached[version], true);
        let owner = if is_new || owners[version] == caller { caller } else { None };
        if std::mem::replace(&mut owners[version], owner) != owner || is_new {
            let calls = plans.iter().filter_map(|it| it.get(version)).flat_map(|it| &it.calls);
            pending.extend(calls.map(|call| (call.callee, owner)));
        }
    }
    owners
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
