//! Puts one random kernel through the checker and the assembler, and shrinks it if it fails.

use super::kernel::RandomKernel;
use crate::base::Error;
use crate::compiler::{
    load::Source, options::Options, pipeline::Loaded, rules::RuleSet, session::Session,
};
use crate::llvm::Module;
use crate::tools::{
    check::{self, Failure, Verdict},
    shared::ptxas::Ptxas,
};
use std::collections::BTreeSet;

/// Enough for each side of most conditions, as each has several threads.
const LAUNCHES: usize = 6;
/// The oldest GPU that current versions of ptxas assemble for.
const OLDEST_ASSEMBLED: u32 = 75;

impl RandomKernel {
    /// Reads the kernel as the main command would with its flags, but with these rules.
    pub fn load(&self, rules: &RuleSet) -> Result<Loaded, Error> {
        let module = self.front_end.run(&self.text, &self.options)?;
        let source = Source::new(&format!("seed-{}.ll", self.seed), module.into())?;
        let options = Options { default_rules: false, ..self.options.clone() };
        let mut loaded = Session::new(source, options)?.load()?;
        loaded.settings.rules = rules.clone();
        Ok(loaded)
    }

    /// Checks the cheapest plan and `plans` random ones. `ptxas` then assembles each, unless it is
    /// 32-bit code. Returns whether it did.
    pub fn check(&self, rules: &RuleSet, plans: usize, ptxas: Option<&Ptxas>) -> (Verdict, bool) {
        let options =
            check::Options { seed: self.seed, plans, launches: LAUNCHES, ..<_>::default() };
        let run = || -> Result<_, String> {
            let loaded = self.load(rules).map_err(|error| error.to_string())?;
            let (original, settings) =
                (Module::parse("", &loaded.module().to_bitcode())?, loaded.settings.clone());
            let plans = check::print_plans(loaded, &options);
            let verdict =
                Verdict::overall(check::check_plans(&original, &plans, &settings, &options)?);
            let is_wide = original.layout().pointer_bytes(0) == 8;
            let Some(ptxas) = ptxas.filter(|_| is_wide && !matches!(verdict, Verdict::Failed(_)))
            else {
                return Ok((verdict, false));
            };
            let arch = format!("sm_{}", settings.target.sm.max(OLDEST_ASSEMBLED));
            let refusal = plans.iter().find_map(|plan| {
                let error = ptxas.assemble(plan.ptx.as_ref().ok()?.as_bytes(), &arch).err()?;
                Some(self.failure(format!("ptxas: {error}"), plan.number))
            });
            Ok(refusal.map_or((verdict, true), |failure| (Verdict::Failed(failure), false)))
        };
        run().unwrap_or_else(|problem| (Verdict::Failed(self.failure(problem, 0)), false))
    }

    pub fn failure(&self, problem: String, plan: usize) -> Failure {
        Failure { problem, plan, seed: self.seed, ..Failure::default() }
    }
}

/// Leaves out parts of a failing kernel for as long as `test` fails in the same way.
pub(crate) fn shrink(
    kernel: &RandomKernel,
    mut failure: Failure,
    mut test: impl FnMut(&RandomKernel) -> Option<Failure>,
) -> (RandomKernel, Failure) {
    let kind = |failure: &Failure| failure.problem.split(':').next().map(str::to_owned);
    let (language, mut left_out) = (kernel.language(), BTreeSet::new());
    let mut smallest = language.generate(kernel.seed);
    loop {
        let before = left_out.len();
        // Later parts use earlier ones, so they go first.
        for part in smallest.parts.clone().into_iter().rev() {
            if !smallest.parts.contains(&part) {
                continue;
            }
            left_out.insert(part);
            let trial = language.generate_without(kernel.seed, left_out.clone());
            let is_smaller = trial.text.len() <= smallest.text.len();
            match is_smaller.then(|| test(&trial)).flatten().filter(|it| kind(it) == kind(&failure))
            {
                Some(same) => (smallest, failure) = (trial, same),
                None => drop(left_out.remove(&part)),
            }
        }
        if left_out.len() == before {
            return (smallest, failure);
        }
    }
}
