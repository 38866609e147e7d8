//! Patterns: matching them at one node, and building them.

use crate::compiler::terms::{Graph, Node, Op, Sorts};
use egg::Id;
use smallvec::SmallVec;

/// The most ways in which one rule is matched at one node.
const MOST_MATCHES: usize = 256;

pub(crate) enum Pattern {
    Variable(usize),
    /// `(?whole @ PATTERN)`, on the left only.
    Named(usize, Box<Pattern>),
    /// `repeated` is followed by `...`. On the left it is a variable that takes all the remaining
    /// operands; on the right it is built once for each of them.
    Node {
        op: Op,
        operands: Vec<Pattern>,
        repeated: Option<Box<Pattern>>,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Bindings {
    /// By variable.
    single: SmallVec<[Option<Id>; 6]>,
    /// The repeated variable and its operands.
    repeated: Option<(usize, SmallVec<[Id; 4]>)>,
}

impl Bindings {
    pub fn get(&self, variable: usize) -> Option<Id> {
        *self.single.get(variable)?
    }

    /// The variable that is followed by `...`, with its operands.
    pub fn repeated(&self) -> Option<(usize, &[Id])> {
        self.repeated.as_ref().map(|(variable, each)| (*variable, &each[..]))
    }

    pub fn set(&mut self, variable: usize, class: Option<Id>) {
        self.single.resize(self.single.len().max(variable + 1), None);
        self.single[variable] = class;
    }
}

type Goals<'a> = SmallVec<[(&'a Pattern, Id); 8]>;

impl Pattern {
    /// How many levels of nodes it looks at.
    pub fn depth(&self) -> usize {
        match self {
            Self::Node { op, operands, .. } if op.signature().is_some() => {
                1 + operands.iter().map(Self::depth).max().unwrap_or(0)
            }
            Self::Named(_, inner) => inner.depth(),
            _ => 0,
        }
    }

    /// Adds each way in which `node` fits to `found`.
    pub fn find(&self, graph: &Graph, node: &Node, found: &mut Vec<Bindings>) {
        self.fit(graph, node, Goals::new(), &mut Bindings::default(), found);
    }

    fn fit<'a>(
        &'a self,
        graph: &Graph,
        node: &Node,
        mut goals: Goals<'a>,
        bindings: &mut Bindings,
        found: &mut Vec<Bindings>,
    ) {
        let Self::Node { op, operands, repeated } = self else { return };
        if node.op != *op
            || node.children.len() < operands.len()
            || (repeated.is_none() && node.children.len() > operands.len())
        {
            return;
        }
        if let Some(&Self::Variable(variable)) = repeated.as_deref() {
            bindings.repeated = Some((variable, node.children[operands.len()..].into()));
        }
        // Most rules name a space, and most nodes are turned away by that alone.
        let differs = |(operand, &child): (&Self, &Id)| matches!(operand, &Self::Node { op: Op::Space(space), .. } if graph.analysis.fixed(child).sort.space != Some(space));
        if operands.iter().zip(&node.children).any(differs) {
            return;
        }
        goals.extend(operands.iter().zip(node.children.iter().copied()).rev());
        solve(graph, goals, bindings, found);
    }

    /// Adds the pattern to the graph. `None` if the sorts of the bound terms do not fit it.
    pub fn build(&self, graph: &mut Graph, bindings: &mut Bindings) -> Option<Id> {
        let (op, operands, repeated) = match self {
            &Self::Variable(variable) | &Self::Named(variable, _) => return bindings.get(variable),
            Self::Node { op, operands, repeated } => (*op, operands, repeated),
        };
        let mut children: SmallVec<_> =
            operands.iter().map(|operand| operand.build(graph, bindings)).collect::<Option<_>>()?;
        if let Some(pattern) = repeated {
            let (variable, each) = bindings.repeated.clone()?;
            for class in each {
                bindings.set(variable, Some(class));
                children.push(pattern.build(graph, bindings)?);
            }
        }
        let mut node = Node { op, children };
        graph.lookup(&mut node).or_else(|| Sorts::data(graph, &node).map(|_| graph.add(node)))
    }

    /// The class of the pattern, if a rebuilt graph holds it. Its nodes go to `found`, the top last.
    pub fn locate(
        &self,
        graph: &Graph,
        bindings: &mut Bindings,
        found: &mut Vec<Node>,
    ) -> Option<Id> {
        let (op, operands, repeated) = match self {
            &Self::Variable(variable) | &Self::Named(variable, _) => {
                return bindings.get(variable).map(|class| graph.find(class));
            }
            Self::Node { op, operands, repeated } => (*op, operands, repeated),
        };
        let located = operands.iter().map(|operand| operand.locate(graph, bindings, found));
        let mut children: SmallVec<_> = located.collect::<Option<_>>()?;
        if let Some(pattern) = repeated {
            let (variable, each) = bindings.repeated.clone()?;
            for class in each {
                bindings.set(variable, Some(class));
                children.push(pattern.locate(graph, bindings, found)?);
            }
        }
        let mut node = Node { op, children };
        let class = graph.lookup(&mut node)?;
        found.push(node);
        Some(class)
    }
}

fn solve(graph: &Graph, mut goals: Goals, bindings: &mut Bindings, found: &mut Vec<Bindings>) {
    match goals.pop() {
        _ if found.len() >= MOST_MATCHES => {}
        None => found.push(bindings.clone()),
        Some((&Pattern::Variable(variable), class)) => match bindings.get(variable) {
            Some(bound) if bound == graph.find(class) => solve(graph, goals, bindings, found),
            Some(_) => {}
            None => {
                bindings.set(variable, Some(graph.find(class)));
                solve(graph, goals, bindings, found);
                bindings.set(variable, None);
            }
        },
        Some((Pattern::Named(variable, inner), class)) => {
            bindings.set(*variable, Some(graph.find(class)));
            goals.push((inner, class));
            solve(graph, goals, bindings, found);
            bindings.set(*variable, None);
        }
        Some((&Pattern::Node { op: Op::Space(space), .. }, class))
            if graph.analysis.fixed(class).sort.space == Some(space) =>
        {
            solve(graph, goals, bindings, found)
        }
        Some((pattern @ Pattern::Node { op, .. }, class)) => {
            for node in graph[class].iter().filter(|node| node.op == *op) {
                pattern.fit(graph, node, goals.clone(), bindings, found);
            }
        }
    }
}
