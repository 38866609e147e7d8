//! The stages together, through the types of the pipeline.

use crate::base::Error;
use crate::compiler::{
    cost::Key,
    extract::cheapest,
    load::Source,
    options::{Emit, Options},
    pipeline::{Annotate, Loaded},
    plan::{Pick, Solution},
    session::Session,
    terms::Op,
};
use std::sync::Arc;

/// What may be done with one argument, as when each is decided by itself.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    Copied,
    Converted,
    Anywhere,
}

/// The least cost when each argument keeps to its home.
fn cost_with(solution: &Solution, homes: [Home; 2]) -> Option<u64> {
    let (graph, mut problem) = (&solution.terms.graph, solution.priced.problem.clone());
    for (choices, entries) in problem.classes.iter_mut().zip(&solution.priced.entries) {
        let mut allowed = entries.iter().map(|entry| {
            let Some(node) = entry.node.map(|node| graph.id_to_node(node)) else { return true };
            let operands = node.children.iter().flat_map(|&child| graph[child].iter());
            operands.filter(|operand| operand.op == Op::Param).all(|param| {
                match homes[graph[param.children[0]].data.atom] {
                    Home::Copied => false,
                    Home::Converted => node.op == Op::Cvta,
                    Home::Anywhere => true,
                }
            })
        });
        choices.retain(|_| allowed.next().unwrap());
    }
    Some(cheapest(&problem)?.cost)
}

fn two_selects(costs: &[&str]) -> Loaded {
    let source =
        Source::new("two-selects.ll", include_bytes!("../../examples/two-selects.ll").to_vec());
    let options =
        Options { costs: costs.iter().map(|&cost| cost.into()).collect(), ..Options::default() };
    Session::new(source.unwrap(), options).unwrap().load().unwrap()
}

#[test]
fn deciding_one_argument_at_a_time_costs_more() {
    let analysed = two_selects(&["branch=1000"]).analyse().unwrap();
    let solutions = analysed.solve(&analysed.settings().costs, Pick::Cheapest).unwrap();
    let (_, solution) = solutions.iter().next().unwrap();
    // Start from LLVM's choice. No change to a single argument improves on it.
    let one_at_a_time = cost_with(solution, [Home::Converted; 2]).unwrap();
    for home in [Home::Copied, Home::Anywhere] {
        for homes in [[home, Home::Converted], [Home::Converted, home]] {
            assert!(cost_with(solution, homes).unwrap() >= one_at_a_time);
        }
    }
    assert!(solution.selection.proved);
    let together = solution.selection.cost;
    assert!(together < one_at_a_time, "{together} against {one_at_a_time}");
}

#[test]
fn one_analysis_gives_the_ptx_of_separate_compilations() {
    let analysed = two_selects(&[]).analyse().unwrap();
    let [(cheap, first), (dear, second)] = [0, 1000].map(|branch| {
        let costs = analysed.settings().costs.with(Key::Branch, branch);
        let solutions = analysed.solve(&costs, Pick::Cheapest).unwrap();
        let ptx = analysed.lower_copy(&solutions.plans(), Annotate::No).unwrap().emit(Emit::Ptx);
        let alone = two_selects(&[&format!("branch={branch}")]).compile(Emit::Ptx).unwrap().bytes;
        assert!(ptx.unwrap().bytes == alone, "branch={branch}");
        (alone, solutions.iter().next().unwrap().1.terms.clone())
    });
    assert!(cheap != dear, "the costs should choose different plans");
    assert!(Arc::ptr_eq(&first, &second), "it saturated twice");
}

#[test]
fn a_death_of_llvm_is_our_fault_unless_stock_dies_too() {
    const WAIT: &str = "llvm.nvvm.griddepcontrol.wait";
    let compile_with_wait = |body: String| {
        let work = move || {
            let ir = format!("define ptx_kernel void @k() {{ {body} \n ret void }}");
            let options = Options { arch: Some("sm_80".into()), ..Options::default() };
            let analysed =
                Session::new(Source::new("k.ll", ir.into())?, options)?.load()?.analyse()?;
            let plans = analysed.plan()?;
            let lowered = analysed.lower(&plans, Annotate::No);
            let module = lowered.module();
            let last = module.function("k").unwrap().entry_block().terminator();
            module.builder().before(last).call(module.intrinsic(WAIT, &[]), &[]);
            lowered.emit(Emit::Ptx)
        };
        crate::llvm::survive_fatal_errors(work).unwrap_err()
    };
    assert!(matches!(compile_with_wait(String::new()), Error::Internal(_)));
    assert!(matches!(compile_with_wait(format!("call void @{WAIT}()")), Error::Input(_)));
}
