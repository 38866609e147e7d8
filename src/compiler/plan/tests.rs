use super::{Solution, all};
use crate::compiler::{
    extract::cheapest,
    load::Source,
    options::Options,
    pipeline::{Outcome, analyse},
    session::Session,
    terms::Op,
};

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

#[test]
fn deciding_one_argument_at_a_time_costs_more() {
    let source =
        Source::new("two-selects.ll", include_bytes!("../../../examples/two-selects.ll").to_vec())
            .unwrap();
    let options = Options { costs: vec!["branch=1000".into()], ..Options::default() };
    let loaded = Session::new(source, options).unwrap().load().unwrap();
    let analysis = analyse(&loaded.module, &loaded.settings, &mut Outcome::default()).unwrap();
    let costs = all(&analysis.program, &analysis.module_facts, &loaded.settings, |solution| {
        // Start from LLVM's choice. No change to a single argument improves on it.
        let start = cost_with(&solution, [Home::Converted; 2]).unwrap();
        for home in [Home::Copied, Home::Anywhere] {
            for homes in [[home, Home::Converted], [Home::Converted, home]] {
                assert!(cost_with(&solution, homes).unwrap() >= start);
            }
        }
        assert!(solution.selection.proved);
        (start, solution.selection.cost)
    });
    let (one_at_a_time, together) = costs.unwrap()[0].unwrap();
    assert!(together < one_at_a_time, "{together} against {one_at_a_time}");
}
