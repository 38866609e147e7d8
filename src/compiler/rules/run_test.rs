//! Runs a test that stands beside a rule, and says why it failed.

use super::{
    Log, RuleSet,
    rule_test::{RuleTest, Scene},
    syntax::Error,
    trace::{Outcome, Trace},
};
use crate::compiler::terms::{Graph, Kind, Node, Op};
use egg::Id;

/// How much of a class a failure shows.
const MOST_SHOWN: usize = 8;
const DEEPEST_SHOWN: usize = 6;

impl RuleTest {
    /// The rule's index. The error is a whole diagnostic.
    pub fn find_rule(&self, rules: &RuleSet) -> Result<usize, String> {
        let unknown = |message| Error::new(self.name_span.clone(), message).render(&self.file);
        rules.position(&self.rule).map_err(unknown)
    }

    /// The error is a whole diagnostic.
    pub fn run(&self, rules: &RuleSet) -> Result<(), String> {
        let index = self.find_rule(rules)?;
        let (mut scene, name) = (self.scene()?, &self.rule);
        let recorded = Log::record(&mut scene.graph, rules);
        let trace = Trace::new(&scene.graph, rules, recorded);
        let (problem, help) = match (self.must, self.is_reached(&mut scene)) {
            _ if !trace.saturation.over_budget.is_empty() => {
                let names =
                    trace.saturation.over_budget.iter().map(|&rule| &*rules.rules[rule].name);
                let names = Vec::from_iter(names).join(", ");
                (
                    "the rules never finish".into(),
                    format!("these kept growing the e-graph: {names}"),
                )
            }
            _ if trace.saturation.ill_sorted.contains(&index) => (
                "the rule gave a term of another space or site".into(),
                "a guard has to refuse such a match".into(),
            ),
            (true, false) => {
                let why = what_happened(&trace, index, rules);
                let reached = self.show_class(&scene.graph, scene.start);
                (
                    "this term is not reached".into(),
                    format!("`{name}` {why}; the term became:{reached}"),
                )
            }
            (false, true) => {
                let mut fired: Vec<_> = trace
                    .matches
                    .iter()
                    .filter(|it| it.fired())
                    .map(|it| &*rules.rules[it.rule].name)
                    .collect();
                fired.sort_unstable();
                fired.dedup();
                (
                    "this term is reached, and must not be".into(),
                    format!("these rules fired: {}", fired.join(", ")),
                )
            }
            (true, true) => {
                let mut scene = self.scene()?;
                super::saturate(&mut scene.graph, &rules.without(std::slice::from_ref(name)));
                if !self.is_reached(&mut scene) {
                    return Ok(());
                }
                (
                    format!("this term is reached without `{name}` too"),
                    "a test has to need its rule".into(),
                )
            }
            (false, false) => return Ok(()),
        };
        let space = self.space.map_or(String::new(), |space| format!(" for {}", space.name()));
        let problem: String = problem;
        let message = format!("a test of `{name}` failed{space}: {problem}");
        Err(Error::new(self.goal_span.clone(), message).help(help).render(&self.file))
    }

    fn is_reached(&self, scene: &mut Scene) -> bool {
        let goal = self.goal.locate(&scene.graph, &mut scene.bindings, &mut Vec::new());
        goal == Some(scene.graph.find(scene.start))
    }

    /// One line for each node.
    fn show_class(&self, graph: &Graph, class: Id) -> String {
        let nodes = graph[class].iter().take(MOST_SHOWN);
        nodes.map(|node| format!("\n  {}", self.show(graph, node, DEEPEST_SHOWN))).collect()
    }

    fn show(&self, graph: &Graph, node: &Node, depth: usize) -> String {
        let operand = |&class: &Id| {
            let plainest =
                graph[class].iter().min_by_key(|node| (!node.op.is_extractable(), node.op));
            plainest.map_or(String::new(), |node| self.show(graph, node, depth - 1))
        };
        match node.op {
            Op::Site(number)
            | Op::Name(number)
            | Op::Object(number)
            | Op::Offset(number)
            | Op::Block(number)
            | Op::Condition(number) => self.variables[number as usize].0.clone(),
            op if node.children.is_empty() => op.to_string(),
            _ if depth == 0 => "...".into(),
            Op::Value
                if self.variables[graph[node.children[0]].data.atom].1.kind == Kind::Pointer =>
            {
                operand(&node.children[0])
            }
            op => format!("({op} {})", Vec::from_iter(node.children.iter().map(operand)).join(" ")),
        }
    }
}

fn what_happened(trace: &Trace, rule: usize, rules: &RuleSet) -> String {
    let outcomes = trace.matches.iter().filter(|it| it.rule == rule).map(|it| &it.outcome);
    match outcomes.max_by_key(|outcome| matches!(outcome, Outcome::Fired { .. })) {
        None => "never matched".into(),
        Some(Outcome::Fired { .. }) => "fired".into(),
        Some(Outcome::IllSorted) => "matched, but its right side has another space or site".into(),
        Some(Outcome::Refused(guard)) => {
            format!("was refused by {}", &rules.rules[rule].file.text[guard.clone()])
        }
    }
}
