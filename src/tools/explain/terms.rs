//! Terms as text, in the rule language, with the IR's names for atoms. Sites are left out.

use super::view::SolutionView;
use crate::compiler::{
    analysis::ObjectId,
    rules::pattern::{Bindings, Pattern},
    terms::{Kind, Op},
};
use egg::Id;

/// The most operators that are shown of one term.
const MOST_SHOWN: usize = 24;

/// One side of a rule at one match.
#[derive(Clone)]
pub(super) enum Term {
    Class(Id),
    Node(Op, Vec<Term>),
}

impl Term {
    pub fn of(pattern: &Pattern, bindings: &Bindings) -> Option<Self> {
        Self::with(pattern, bindings, None)
    }

    /// `each` gives the repeated variable one of its values.
    fn with(pattern: &Pattern, bindings: &Bindings, each: Option<(usize, Id)>) -> Option<Self> {
        match pattern {
            &Pattern::Variable(variable) | &Pattern::Named(variable, _) => {
                let repeated = each.filter(|each| each.0 == variable).map(|each| each.1);
                repeated.or(bindings.get(variable)).map(Self::Class)
            }
            Pattern::Node { op, operands, repeated } => {
                let fixed = operands.iter().map(|operand| Self::with(operand, bindings, each));
                let rest = repeated.iter().zip(bindings.repeated()).flat_map(|(pattern, bound)| {
                    bound
                        .1
                        .iter()
                        .map(move |&id| Self::with(pattern, bindings, Some((bound.0, id))))
                });
                Some(Self::Node(*op, fixed.chain(rest).collect::<Option<_>>()?))
            }
        }
    }
}

impl SolutionView<'_> {
    /// A node, with its operands as written.
    pub fn show_node(&self, id: Id) -> String {
        let node = self.graph.id_to_node(id);
        self.show(&Term::Node(node.op, node.children.iter().map(|&id| Term::Class(id)).collect()))
    }

    pub fn show(&self, term: &Term) -> String {
        self.show_within(term, &mut { MOST_SHOWN })
    }

    fn show_within(&self, term: &Term, left: &mut usize) -> String {
        match term {
            Term::Node(op, operands) => {
                self.apply(*op, operands.iter().map(|term| self.show_within(term, left)))
            }
            &Term::Class(id) => {
                // Many demands come to the same undef, and the first of them would mislead.
                let undef = self.graph[id].iter().find(|node| node.op == Op::Undef);
                if let Some(space) = undef.and(self.graph[id].data.sort.space) {
                    return format!("(undef {})", space.name());
                }
                let id = self.oldest(id);
                match self.solution.terms.originals.get(&id) {
                    Some(&value) => self.listing.name(value).into(),
                    None => {
                        self.expand(id, left, |id, left| self.show_within(&Term::Class(id), left))
                    }
                }
            }
        }
    }

    /// The term that the plan takes for an e-class. `…` stands for a loop, or for the rest.
    pub fn show_chosen(&self, class: Id) -> String {
        self.chosen_within(class, &mut { MOST_SHOWN }, &mut Vec::new())
    }

    fn chosen_within(&self, class: Id, left: &mut usize, path: &mut Vec<Id>) -> String {
        let Some(id) = self.chosen(class) else {
            return self.show_within(&Term::Class(class), left);
        };
        if path.contains(&id) {
            return "…".into();
        }
        path.push(id);
        let text = self.expand(id, left, |child, left| self.chosen_within(child, left, path));
        path.pop();
        text
    }

    fn expand(
        &self,
        id: Id,
        left: &mut usize,
        mut operand: impl FnMut(Id, &mut usize) -> String,
    ) -> String {
        let node = self.graph.id_to_node(id);
        if !node.children.is_empty() {
            let Some(fewer) = left.checked_sub(1) else { return "…".into() };
            *left = fewer;
        }
        self.apply(node.op, node.children.iter().map(|&child| operand(child, left)))
    }

    /// A node's operator and atoms, for a picture in which the other operands are edges.
    pub fn label(&self, id: Id) -> String {
        let node = self.graph.id_to_node(id);
        let atoms = node.children.iter().filter(|&&child| {
            let kind = self.graph[child].data.sort.kind;
            !matches!(kind, Kind::Pointer | Kind::Condition | Kind::Effect(_))
        });
        let text = self.apply(node.op, atoms.map(|&atom| self.show(&Term::Class(atom))));
        text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(&text).into()
    }

    fn apply(&self, op: Op, operands: impl Iterator<Item = String>) -> String {
        let (terms, name) = (&self.solution.terms, |value| self.listing.name(value).to_owned());
        let operands: Vec<_> = operands.filter(|operand| !operand.is_empty()).collect();
        match op {
            Op::Site(_) | Op::Arm | Op::ArmStore | Op::Before => String::new(),
            Op::Name(index) => name(terms.names[index as usize]),
            Op::Object(index) => self.object_name(ObjectId::new(index as usize)).into(),
            Op::Block(index) => self.listing.label(index as usize).into(),
            Op::Condition(index) => name(terms.conditions[index as usize].0),
            Op::Offset(index) => {
                let fixed = self.graph.analysis.facts.offsets[index as usize].fixed;
                let indices = terms.offsets[index as usize]
                    .map_or(&[][..], |gep| &self.solution.input.function.values[gep].args[1..]);
                let varying =
                    || indices.iter().map(|&index| format!("[{}]", name(index))).collect();
                fixed.map_or_else(varying, |bytes| format!("{bytes:+}"))
            }
            Op::Value => operands.concat(),
            _ if operands.is_empty() => op.to_string(),
            _ => format!("({op} {})", operands.join(" ")),
        }
    }
}
