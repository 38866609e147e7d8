//! Tests that stand beside rules: under these facts, this term must reach that one, or must not.

use super::{
    RuleSet, SourceFile, given,
    guard::Guard,
    parse::{Scope, named_options, spaces_for},
    pattern::{Bindings, Pattern},
    syntax::{Body, Error, Form},
    trace::{Outcome, Trace},
};
use crate::compiler::{
    target::Space,
    terms::{Graph, Kind, Node, Op, Sort, Sorts},
};
use egg::Id;
use std::{ops::Range, sync::Arc};

const TEST_SHAPE: &str =
    "a test is (test RULE TERM => TERM) or (test RULE TERM =/> TERM), then any of :for and :given";
/// How much of a class a failure shows.
const MOST_SHOWN: usize = 8;
const DEEPEST_SHOWN: usize = 6;

/// One for each value of a test form's `:for`.
pub(crate) struct RuleTest {
    pub rule: String,
    /// Whether the goal must be reached, or must not.
    pub must: bool,
    file: Arc<SourceFile>,
    name_span: Range<usize>,
    goal_span: Range<usize>,
    start: Pattern,
    goal: Pattern,
    given: Guard,
    variables: Vec<(String, Sort)>,
    space: Option<Space>,
}

/// A test's term, before or after saturation.
struct Scene {
    graph: Graph,
    bindings: Bindings,
    start: Id,
}

impl RuleTest {
    pub(super) fn parse(
        file: &Arc<SourceFile>,
        form: &Form,
        parts: &[Form],
    ) -> Result<Vec<Self>, Error> {
        let [name, start, arrow, goal, options @ ..] = parts else {
            return Err(form.error("this test is incomplete").help(TEST_SHAPE));
        };
        let rule =
            name.atom().ok_or_else(|| name.error("expected a rule's name").help(TEST_SHAPE))?;
        let must = match arrow.atom() {
            Some("=>") => true,
            Some("=/>") => false,
            _ => return Err(arrow.error("expected `=>` or `=/>`").help(TEST_SHAPE)),
        };
        if let Some(mark) = pattern_mark(start) {
            return Err(mark.error("a test's term is written out, with no `...` or `@`"));
        }
        let [each, given] = named_options(options, [":for", ":given"])?;
        let one = |fixed: Option<(&str, Space)>| {
            let (mut scope, start_pattern, sort) = Scope::left(start, fixed)?;
            let test = Self {
                rule: rule.into(),
                must,
                file: file.clone(),
                name_span: name.span.clone(),
                goal_span: goal.span.clone(),
                start: start_pattern,
                given: given.map_or(Ok(Guard::always()), |form| scope.guard(form))?,
                goal: scope.right(goal, sort)?,
                variables: scope.variables,
                space: fixed.map(|fixed| fixed.1),
            };
            let mut scene = test.scene().map_err(|message| start.error(message))?;
            if let Some(part) = test.given.refusal(&scene.graph, &scene.bindings) {
                return Err(Error::new(part.span.clone(), "a test cannot be given this").help(
                    "join facts with `and`, give numbers as in (= (size ?site) 4), and let none contradict another",
                ));
            }
            // A goal that no rule could build would never be reached, whatever the rules.
            let built = test.goal.build(&mut scene.graph, &mut scene.bindings);
            let data = |class: Id| &scene.graph[class].data;
            match built.filter(|&class| data(class).can_equal(data(scene.start))) {
                None => Err(goal.error("this term has another space or site than the first")),
                Some(class) if class == scene.start => Err(goal.error("both terms are the same")),
                Some(_) => Ok(test),
            }
        };
        each.map_or(Ok(vec![None]), spaces_for)?.into_iter().map(one).collect()
    }

    /// The rule's index. The error is a whole diagnostic.
    pub fn find_rule(&self, rules: &RuleSet) -> Result<usize, String> {
        let unknown = |message| Error::new(self.name_span.clone(), message).render(&self.file);
        rules.position(&self.rule).map_err(unknown)
    }

    /// The error is a whole diagnostic.
    pub fn run(&self, rules: &RuleSet) -> Result<(), String> {
        let index = self.find_rule(rules)?;
        let (mut scene, name) = (self.scene()?, &self.rule);
        let trace = Trace::record(&mut scene.graph, rules);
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
                super::saturate(&mut scene.graph, &rules.without(std::slice::from_ref(name)), None);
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

    fn scene(&self) -> Result<Scene, String> {
        let sorts: Vec<_> = self.variables.iter().map(|variable| variable.1).collect();
        let mut facts = given::nothing_known(&sorts);
        given::assume(&mut facts, &self.given, true);
        let (mut graph, mut bindings) = (Sorts::graph(facts), Bindings::default());
        for (number, (name, sort)) in (0..).zip(&self.variables) {
            let atom = match sort.kind {
                Kind::Site(_) => Op::Site(number),
                Kind::Name | Kind::Pointer => Op::Name(number),
                Kind::Object => Op::Object(number),
                Kind::Offset => Op::Offset(number),
                Kind::Block => Op::Block(number),
                Kind::Condition => Op::Condition(number),
                Kind::Space => {
                    return Err(format!("name a space in place of `{name}`, or use :for"));
                }
                Kind::Effect(_) => {
                    return Err(format!("write out the {sort} that `{name}` stands for"));
                }
            };
            let mut class = graph.add(Node::new(atom, &[]));
            if sort.kind == Kind::Pointer {
                class = graph.add(Node::new(Op::Value, &[class]));
            }
            bindings.set(number as usize, Some(class));
        }
        let start = self.start.build(&mut graph, &mut bindings);
        let start = start.ok_or("the spaces or sites in this term do not fit together")?;
        crate::compiler::terms::rebuild(&mut graph);
        Ok(Scene { graph, bindings, start })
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

/// The first `...` or `@` in a form.
fn pattern_mark(form: &Form) -> Option<&Form> {
    match &form.body {
        Body::Atom(word) => matches!(&**word, "..." | "@").then_some(form),
        Body::List(items) => items.iter().find_map(pattern_mark),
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
