//! A random kernel and its flags, from a seed.

use super::scope::Kind;
use super::writer::{Body, Writer};
use crate::compiler::{
    cost::Key,
    options::{Assumption, Options},
    target::Target,
};
use fastrand::Rng;
use std::collections::BTreeSet;

const SHORT_POINTERS: &str = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-p101:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64";

pub(crate) struct RandomKernel {
    pub seed: u64,
    /// A module whose one kernel is `@kernel`.
    pub text: String,
    pub options: Options,
    /// The ids of what the shrinker can leave out.
    pub(super) parts: Vec<u64>,
}

/// The same seed always gives the same kernel.
pub(crate) fn generate(seed: u64) -> RandomKernel {
    Recipe { seed, left_out: BTreeSet::new() }.generate()
}

impl RandomKernel {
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

    /// The module, under a comment with its seed and flags.
    pub fn listing(&self) -> String {
        format!("; seed {}, flags: {}\n{}\n", self.seed, self.flags().join(" "), self.text)
    }
}

pub(super) struct Recipe {
    pub seed: u64,
    pub left_out: BTreeSet<u64>,
}

impl Recipe {
    pub fn generate(&self) -> RandomKernel {
        let mut rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..));
        let (sm, ptx) = [(60, 70), (80, 78), (90, 87), (90, 87), (90, 87)][rng.usize(..5)];
        let (triple, layout) = match rng.u8(..32) {
            0 => ("nvptx-nvidia-cuda", None),
            1 => ("nvptx64-nvidia-cuda", Some(SHORT_POINTERS)),
            2 | 3 => ("nvptx64-nvidia-nvcl", None),
            _ => ("nvptx64-nvidia-cuda", None),
        };
        let target = Target { arch: format!("sm_{sm}"), sm, ptx, cuda: triple.ends_with("cuda") };
        // A kernel with few kinds of statement gets further with each than one with them all.
        let share = rng.u8(2..=6);
        let kinds = Kind::WEIGHTS.into_iter().filter(|_| rng.u8(..8) < share);
        let kinds = kinds.flat_map(|(kind, weight)| [kind].repeat(weight)).chain([Kind::Load]);
        let mut writer = Writer {
            target: &target,
            word: if triple.starts_with("nvptx64") { 8 } else { 4 },
            kinds: kinds.collect(),
            write_share: [0, 2, 4, 4, 7][rng.usize(..5)],
            rng,
            left_out: &self.left_out,
            parts: Vec::new(),
            globals: BTreeSet::new(),
            helpers: Vec::new(),
            definitions: String::new(),
            names: 0,
            objects: 0,
            depth: 0,
            body: Body::default(),
        };
        let options = writer.options();
        let kernel = writer.kernel();
        let layout = layout.map(|layout| format!("target datalayout = \"{layout}\""));
        let head = layout.into_iter().chain([format!("target triple = \"{triple}\"")]);
        let head: Vec<_> = head.chain(writer.globals).collect();
        let text = format!("{}\n\n{}{kernel}", head.join("\n"), writer.definitions);
        RandomKernel { seed: self.seed, text, options, parts: writer.parts }
    }
}

impl Writer<'_> {
    fn options(&mut self) -> Options {
        let cost = |writer: &mut Self| match writer.rng.u8(..6) {
            0 => 0,
            1 => writer.any(&[100_000, 1_000_000_000]),
            _ => writer.rng.u32(..64),
        };
        let costs = self.part(|writer| {
            let changed = writer.any(&[1, 2, 6]);
            let keys = Key::ALL.into_iter();
            let settings = keys.filter_map(|key| {
                let is_changed = writer.one_in(changed);
                is_changed
                    .then(|| writer.part(|writer| format!("{}={}", key.name(), cost(writer))))?
            });
            settings.collect()
        });
        let assume = self.part(|writer| writer.one_in(12).then_some(Assumption::NoAlias));
        Options {
            arch: Some(self.target.arch.clone()),
            ptx: Some(self.target.ptx),
            level: self.part(|writer| writer.any(&[0, 1, 2, 3, 3, 3, 3, 3])).unwrap_or(3),
            costs: costs.unwrap_or_default(),
            assume: assume.flatten().into_iter().collect(),
            ..Options::default()
        }
    }
}
