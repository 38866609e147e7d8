//! Puts one random kernel through the checker and the assembler, and shrinks it if it fails.

use super::kernel::{RandomKernel, Recipe};
use crate::base::Error;
use crate::compiler::{
    load::Source,
    options::{Emit, Options},
    pipeline::Loaded,
    rules::RuleSet,
    session::Session,
    target::Space,
};
use crate::llvm::{Place, Value};
use crate::tools::{
    check::{self, Failure, Verdict},
    shared::ptxas::Ptxas,
};

/// Enough for each side of most conditions, as each has several threads.
const LAUNCHES: usize = 6;
/// The oldest GPU that current versions of ptxas assemble for.
const OLDEST_ASSEMBLED: u32 = 75;

impl RandomKernel {
    /// Reads the kernel as the main command would with its flags, but with these rules.
    pub fn load(&self, rules: &RuleSet) -> Result<Loaded, Error> {
        let source = Source::new(&format!("seed-{}.ll", self.seed), self.text.clone().into())?;
        let options = Options { default_rules: false, ..self.options.clone() };
        let mut loaded = Session::new(source, options)?.load()?;
        loaded.settings.rules = rules.clone();
        Ok(loaded)
    }

    /// Checks the cheapest plan and `plans` random ones.
    pub fn check(&self, rules: &RuleSet, plans: usize) -> Verdict {
        let options =
            check::Options { seed: self.seed, plans, launches: LAUNCHES, ..<_>::default() };
        let checked = self
            .load(rules)
            .map_err(|error| error.to_string())
            .and_then(|loaded| check::check_module(loaded, &options).map(Verdict::overall));
        checked.unwrap_or_else(|problem| Verdict::Failed(self.failure(problem, 0)))
    }

    /// Compiles the same plans to PTX, and has `ptxas` assemble those that it can: it takes no
    /// 32-bit code. Returns whether it ran. LLVM 22 itself dies on a device function's byval under
    /// short pointers, so such a kernel is left out.
    pub fn assemble(&self, rules: &RuleSet, plans: usize, ptxas: &Ptxas) -> Result<bool, Failure> {
        let mut assembled = Vec::new();
        for plan in 0..=plans {
            let failed = |problem: String| self.failure(problem, plan);
            let mut loaded = self.load(rules).map_err(|error| failed(error.to_string()))?;
            loaded.settings.pick = check::pick(&loaded.settings, self.seed, plan);
            let sm = loaded.settings.target.sm.max(OLDEST_ASSEMBLED);
            let layout = loaded.module().layout();
            let is_wide = layout.pointer_bytes(0) == 8;
            let takes_byval = |function: &Value| {
                !function.is_kernel()
                    && (0..function.parameters().len() as u32)
                        .any(|index| function.has_attribute(Place::Parameter(index), "byval"))
            };
            if layout.pointer_bytes(Space::Local.number()) < layout.pointer_bytes(0)
                && loaded.module().functions().iter().any(takes_byval)
            {
                return Ok(false);
            }
            let output = loaded.compile(Emit::Ptx);
            let ptx = output.map_err(|error| failed(error.to_string()))?.bytes;
            if is_wide && !assembled.contains(&ptx) {
                ptxas
                    .assemble(&ptx, &format!("sm_{sm}"))
                    .map_err(|error| failed(format!("ptxas: {error}")))?;
                assembled.push(ptx);
            }
        }
        Ok(!assembled.is_empty())
    }

    pub fn failure(&self, problem: String, plan: usize) -> Failure {
        Failure { problem, plan, seed: self.seed, ..Failure::default() }
    }
}

/// Leaves out parts of a failing kernel for as long as `test` fails in the same way.
pub(crate) fn shrink(
    seed: u64,
    mut failure: Failure,
    mut test: impl FnMut(&RandomKernel) -> Option<Failure>,
) -> (RandomKernel, Failure) {
    let kind = |failure: &Failure| failure.problem.split(':').next().map(str::to_owned);
    let mut recipe = Recipe { seed, left_out: <_>::default() };
    let mut smallest = recipe.generate();
    loop {
        let before = recipe.left_out.len();
        // Later parts use earlier ones, so they go first.
        for part in smallest.parts.clone().into_iter().rev() {
            if !smallest.parts.contains(&part) {
                continue;
            }
            recipe.left_out.insert(part);
            let trial = recipe.generate();
            let is_smaller = trial.text.len() <= smallest.text.len();
            match is_smaller.then(|| test(&trial)).flatten().filter(|it| kind(it) == kind(&failure))
            {
                Some(same) => (smallest, failure) = (trial, same),
                None => drop(recipe.left_out.remove(&part)),
            }
        }
        if recipe.left_out.len() == before {
            return (smallest, failure);
        }
    }
}
