//! The e-class analysis: each class's sort, the spaces that a pointer comes from, and its site.

use super::{Graph, GuardFacts, Kind, Node, Op, Sort, Spaces};
use crate::compiler::target::Space;
use egg::{Analysis, DidMerge, Id};

pub(crate) struct Sorts {
    pub facts: GuardFacts,
    /// Classes that gained nodes or facts since this was last emptied.
    pub changed: Vec<Id>,
    /// Whether any of them gained facts.
    pub facts_changed: bool,
    /// By node: its data when it was added, of which only the spaces can change.
    born: Vec<Data>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Data {
    pub sort: Sort,
    pub points_into: Spaces,
    /// Of a site or an effect.
    pub site: Option<SiteRef>,
    /// Of a name, an object or an offset: its index in the facts.
    pub atom: usize,
}

/// A site, as a term sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SiteRef {
    pub index: usize,
    /// How many splits it is inside.
    pub arms: u8,
    pub before_stores: bool,
    /// An operand as a lending call takes it.
    pub lent: bool,
}

impl Data {
    /// Whether two classes can be equal at all.
    pub fn can_equal(&self, other: &Self) -> bool {
        self.sort == other.sort
            && self.site == other.site
            && matches!(self.sort.kind, Kind::Pointer | Kind::Condition | Kind::Effect(_))
    }
}

impl Sorts {
    pub fn graph(facts: GuardFacts) -> Graph {
        Graph::new(Self { facts, changed: Vec::new(), facts_changed: false, born: Vec::new() })
    }

    /// A class's sort, site and atom, without the cost of finding the class.
    pub fn fixed(&self, class: Id) -> &Data {
        &self.born[usize::from(class)]
    }

    /// The data of a new node, or `None` if its children do not fit it.
    pub fn data(graph: &Graph, node: &Node) -> Option<Data> {
        let facts = &graph.analysis.facts;
        let child = |index: usize| match graph.analysis.fixed(node.children[index]) {
            data if data.sort.kind == Kind::Pointer => &graph[node.children[index]].data,
            data => data,
        };
        let mut data = Data {
            sort: Kind::Condition.into(),
            points_into: Spaces::default(),
            site: None,
            atom: 0,
        };
        let in_space = |kind, space| Sort { kind, space: Some(space) };
        match node.op {
            Op::Space(space) => data.sort = in_space(Kind::Space, space),
            Op::Site(index) => {
                data.sort = Kind::Site(facts.sites[index as usize].role).into();
                data.site = Some(SiteRef {
                    index: index as usize,
                    arms: 0,
                    before_stores: false,
                    lent: false,
                });
            }
            Op::Name(index) => {
                let value = facts.values[index as usize];
                data = Data {
                    sort: in_space(Kind::Name, value.space),
                    points_into: value.points_into,
                    atom: index as usize,
                    ..data
                };
            }
            Op::Object(index) => (data.sort, data.atom) = (Kind::Object.into(), index as usize),
            Op::Offset(index) => (data.sort, data.atom) = (Kind::Offset.into(), index as usize),
            Op::Block(_) => data.sort = Kind::Block.into(),
            Op::Condition(_) => {}
            Op::Pending(_, space) => data.sort = in_space(Kind::Pointer, space),
            op => {
                let children = || (0..node.children.len()).map(child);
                data.sort = op.signature()?.apply(children().map(|child| child.sort)).ok()?;
                let named = || match child(0).sort.space {
                    Some(Space::Param) => Spaces::of(Space::Param).union(Spaces::COPY),
                    space => space.map_or(Spaces::default(), Spaces::of),
                };
                let inherited =
                    children().fold(Spaces::default(), |all, child| all.union(child.points_into));
                data.points_into = match op {
                    _ if data.sort.kind != Kind::Pointer => Spaces::default(),
                    Op::Null => Spaces::NULL,
                    Op::Param => Spaces::of(Space::Param),
                    Op::Copy | Op::Mirror => Spaces::of(Space::Param).union(Spaces::COPY),
                    Op::AsLaunched => inherited.without(Spaces::COPY),
                    _ if data.sort.space == Some(Space::Param) => inherited.without(Spaces::COPY),
                    Op::Slot => Spaces::of(Space::Local),
                    Op::Only => inherited.intersection(named()),
                    Op::Except => inherited.without(named()),
                    Op::Cast if inherited.meets(Spaces::of(Space::Generic)) => {
                        named().union(Spaces::NULL)
                    }
                    _ => inherited,
                };
                data.site = children().find_map(|child| child.site);
                if let Some(site) = &mut data.site {
                    site.arms =
                        site.arms.checked_add(matches!(op, Op::Arm | Op::ArmStore).into())?;
                    site.before_stores |= op == Op::Before;
                    site.lent |=
                        op == Op::Lent || (op == Op::Lend && facts.sites[site.index].lendable);
                }
                let generic = |index: usize| child(index).sort.space == Some(Space::Generic);
                let is_foreign = |part: &Data| {
                    part.site.map(|site| site.index) != data.site.map(|site| site.index)
                };
                let fits = match op {
                    Op::Cvta | Op::Cast | Op::To | Op::St => !generic(0),
                    Op::Split | Op::SplitStore | Op::Forward => {
                        !children().filter(|child| child.site.is_some()).any(is_foreign)
                    }
                    _ => data.sort.kind != Kind::Pointer || data.sort.space.is_some(),
                };
                return fits.then_some(data);
            }
        }
        Some(data)
    }
}

impl Analysis<Node> for Sorts {
    type Data = Data;

    fn make(graph: &mut Graph, node: &Node, id: Id) -> Data {
        let data = Self::data(graph, node).expect("only nodes that fit are added");
        if usize::from(id) == graph.analysis.born.len() {
            graph.analysis.born.push(data);
        }
        data
    }

    fn merge(&mut self, into: &mut Data, from: Data) -> DidMerge {
        let before = into.points_into;
        into.points_into = before.union(from.points_into);
        self.facts_changed |= before != from.points_into;
        DidMerge(into.points_into != before, into.points_into != from.points_into)
    }

    fn modify(graph: &mut Graph, class: Id) {
        if graph[class].len() > 1 || graph[class].parents().len() > 0 {
            graph.analysis.changed.push(class);
        }
    }
}
