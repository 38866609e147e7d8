//! Writes a random module in IR.

mod accesses;
mod addresses;
mod arrays;
mod calls;
mod copies;
mod edges;
mod handover;
mod holders;
mod mirrors;
mod opaque;
mod scope;
mod signature;
mod statements;
mod values;
mod view;
mod writer;

use super::dice::{self, Dice};
use crate::compiler::{
    options::{Assumption, Options},
    target::Target,
};
use scope::Kind;
use std::collections::BTreeSet;
use writer::{Body, Writer};

const SHORT_POINTERS: &str = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-p101:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64";

pub(super) struct RandomModule {
    pub text: String,
    /// The level at which it is to go through LLVM's optimiser first.
    pub level: Option<u8>,
}

pub(super) fn write(dice: &mut Dice, target: Target, options: &Options) -> RandomModule {
    let level = dice::part(dice, |dice| dice, |dice| dice.one_in(4).then(|| dice.u8(1..=3)));
    let level = level.flatten();
    let may_inline = dice.bool() && level.is_some();
    let (triple, layout) = match dice.u8(..32) {
        0 => ("nvptx-nvidia-cuda", None),
        1 => ("nvptx64-nvidia-cuda", Some(SHORT_POINTERS)),
        2 | 3 => ("nvptx64-nvidia-nvcl", None),
        _ => ("nvptx64-nvidia-cuda", None),
    };
    let mut writer = Writer {
        target: &Target { cuda: triple.ends_with("cuda"), ..target },
        word: if triple.starts_with("nvptx64") { 8 } else { 4 },
        restricts_all: options.assume.contains(&Assumption::NoAlias),
        has_constants: dice.one_in(4),
        invokes: dice.one_in(8),
        inlining: if may_inline { "" } else { "noinline " },
        kinds: Kind::draw(dice),
        write_share: dice.any(&[0, 2, 4, 4, 7]),
        rng: dice,
        globals: BTreeSet::new(),
        helpers: Vec::new(),
        definitions: String::new(),
        has_large_argument: false,
        names: 0,
        objects: 0,
        depth: 0,
        body: Body::default(),
    };
    let mut kernel = writer.kernel("kernel");
    // A helper that several kernels call is solved apart from them.
    let second = writer.part(|writer| match writer.rng.u8(..4) {
        _ if writer.definitions.is_empty() => None,
        0 => Some(kernel.replacen("@kernel(", "@twin(", 1)),
        1 if !writer.helpers.is_empty() => {
            writer.kinds.extend([Kind::Call].repeat(writer.kinds.len()));
            Some(writer.kernel("other"))
        }
        _ => None,
    });
    kernel.extend(second.flatten().map(|text| format!("\n{text}")));
    let layout = layout.map(|layout| format!("target datalayout = \"{layout}\""));
    let head = layout.into_iter().chain([format!("target triple = \"{triple}\"")]);
    let head: Vec<_> = head.chain(writer.globals).collect();
    RandomModule { text: format!("{}\n\n{}{kernel}", head.join("\n"), writer.definitions), level }
}
