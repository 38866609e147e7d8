//! Turns one version of a function into terms that say what it does as written.

use super::{
    Declared, Graph, GuardFacts, Node, ObjectFacts, OffsetFacts, Op, Role, SiteFacts, Sorts,
    Spaces, ValueFacts,
};
use crate::compiler::{
    analysis::{
        CallTargets, FunctionFacts, ObjectKind, Passing, Site, SiteId, SiteKind, Source, Version,
        VersionId, access_patterns,
    },
    ir::{self, Function, ValueId},
    target::{Space, Target},
};
use egg::Id;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// The version of a function that is being planned.
#[derive(Clone, Copy)]
pub(crate) struct PlanInput<'a> {
    pub function: &'a Function,
    pub facts: &'a FunctionFacts,
    pub version: &'a Version,
    /// All of the module's.
    pub versions: &'a IndexVec<VersionId, Version>,
    pub target: &'a Target,
}

impl PlanInput<'_> {
    /// The versions within the budget that the call `at` may go to.
    pub fn targets(&self, at: ValueId) -> CallTargets {
        let found = self.version.calls.binary_search_by_key(&at, |call| call.0);
        let all = found.map_or(CallTargets::default(), |index| self.version.calls[index].1);
        let within_budget =
            |id: Option<VersionId>| id.filter(|&id| self.versions[id].within_budget);
        CallTargets {
            specialised: within_budget(all.specialised),
            lending: within_budget(all.lending),
        }
    }
}

pub(crate) struct FunctionGraph {
    pub graph: Graph,
    /// By site: the function's sites, then one for each call.
    pub sites: Vec<Lifted>,
    /// What each name stands for.
    pub names: Vec<ValueId>,
    /// The GEP that each offset comes from; `None` for a fixed one of our own.
    pub offsets: Vec<Option<ValueId>>,
    /// Each condition's value, and the first instruction in front of which we use it.
    pub conditions: Vec<(ValueId, ValueId)>,
    /// The nodes that stand for a value of the function.
    pub originals: FxHashMap<Id, ValueId>,
}

pub(crate) struct Lifted {
    pub at: ValueId,
    /// `None` where there is nothing to decide.
    pub class: Option<Id>,
}

/// What some rules need of lifting, and no time is spent on without them.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    /// Whether any rule asks for a site's access pattern.
    pub patterns: bool,
    /// An access that one of these equals has something to decide, even if it names its space.
    pub instructions: &'a [Declared],
}

pub(crate) fn lift(input: PlanInput, wanted: Wanted) -> FunctionGraph {
    let PlanInput { function, facts, version, .. } = input;
    let mut sites = Vec::from_iter((0..facts.sites.len()).map(|site| site_facts(input, site)));
    if wanted.patterns {
        let patterns = access_patterns(function, facts, version);
        sites.iter_mut().zip(patterns).for_each(|(site, pattern)| site.pattern = pattern);
    }
    let guard_facts = GuardFacts {
        sites,
        values: Vec::new(),
        objects: facts
            .storage
            .objects
            .iter()
            .map(|object| ObjectFacts { size: object.size as u64, alignment: object.align })
            .collect(),
        offsets: Vec::new(),
        target: input.target.clone(),
        optimising: function.optimise,
        kernel: function.kernel,
    };
    let terms = FunctionGraph {
        graph: Sorts::graph(guard_facts),
        sites: Vec::new(),
        names: Vec::new(),
        offsets: Vec::new(),
        conditions: Vec::new(),
        originals: FxHashMap::default(),
    };
    let mut lifter = Lifter {
        input,
        wanted,
        terms,
        classes: FxHashMap::default(),
        pending: Vec::new(),
        depth: 0,
    };
    for (id, site) in facts.sites.iter().enumerate() {
        let class = lifter.site(id, site);
        lifter.terms.sites.push(Lifted { at: site.at, class });
    }
    for (at, _) in function.calls() {
        lifter.call(at);
    }
    let has_placeholders = !lifter.pending.is_empty();
    while let Some((key, placeholder)) = lifter.pending.pop() {
        let class = lifter.define(key);
        lifter.terms.graph.union(placeholder, class);
    }
    if has_placeholders {
        super::rebuild(&mut lifter.terms.graph);
    }
    lifter.terms
}

fn site_facts(input: PlanInput, id: SiteId) -> SiteFacts {
    let PlanInput { function, facts, version, .. } = input;
    let (site, effects) = (&facts.sites[id], &facts.storage.effects[id]);
    let op = &function.values[site.at].op;
    let aligned = version.knowledge.aligned.binary_search_by_key(&id, |entry| entry.0);
    let spread = version.spreads.binary_search_by_key(&id, |entry| entry.0);
    let [takes_global, takes_shared] = match op {
        ir::Op::Call(call) if call.redirectable => call.operands[site.operand].takes,
        _ => [false; 2],
    };
    SiteFacts {
        takes_global,
        takes_shared,
        role: match site.kind {
            SiteKind::Read => Role::Read,
            SiteKind::Write => Role::Write,
            SiteKind::Pass => Role::Operand,
            SiteKind::Compare => Role::Comparison,
            SiteKind::Escape => Role::Escape,
        },
        plain: site.plain && facts.far_comparisons.binary_search(&id).is_err(),
        pristine: effects.pristine,
        invariant: version.knowledge.invariant.binary_search(&id).is_ok(),
        marked_invariant: matches!(op, ir::Op::Load(access) if access.invariant),
        single: matches!(op, ir::Op::Load(_)),
        forwardable: effects.forwards.is_some(),
        counted: facts.storage.only_slice(id).is_some_and(|slice| slice.unrolling.is_some()),
        starts_launched: effects.all_launched,
        dead: effects.dead,
        by_value: site.by_value(),
        lendable: site.kind == SiteKind::Pass
            && input.targets(site.at).lending.is_some_and(|callee| {
                input.versions[callee].passing[site.operand] == Passing::Lent
            }),
        size: site.bytes,
        alignment: aligned.map_or(site.align, |index| version.knowledge.aligned[index].1),
        spread_in_params: spread.map_or(1, |index| version.spreads[index].1),
        offset: facts.origins.of(site.pointer).direct().and_then(|root| root.1.fixed()),
        stores: effects.forwards.as_ref().map_or(0, Vec::len),
        ..SiteFacts::default()
    }
}

/// A value, and the space in which it is wanted. That differs from its own only where the input
/// casts an argument to parameter space: a load there still sees the argument's writes, and any
/// other use wants the parameter itself.
type Key = (ValueId, Space);

/// Deeper operands are put off, which bounds the recursion.
const DEEPEST: usize = 64;

struct Lifter<'a> {
    input: PlanInput<'a>,
    wanted: Wanted<'a>,
    terms: FunctionGraph,
    classes: FxHashMap<Key, Id>,
    pending: Vec<(Key, Id)>,
    depth: usize,
}

impl Lifter<'_> {
    fn add(&mut self, op: Op, children: &[Id]) -> Id {
        self.terms.graph.add(Node::new(op, children))
    }

    fn add_in(&mut self, op: Op, space: Space, rest: &[Id]) -> Id {
        let space = self.add(Op::Space(space), &[]);
        self.add(op, &[&[space], rest].concat())
    }

    /// Whether a pointer may come from one of the kernel's by-value arguments or a tracked slot.
    fn is_tracked(&self, pointer: ValueId) -> bool {
        self.input.facts.objects_of(pointer).next().is_some()
    }

    fn site(&mut self, id: SiteId, site: &Site) -> Option<Id> {
        let function = self.input.function;
        let own = function.space_of(site.pointer)?;
        let tracked = site.pointers(function).iter().any(|&pointer| self.is_tracked(pointer));
        let accesses = matches!(site.kind, SiteKind::Read | SiteKind::Write);
        let space = if own == Space::Param && tracked && accesses { Space::Generic } else { own };
        let is_part =
            site.kind == SiteKind::Pass || matches!(function.values[site.at].op, ir::Op::Copy(_));
        let role = self.terms.graph.analysis.facts.sites[id].role;
        if !(space == Space::Generic
            || tracked
            || is_part
            || (space == Space::Global && site.kind == SiteKind::Read)
            || self.wanted.instructions.iter().any(|it| (it.role, it.space) == (role, space)))
        {
            return None;
        }
        let mut children = vec![self.add(Op::Site(id as u32), &[])];
        children
            .extend(site.pointers(function).iter().map(|&pointer| self.pointer((pointer, space))));
        Some(match (site.kind, space) {
            (SiteKind::Read, Space::Generic) => self.add(Op::Load, &children),
            (SiteKind::Read, _) => self.add_in(Op::Ld, space, &children),
            (SiteKind::Write, Space::Generic) => self.add(Op::Store, &children),
            (SiteKind::Write, _) => self.add_in(Op::St, space, &children),
            (SiteKind::Pass, _) => self.add(Op::Pass, &children),
            (SiteKind::Compare, _) => self.add(Op::Compare, &children),
            (SiteKind::Escape, _) => self.add(Op::Escape, &children),
        })
    }

    fn call(&mut self, at: ValueId) {
        let targets = self.input.targets(at);
        let operands: Vec<_> =
            self.input.facts.sites_at(at).filter_map(|site| self.terms.sites[site].class).collect();
        if operands.is_empty() && targets == CallTargets::default() {
            return;
        }
        let facts = SiteFacts {
            role: Role::Call,
            specialisable: targets.specialised.is_some(),
            can_lend: targets.lending.is_some(),
            ..SiteFacts::default()
        };
        self.terms.graph.analysis.facts.sites.push(facts);
        let site = self.add(Op::Site(self.terms.sites.len() as u32), &[]);
        let class = Some(self.add(Op::Call, &[&[site], &operands[..]].concat()));
        self.terms.sites.push(Lifted { at, class });
    }

    fn pointer(&mut self, key: Key) -> Id {
        if let Some(&class) = self.classes.get(&key) {
            return class;
        }
        let value = &self.input.function.values[key.0];
        let may_recur = match &value.op {
            ir::Op::Phi(_) => self.input.function.is_loop_phi(key.0),
            op => matches!(op, ir::Op::Alloca { .. }) && self.is_tracked(key.0),
        };
        let class = if may_recur || self.depth >= DEEPEST {
            let placeholder = self.add(Op::Pending(key.0 as u32, key.1), &[]);
            self.pending.push((key, placeholder));
            placeholder
        } else {
            self.define(key)
        };
        self.classes.insert(key, class);
        class
    }

    fn define(&mut self, key @ (at, space): Key) -> Id {
        self.depth += 1;
        let class = self.structure(key).unwrap_or_else(|| self.leaf(key));
        self.depth -= 1;
        // Only a node that was made for this value stands for it.
        if self.input.function.space_of(at) == Some(space)
            && usize::from(class) + 1 == self.terms.graph.nodes().len()
        {
            self.terms.originals.entry(class).or_insert(at);
        }
        class
    }

    fn structure(&mut self, (at, space): Key) -> Option<Id> {
        let PlanInput { function, facts, .. } = self.input;
        let value = &function.values[at];
        let Some(sources) = function.pointer_sources(at) else {
            let private =
                facts.origins.of(*value.args.first()?).roots.iter().any(|root| {
                    function.params.get(root.0).is_none_or(|param| param.byval.is_some())
                });
            let narrows = matches!(value.op, ir::Op::SpaceCast)
                && function.space_of(value.args[0]) == Some(Space::Generic);
            return (narrows
                && !private
                && space != Space::Param
                && function.space_of(at) == Some(space))
            .then(|| {
                let source = self.pointer((value.args[0], Space::Generic));
                self.add_in(Op::Cast, space, &[source])
            });
        };
        Some(match &value.op {
            ir::Op::Gep(gep) => {
                let base = self.pointer((sources[0], space));
                let offset = self.offset(Some(at), gep.scales.is_empty().then_some(gep.fixed));
                self.add(Op::Gep, &[base, offset])
            }
            ir::Op::Select => {
                let arms = [0, 1].map(|arm| self.pointer((sources[arm], space)));
                let condition = self.condition(value.args[0], function.first_use_point(at));
                self.add(Op::Select, &[condition, arms[0], arms[1]])
            }
            ir::Op::Phi(from) => {
                let mut incoming: Vec<_> = from.iter().zip(sources).collect();
                incoming.sort_unstable();
                let mut children = vec![self.add(Op::Block(value.block.index() as u32), &[])];
                children
                    .extend(incoming.into_iter().map(|(_, &source)| self.pointer((source, space))));
                self.add(Op::Phi, &children)
            }
            ir::Op::SpaceCast => match function.space_of(sources[0])? {
                from if from == space
                    || (matches!(from, Space::Generic | Space::Param) && self.is_tracked(at)) =>
                {
                    self.pointer((sources[0], space))
                }
                Space::Generic => {
                    let source = self.pointer((sources[0], Space::Generic));
                    self.add_in(Op::Cast, space, &[source])
                }
                _ if space != Space::Generic => return None,
                from => {
                    let source = self.pointer((sources[0], from));
                    self.add_in(Op::Cvta, from, &[source])
                }
            },
            _ => {
                let source = self.pointer((sources[0], space));
                self.add(Op::Bitcast, &[source])
            }
        })
    }

    fn leaf(&mut self, (at, space): Key) -> Id {
        let PlanInput { function, facts, version, .. } = self.input;
        let own = function.space_of(at).unwrap_or(space);
        let (home, class) = match (&function.values[at].op, facts.storage.object_at(at)) {
            (ir::Op::Undefined, _) => return self.add_in(Op::Undef, space, &[]),
            (ir::Op::Zero, _) if own == space => return self.add_in(Op::Null, space, &[]),
            (_, Some(id)) => {
                let object = &facts.storage.objects[id];
                let atom = self.add(Op::Object(id.index() as u32), &[]);
                match (object.kind, &object.mirror) {
                    (ObjectKind::Argument, _) if space != Space::Param => {
                        (Space::Local, self.add(Op::Copy, &[atom]))
                    }
                    (ObjectKind::Argument | ObjectKind::GridConstant, _) => {
                        (Space::Param, self.add(Op::Param, &[atom]))
                    }
                    (ObjectKind::Slot, None) => (Space::Local, self.add(Op::Slot, &[atom])),
                    (ObjectKind::Slot, Some(mirror)) => {
                        let source = self.source(&mirror.source);
                        (Space::Local, self.add(Op::Mirror, &[atom, source]))
                    }
                }
            }
            _ => {
                let home = if version.passing.get(at) == Some(&Passing::Lent) {
                    Space::Param
                } else {
                    own
                };
                let known = version
                    .knowledge
                    .spaces
                    .binary_search_by_key(&at, |entry| entry.0)
                    .map(|index| version.knowledge.spaces[index]);
                let points_into = match known {
                    Ok((_, space, true)) => Spaces::of(space).union(Spaces::NULL),
                    Ok((_, space, false)) => Spaces::of(space),
                    Err(_) => Spaces::of(home),
                };
                self.terms
                    .graph
                    .analysis
                    .facts
                    .values
                    .push(ValueFacts { space: home, points_into });
                self.terms.names.push(at);
                let name = self.add(Op::Name(self.terms.names.len() as u32 - 1), &[]);
                (home, self.add(Op::Value, &[name]))
            }
        };
        if home == space {
            return class;
        }
        let generic =
            if home == Space::Generic { class } else { self.add_in(Op::Cvta, home, &[class]) };
        if space == Space::Generic { generic } else { self.add_in(Op::Cast, space, &[generic]) }
    }

    fn source(&mut self, source: &Source) -> Id {
        match source {
            &Source::At { pointer, offset } => {
                let base = self.pointer((pointer, Space::Generic));
                if offset == 0 {
                    return base;
                }
                let offset = self.offset(None, Some(offset));
                self.add(Op::Gep, &[base, offset])
            }
            Source::Select { condition, arms } => {
                let arms = [0, 1].map(|arm| self.source(&arms[arm]));
                let condition =
                    self.condition(*condition, self.input.function.first_use_point(*condition));
                self.add(Op::Select, &[condition, arms[0], arms[1]])
            }
            Source::Phi { block, arms } => {
                let mut children = vec![self.add(Op::Block(block.index() as u32), &[])];
                children.extend(arms.iter().map(|arm| self.source(arm)));
                self.add(Op::Phi, &children)
            }
        }
    }

    fn offset(&mut self, gep: Option<ValueId>, fixed: Option<i64>) -> Id {
        self.terms.graph.analysis.facts.offsets.push(OffsetFacts { fixed });
        self.terms.offsets.push(gep);
        self.add(Op::Offset(self.terms.offsets.len() as u32 - 1), &[])
    }

    fn condition(&mut self, value: ValueId, position: ValueId) -> Id {
        self.terms.conditions.push((value, position));
        self.add(Op::Condition(self.terms.conditions.len() as u32 - 1), &[])
    }
}
