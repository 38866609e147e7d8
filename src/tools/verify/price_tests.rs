//! The stack bytes and the local accesses that a plan is priced for are those of its PTX.

use crate::compiler::{
    analysis::{SiteKind, VersionId},
    emit::scan,
    ir::{Op, Ty},
    load::Source,
    options::{Emit, Options},
    pipeline::{Annotate, Loaded},
    plan::Solution,
    rules::RuleSet,
    session::Session,
    target::Space,
    terms,
};
use crate::tools::fuzz;
use rayon::prelude::*;
use std::{fs, path::Path};

/// One kernel's figures, as priced and as printed.
struct Figures {
    name: String,
    bytes: [u64; 2],
    /// What aligning its parts may add.
    padding: u64,
    /// Unless LLVM decides how many there are.
    accesses: Option<[u64; 2]>,
}

/// `None` where something takes stack that no plan decides on.
fn priced(solution: &Solution) -> Option<(u64, u64, Option<u64>)> {
    let terms::PlanInput { function, facts, .. } = solution.input;
    let (mut bytes, mut padding) = (0, 0);
    for (at, value) in function.values.iter().enumerate() {
        match value.op {
            Op::Alloca { size, align } if facts.storage.object_at(at).is_none() => {
                (bytes, padding) = (bytes + size?, padding + align.max(16))
            }
            // LLVM spills a vector to index it, and a value that is too large for registers.
            Op::Lane | Op::Group
                if value.ty != Ty::Aggregate && at < function.instructions().end =>
            {
                return None;
            }
            Op::Load(access) if access.bytes > 1024 => return None,
            Op::Unknown => return None,
            _ => {}
        }
    }
    for kept in solution.kept().filter(|kept| kept.stack_bytes(solution.input) > 0) {
        bytes += kept.stack_bytes(solution.input);
        padding += kept.slice(solution.input)?.1.align.max(16);
    }
    let is_countable = facts.sites.iter().all(|site| {
        let value = &function.values[site.at];
        let moved = match value.op {
            Op::Store(_) => function.values[value.args[0]].ty,
            _ => value.ty,
        };
        !matches!(site.kind, SiteKind::Read | SiteKind::Write)
            || (site.plain
                && site.bytes.is_some()
                && !matches!(moved, Ty::Aggregate | Ty::Vector)
                && function.space_of(site.pointer) != Some(Space::Local))
    });
    // A price counts an access once, however often unrolling repeats it.
    let repeats = bytes > 0 && solution.kept().any(|kept| kept.slice(solution.input).is_none());
    let is_countable = is_countable && !repeats;
    let picked = solution.priced.entries.iter().zip(&solution.selection.picks);
    let accesses = picked.filter_map(|(entries, &pick)| Some(&entries[pick?])).map(|entry| {
        // The copy of a by-value operand is stored by ptxas.
        let op = entry.node.map(|node| solution.terms.graph.id_to_node(node).op);
        let is_call = matches!(
            op,
            Some(terms::Op::Call | terms::Op::CallSpecialised | terms::Op::CallLending)
        );
        entry.usage.local_accesses / if is_call { 2 } else { 1 }
    });
    function.optimise.then(|| (bytes, padding, is_countable.then(|| accesses.sum())))
}

fn measure(name: &str, loaded: Loaded) -> Vec<Figures> {
    let analysed = loaded.analyse().unwrap();
    let solutions = analysed.solve(&analysed.settings().costs, analysed.settings().pick).unwrap();
    let output = analysed.lower_copy(&solutions.plans(), Annotate::No).unwrap().emit(Emit::Ptx);
    let ptx = String::from_utf8(output.unwrap().bytes).unwrap();
    let printed = scan::functions(&ptx);
    let kernels = analysed.program.functions.iter_enumerated().filter(|(_, it)| it.kernel);
    let figures = kernels.filter_map(|(id, kernel)| {
        let (bytes, padding, accesses) = priced(solutions.get(VersionId::as_it_stands(id))?)?;
        let printed = printed.iter().find(|it| it.name == kernel.name)?;
        let local = printed.instructions().filter(|it| {
            it.access().is_some_and(|access| access.space == Space::Local)
                || it.address_base() == Some("%SP")
        });
        let local = local.count() as u64;
        Some(Figures {
            name: format!("{name}, @{}", kernel.name),
            bytes: [bytes, printed.local_bytes],
            padding,
            accesses: accesses.map(|priced| [priced, local]),
        })
    });
    figures.collect()
}

/// A price is a ceiling: LLVM adds no bytes, and splits few accesses. It may merge or drop what a
/// plan paid for, but in most kernels no more than half.
fn assert_as_priced(all: &[Figures]) {
    let exceeds = |it: &&Figures| {
        it.bytes[1] > it.bytes[0] + it.padding
            || it.accesses.is_some_and(|[priced, printed]| printed > priced + priced.div_ceil(8))
    };
    let over = all.iter().filter(exceeds).map(|it| (&it.name, it.bytes, it.accesses));
    assert_eq!(Vec::from_iter(over), [], "as priced and as printed");
    let total = |figure: fn(&Figures) -> Option<[u64; 2]>| {
        all.iter().filter_map(figure).fold([0, 0], |sum, it| [sum[0] + it[0], sum[1] + it[1]])
    };
    let [bytes, accesses] = [total(|it| Some(it.bytes)), total(|it| it.accesses)];
    println!("{} kernels: bytes {bytes:?}, accesses {accesses:?}", all.len());
    assert!(bytes[0] > 1000 && 10 * bytes[1] >= 8 * bytes[0], "{bytes:?}");
    // A long copy is priced by the word and printed as a loop.
    let small = all.iter().filter(|it| it.bytes[0] < 128);
    let paying = Vec::from_iter(small.filter_map(|it| it.accesses).filter(|it| it[0] > 0));
    let close = paying.iter().filter(|[priced, printed]| 2 * printed >= *priced).count();
    assert!(accesses[0] > 50 && 3 * close >= 2 * paying.len(), "{close} of {paying:?}");
}

#[test]
fn the_cases_are_priced_as_printed() {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folders = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"));
    let files = Vec::from_iter(
        folders
            .filter(|it| it.is_dir())
            .flat_map(|it| entries(&it))
            .filter(|it| it.extension() == Some("ll".as_ref())),
    );
    let measure = |path: &std::path::PathBuf| {
        let (name, text) = (path.display().to_string(), fs::read_to_string(path).unwrap());
        let source = Source::new(&name, text.clone().into()).unwrap();
        // Some need their flags to compile at all, and LLVM puts variable arguments on the stack.
        let load = || Session::new(source, Options::default()).unwrap().load().unwrap();
        if text.contains("; ARGS:") || text.contains("...)") {
            Vec::new()
        } else {
            measure(&name, load())
        }
    };
    assert_as_priced(&files.par_iter().flat_map(measure).collect::<Vec<_>>());
}

#[test]
fn random_kernels_are_priced_as_printed() {
    let rules = RuleSet::builtin();
    // Under other costs a plan may leave an access generic whose space LLVM then names.
    let measure = |seed| {
        let mut kernel = fuzz::generate(seed);
        kernel.options.costs.clear();
        measure(&format!("seed {seed}"), kernel.load(&rules).unwrap())
    };
    assert_as_priced(&(0..300).into_par_iter().flat_map(measure).collect::<Vec<_>>());
}
