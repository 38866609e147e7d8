//! A random kernel and its flags, from a seed.

use super::{
    cuda,
    dice::{self, Dice},
    front_end::{Clang, FrontEnd},
    ir,
};
use crate::compiler::{
    cost::Key,
    options::{Assumption, Options},
    target::Target,
};
use crate::llvm::host::Child;
use std::collections::BTreeSet;

/// GPUs and PTX versions, on each side of every feature that a plan can use.
const TARGETS: [(u32, u32); 16] = [
    (50, 60),
    (60, 70),
    (70, 77),
    (75, 70),
    (75, 83),
    (80, 78),
    (80, 87),
    (86, 83),
    (89, 87),
    (90, 78),
    (90, 87),
    (90, 87),
    (90, 87),
    (100, 86),
    (100, 87),
    (120, 87),
];
const SECONDS_TO_OPTIMISE: u32 = 30;

#[derive(Clone)]
pub(crate) enum Language {
    Ir,
    Cuda(Clang),
}

pub(crate) struct RandomKernel {
    pub seed: u64,
    /// What the generator wrote. Its one kernel is named `kernel`.
    pub text: String,
    pub options: Options,
    pub(super) front_end: FrontEnd,
    /// The ids of what the shrinker can leave out.
    pub(super) parts: Vec<u64>,
}

/// A kernel in IR. The same seed always gives the same kernel.
pub(crate) fn generate(seed: u64) -> RandomKernel {
    Language::Ir.generate(seed)
}

impl Language {
    pub fn generate(&self, seed: u64) -> RandomKernel {
        self.generate_without(seed, BTreeSet::new())
    }

    pub(super) fn generate_without(&self, seed: u64, left_out: BTreeSet<u64>) -> RandomKernel {
        let mut dice = Dice::new(seed, left_out);
        let (sm, ptx) = dice.any(&TARGETS);
        let target = Target { arch: format!("sm_{sm}"), sm, ptx, cuda: true };
        let options = random_options(&mut dice, &target);
        let (text, front_end) = match self {
            Self::Ir => {
                let module = ir::write(&mut dice, target, &options);
                (module.text, module.level.map_or(FrontEnd::None, FrontEnd::Optimiser))
            }
            Self::Cuda(clang) => {
                let flags = Clang::random_flags(&target, &mut dice);
                (cuda::write(&mut dice, &target), FrontEnd::Clang(clang.clone(), flags))
            }
        };
        RandomKernel { seed, text, options, front_end, parts: dice.parts }
    }
}

impl RandomKernel {
    pub(super) fn language(&self) -> Language {
        match &self.front_end {
            FrontEnd::Clang(clang, _) => Language::Cuda(clang.clone()),
            _ => Language::Ir,
        }
    }

    /// Its options, as the command line spells them.
    pub fn flags(&self) -> Vec<String> {
        let Options { arch, ptx, level, costs, assume, .. } = &self.options;
        let mut flags = vec![format!("-O{level}")];
        flags.extend(arch.iter().map(|arch| format!("--arch={arch}")));
        flags.extend(ptx.iter().map(|ptx| format!("--ptx={}.{}", ptx / 10, ptx % 10)));
        flags.extend(assume.contains(&Assumption::NoAlias).then(|| "--assume=no-alias".into()));
        flags.extend(costs.iter().map(|cost| format!("--set={cost}")));
        flags
    }

    /// The module that `ptxsat check` reads, or else the CUDA that clang makes it from, under
    /// `notes` as a comment. No other thread may be busy.
    pub fn annotated(&self, notes: &str) -> String {
        let (marker, note, text) = match &self.front_end {
            FrontEnd::None => (";", String::new(), self.text.clone()),
            FrontEnd::Optimiser(level) => {
                let run = || self.front_end.run(&self.text, &self.options);
                let (when, text) = match Child::run(SECONDS_TO_OPTIMISE, run) {
                    Ok(Ok(text)) => ("after", text),
                    _ => ("before", self.text.clone()),
                };
                (";", format!("\n{when} LLVM's default<O{level}>"), text)
            }
            FrontEnd::Clang(_, flags) => {
                ("//", format!("\nclang: {}", flags.join(" ")), self.text.clone())
            }
        };
        let notes = format!("{notes}{note}").replace('\n', &format!("\n{marker} "));
        format!("{marker} {notes}\n{text}\n")
    }

    /// With its seed and flags below `notes`, which are whole lines.
    pub fn listing(&self, notes: &str) -> String {
        self.annotated(&format!("{notes}seed {}, flags: {}", self.seed, self.flags().join(" ")))
    }
}

fn random_options(dice: &mut Dice, target: &Target) -> Options {
    fn part<T>(dice: &mut Dice, write: impl FnOnce(&mut Dice) -> T) -> Option<T> {
        dice::part(dice, |dice| dice, write)
    }
    let cost = |dice: &mut Dice| match dice.u8(..6) {
        0 => 0,
        1 => dice.any(&[100_000, 1_000_000_000]),
        _ => dice.u32(..64),
    };
    let costs = part(dice, |dice| {
        let changed = dice.any(&[1, 2, 6]);
        let settings = Key::ALL.into_iter().filter_map(|key| {
            let is_changed = dice.one_in(changed);
            is_changed.then(|| part(dice, |dice| format!("{}={}", key.name(), cost(dice))))?
        });
        settings.collect()
    });
    let assume = part(dice, |dice| dice.one_in(12).then_some(Assumption::NoAlias));
    Options {
        arch: Some(target.arch.clone()),
        ptx: Some(target.ptx),
        level: part(dice, |dice| dice.any(&[0, 1, 2, 3, 3, 3, 3, 3])).unwrap_or(3),
        costs: costs.unwrap_or_default(),
        assume: assume.flatten().into_iter().collect(),
        ..Options::default()
    }
}
