//! Gives a kernel costs of its own where the fitted ones miss its fastest plan.

use super::{
    data::{Data, Observation, Recipe, Sample},
    solve::is_noise,
};
use crate::compiler::cost::{Basis, CostModel, Entry, Key, Profile};

/// A kernel whose fastest plan beats the model's choice by more than the noise.
pub(super) struct Tuning<'a> {
    pub kernel: &'a Sample,
    pub fastest: &'a Observation,
    pub chosen: &'a Observation,
    /// Why it has no section, if it has none.
    pub obstacle: Option<&'static str>,
}

impl Tuning<'_> {
    pub fn gain(&self) -> String {
        let saved = 100.0 * (1.0 - self.fastest.cycles / self.chosen.cycles);
        format!("`{}` took {saved:.1}% less time than `{}`", self.fastest.name, self.chosen.name)
    }
}

/// A section holds every cost of the fastest plan, so it gives that plan whatever the general
/// costs are, or later become. `scatter` is that of the probes.
pub(super) fn add<'a>(profile: &mut Profile, data: &'a Data, scatter: f64) -> Vec<Tuning<'a>> {
    let (mut model, mut tunings) = (profile.model(), Vec::<Tuning>::new());
    for kernel in data.kernels() {
        let Some((fastest, chosen)) = kernel.fastest().zip(kernel.choice(&model)) else { continue };
        let has_section =
            |it: &Tuning| it.obstacle.is_none() && it.kernel.symbol() == kernel.symbol();
        if !fastest.beats(chosen) || tunings.iter().any(has_section) {
            continue;
        }
        let mut tuning = Tuning { kernel, fastest, chosen, obstacle: None };
        match &fastest.recipe {
            None => {
                tuning.obstacle = Some("its costs are not recorded; make and run the kit again")
            }
            Some(_) if gives_up_nc_lightly(fastest, chosen, scatter) => {
                tuning.obstacle =
                    Some("that is too little to give up .nc, as the probes scatter as much");
            }
            Some(recipe) if harms_a_namesake(recipe, kernel, &model, data) => {
                tuning.obstacle = Some("another timing of that symbol would lose by it");
            }
            Some(Recipe { symbol, costs }) => {
                let note = format!("{} on {}", tuning.gain(), data.source);
                let entry = |cost| Entry { cost, basis: Basis::Measured, note: note.clone() };
                let entries = costs.iter().map(|&(key, cost)| (key, entry(cost))).collect();
                profile.sections.insert(symbol.clone(), entries);
                model = profile.model();
            }
        }
        tunings.push(tuning);
    }
    tunings
}

/// A tie goes to `.nc`, and the samples of one run may understate the noise.
fn gives_up_nc_lightly(fastest: &Observation, chosen: &Observation, scatter: f64) -> bool {
    let count = |plan: &Observation, key| plan.counts.as_ref().map_or(0.0, |it| it.of(key));
    let gained = |key| count(fastest, key) - count(chosen, key);
    gained(Key::LdGlobalNc) < 0.0
        && gained(Key::LdGlobal) > 0.0
        && is_noise(fastest.cycles, chosen.cycles, scatter * fastest.cycles.hypot(chosen.cycles))
}

/// A section also holds for other runs of its kernel, and for other modules' kernels of that name.
fn harms_a_namesake(recipe: &Recipe, kernel: &Sample, model: &CostModel, data: &Data) -> bool {
    let start = model.for_kernel(&recipe.symbol);
    let tuned = recipe.costs.iter().fold(start, |costs, &(key, cost)| costs.with(key, cost));
    let others = data.kernels().filter(|other| !std::ptr::eq(*other, kernel));
    others.filter(|other| other.symbol() == Some(&recipe.symbol)).any(|other| {
        let has_these =
            |it: &&Observation| it.recipe.as_ref().is_some_and(|it| it.costs == recipe.costs);
        let after = other.versions.iter().find(has_these).or_else(|| other.choice(&tuned));
        other.choice(model).zip(after).is_some_and(|(before, after)| before.beats(after))
    })
}
