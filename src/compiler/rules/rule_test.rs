//! Tests that stand beside rules: under these facts, this term must reach that one, or must not.

use super::{
    given,
    guard::Guard,
    parse::{Scope, named_options, spaces_for},
    pattern::{Bindings, Pattern},
    syntax::{Body, Error, Form, SourceFile},
};
use crate::compiler::{
    target::Space,
    terms::{Declared, Graph, Kind, Node, Op, Sort, Sorts},
};
use egg::Id;
use std::{ops::Range, sync::Arc};

const TEST_SHAPE: &str =
    "a test is (test RULE TERM => TERM) or (test RULE TERM =/> TERM), then any of :for and :given";

/// One for each value of a test form's `:for`.
pub(crate) struct RuleTest {
    pub rule: String,
    /// Whether the goal must be reached, or must not.
    pub must: bool,
    pub(super) file: Arc<SourceFile>,
    pub(super) name_span: Range<usize>,
    pub(super) goal_span: Range<usize>,
    start: Pattern,
    pub(super) goal: Pattern,
    given: Guard,
    pub(super) variables: Vec<(String, Sort)>,
    pub(super) space: Option<Space>,
}

/// A test's term, before or after saturation.
pub(super) struct Scene {
    pub graph: Graph,
    pub bindings: Bindings,
    pub start: Id,
}

impl RuleTest {
    pub(super) fn parse(
        file: &Arc<SourceFile>,
        form: &Form,
        parts: &[Form],
        instructions: &[Declared],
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
            let (mut scope, start_pattern, sort) = Scope::left(start, fixed, instructions)?;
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

    pub(super) fn scene(&self) -> Result<Scene, String> {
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
}

/// The first `...` or `@` in a form.
fn pattern_mark(form: &Form) -> Option<&Form> {
    match &form.body {
        Body::Atom(word) => matches!(&**word, "..." | "@").then_some(form),
        Body::List(items) => items.iter().find_map(pattern_mark),
    }
}
