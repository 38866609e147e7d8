//! Guards: the named facts that a rule can ask for, and the ways to combine them.

use super::pattern::Bindings;
use crate::compiler::{
    target::{Space, Target},
    terms::{Data, Graph, GuardFacts, Kind, SiteFacts, Spaces},
};
use std::{cmp::Ordering, ops::Range};

pub(crate) struct Guard {
    pub test: Test,
    /// Where it stands in its file.
    pub span: Range<usize>,
}

pub(crate) enum Test {
    All(Vec<Guard>),
    Any(Vec<Guard>),
    Not(Box<Guard>),
    Fact(&'static Fact<bool>, Vec<Argument>),
    TargetHas(&'static Feature),
    /// Fails where either side is not known.
    Compare(fn(Ordering) -> bool, [Number; 2]),
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Variable(usize),
    Space(Space),
}

pub(crate) enum Number {
    Literal(i64),
    Measure(&'static Fact<Option<i64>>, Vec<Argument>),
}

/// What a fact is asked of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Nothing,
    Site,
    SiteOrObject,
    SiteOrOffset,
    Pointer,
    /// A pointer, then one or more spaces.
    PointerAndSpaces,
    /// Two spaces.
    Spaces,
}

pub(crate) struct Fact<T> {
    pub name: &'static str,
    pub takes: Takes,
    pub meaning: &'static str,
    find: fn(&Question) -> T,
}

pub(crate) struct Feature {
    pub name: &'static str,
    pub present: fn(&Target) -> bool,
}

/// The arguments of a fact.
struct Question<'a> {
    facts: &'a GuardFacts,
    /// The first, if any.
    subject: Data,
    /// All the others.
    spaces: Spaces,
}

impl Question<'_> {
    fn site(&self) -> SiteFacts {
        let Some(site) = self.subject.site else { return SiteFacts::default() };
        let facts = self.facts.sites[site.index];
        if site.before_stores {
            SiteFacts { pristine: facts.forwardable, forwardable: false, stores: 0, ..facts }
        } else {
            facts
        }
    }

    /// Null is left out.
    fn sources(&self) -> Spaces {
        self.subject.points_into.without(Spaces::NULL.union(Spaces::COPY))
    }

    fn lies_elsewhere(&self) -> bool {
        self.sources().without(self.spaces) != Spaces::default()
    }
}

macro_rules! facts {
    ($($name:literal $takes:ident $meaning:literal $find:expr;)*) => {
        &[$(Fact { name: $name, takes: Takes::$takes, meaning: $meaning, find: $find }),*]
    };
}

pub(crate) const FACTS: &[Fact<bool>] = facts! {
    "plain" Site "The access is neither volatile nor atomic; the comparison is not signed, and neither side may lie far outside its object." |q| q.site().plain;
    "pristine" Site "Parameter space can stand in for each copy and mirror here: no write or capture of those bytes comes first." |q| q.site().pristine;
    "invariant" Site "It is proved that nothing writes the global memory read here during the launch, and no grid wait is in reach." |q| q.site().invariant;
    "marked-invariant" Site "The load has !invariant.load." |q| q.site().marked_invariant;
    "single" Site "It is one load, not part of a memcpy." |q| q.site().single;
    "forwardable" Site "The load sees only stores that are tracked one by one, each whole or not at all." |q| q.site().forwardable;
    "counted" Site "These bytes of a slot or copy are only ever indexed by the counters of loops that can be unrolled, and fit in registers." |q| q.site().counted;
    "starts-launched" Site "It touches nothing but by-value arguments and their mirrors." |q| q.site().starts_launched;
    "dead" Site "No read can see this write to a copy or stack slot." |q| q.site().dead;
    "by-value" Site "The call operand's pointee is passed by value." |q| q.site().by_value;
    "takes-global" Site "The operand is only the address of generic accesses in inline asm, which have a global form." |q| q.site().takes_global;
    "takes-shared" Site "The same, where they have a shared form." |q| q.site().takes_shared;
    "lendable" Site "The callee only reads this operand, which points to launched bytes, and its lending version takes it in parameter space." |q| q.site().lendable;
    "specialisable" Site "The callee has a version for this call, within the code-size budget." |q| q.site().specialisable;
    "can-lend" Site "The callee has a version that takes the lendable operands in parameter space." |q| q.site().can_lend;
    "uniform" Site "It is proved that the lanes of a warp that make this access together use one address." |q| q.site().pattern.uniform;
    "contiguous" Site "An estimate: each lane's bytes follow those of the lane before." |q| q.site().pattern.contiguous;
    "read-once" Site "An estimate: a kernel's thread reads this address once, here. It moves on in each loop, and no other read is seen to meet it." |q| q.site().pattern.read_once;
    "write-only" Site "An estimate: the kernel reads nothing through the pointer that this write starts from, nor hands it on." |q| q.site().pattern.write_only;
    "is-arm" Site "The site is one side of a split." |q| q.subject.site.is_some_and(|site| site.arms > 0);
    "in" PointerAndSpaces "The pointer is null or comes from these spaces only. A copy or mirror counts as param." |q| q.sources().meets(q.spaces) && !q.lies_elsewhere();
    "may-be-in" PointerAndSpaces "Some source of the pointer is known to be in one of these spaces. Generic stands for an unknown source." |q| q.sources().meets(q.spaces);
    "straddles" PointerAndSpaces "Some sources of the pointer are in these spaces, and some are not." |q| q.sources().meets(q.spaces) && q.lies_elsewhere();
    "first-space" PointerAndSpaces "Of the pointer's known spaces, this one comes first in the order param, global, shared, const, local." |q| q.sources().iter().find(|&space| space != Space::Generic).is_some_and(|first| q.spaces.meets(Spaces::of(first)));
    "may-be-null" Pointer "Some source of the pointer is null. Null in global memory may go unnoticed, since it converts to itself." |q| q.subject.points_into.meets(Spaces::NULL);
    "may-be-copy" Pointer "Some source of the pointer is the copy or a mirror of an argument." |q| q.subject.points_into.meets(Spaces::COPY);
    "same-space" Spaces "The two spaces are the same." |q| q.subject.sort.space.map(Spaces::of) == Some(q.spaces);
    "optimising" Nothing "The level is above -O0 and the function is not optnone." |q| q.facts.optimising;
    "in-kernel" Nothing "The function is a kernel." |q| q.facts.kernel;
};

pub(crate) const MEASURES: &[Fact<Option<i64>>] = facts! {
    "size" SiteOrObject "The bytes accessed at a site, or held by an object." |q| {
        let size = if q.subject.sort.kind == Kind::Object { Some(q.facts.objects[q.subject.atom].size) } else { q.site().size };
        size.map(|size| size as i64)
    };
    "alignment" SiteOrObject "The known alignment of a site or an object, in bytes." |q| {
        Some(if q.subject.sort.kind == Kind::Object { q.facts.objects[q.subject.atom].alignment } else { q.site().alignment } as i64)
    };
    "offset" SiteOrOffset "The bytes that an offset adds, or from a site's argument or slot to the site. Unknown if they vary." |q| {
        if q.subject.sort.kind == Kind::Offset { q.facts.offsets[q.subject.atom].fixed } else { q.site().offset }
    };
    "spread" Site "The estimated number of distinct addresses in a warp, from 1 to 32." |q| Some(q.site().pattern.spread.into());
    "lane-stride" Site "An estimate of the bytes from one lane's address to the next lane's. Unknown if they vary." |q| q.site().pattern.lane_stride;
    "loop-depth" Site "The number of loops around the site in its function." |q| Some(q.site().pattern.loop_depth.into());
    "trip-count" Site "The most trips of the innermost loop around the site, where that is known. Outside any loop, 1." |q| q.site().pattern.trip_count.map(i64::from);
    "stores" Site "The number of stores that a forwardable load may see." |q| Some(q.site().stores as i64);
    "target-sm" Nothing "90 for sm_90." |q| Some(q.facts.target.sm.into());
    "target-ptx" Nothing "87 for PTX 8.7." |q| Some(q.facts.target.ptx.into());
};

/// The facts and measures that take an analysis of their own.
const ABOUT_PATTERNS: &[&str] = &[
    "uniform",
    "contiguous",
    "read-once",
    "write-only",
    "spread",
    "lane-stride",
    "loop-depth",
    "trip-count",
];

pub(crate) const FEATURES: &[Feature] = &[
    Feature { name: "ld.global.nc", present: Target::has_noncoherent_loads },
    Feature { name: "cvta.param", present: Target::has_cvta_param },
    Feature { name: "ld.param::entry", present: Target::has_entry_loads },
];

pub(crate) type Comparison = (&'static str, fn(Ordering) -> bool);

pub(crate) const COMPARISONS: &[Comparison] = &[
    ("=", Ordering::is_eq),
    ("!=", Ordering::is_ne),
    ("<", Ordering::is_lt),
    ("<=", Ordering::is_le),
    (">", Ordering::is_gt),
    (">=", Ordering::is_ge),
];

impl Takes {
    /// Whether argument `index` may be of this kind.
    pub fn admits(self, index: usize, kind: Kind) -> bool {
        let site = matches!(kind, Kind::Site(_));
        match (self, index) {
            (Self::Site, 0) => site,
            (Self::SiteOrObject, 0) => site || kind == Kind::Object,
            (Self::SiteOrOffset, 0) => site || kind == Kind::Offset,
            (Self::Pointer | Self::PointerAndSpaces, 0) => {
                matches!(kind, Kind::Pointer | Kind::Name)
            }
            (Self::PointerAndSpaces, _) | (Self::Spaces, 0 | 1) => kind == Kind::Space,
            _ => false,
        }
    }

    pub fn least(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::PointerAndSpaces | Self::Spaces => 2,
            _ => 1,
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Nothing => "no argument",
            Self::Site => "a site",
            Self::SiteOrObject => "a site or an object",
            Self::SiteOrOffset => "a site or an offset",
            Self::Pointer => "a pointer",
            Self::PointerAndSpaces => "a pointer and one or more spaces",
            Self::Spaces => "two spaces",
        }
    }
}

impl<T> Fact<T> {
    fn ask(&self, arguments: &[Argument], graph: &Graph, bindings: &Bindings) -> T {
        let blank =
            Data { sort: Kind::Space.into(), points_into: Spaces::default(), site: None, atom: 0 };
        let data = |argument: &Argument| match *argument {
            Argument::Variable(variable) => {
                bindings.get(variable).map_or(blank, |class| graph[class].data)
            }
            Argument::Space(space) => Data {
                sort: crate::compiler::terms::Sort { space: Some(space), ..blank.sort },
                ..blank
            },
        };
        let spaces = arguments.iter().skip(1).filter_map(|argument| data(argument).sort.space);
        (self.find)(&Question {
            facts: &graph.analysis.facts,
            subject: arguments.first().map_or(blank, data),
            spaces: spaces.fold(Spaces::default(), |all, space| all.union(Spaces::of(space))),
        })
    }
}

impl Guard {
    pub fn always() -> Self {
        Self { test: Test::All(Vec::new()), span: 0..0 }
    }

    pub fn asks_about_patterns(&self) -> bool {
        match &self.test {
            Test::All(parts) | Test::Any(parts) => parts.iter().any(Self::asks_about_patterns),
            Test::Not(part) => part.asks_about_patterns(),
            Test::Fact(fact, _) => ABOUT_PATTERNS.contains(&fact.name),
            Test::TargetHas(_) => false,
            Test::Compare(_, sides) => sides.iter().any(
                |side| matches!(side, Number::Measure(it, _) if ABOUT_PATTERNS.contains(&it.name)),
            ),
        }
    }

    /// The part of the guard that fails, or `None` if it holds.
    pub fn refusal(&self, graph: &Graph, bindings: &Bindings) -> Option<&Self> {
        let holds = match &self.test {
            Test::All(parts) => return parts.iter().find_map(|part| part.refusal(graph, bindings)),
            Test::Any(parts) => parts.iter().any(|part| part.refusal(graph, bindings).is_none()),
            Test::Not(part) => part.refusal(graph, bindings).is_some(),
            Test::Fact(fact, arguments) => fact.ask(arguments, graph, bindings),
            Test::TargetHas(feature) => (feature.present)(&graph.analysis.facts.target),
            Test::Compare(accepts, sides) => {
                let [left, right] = sides.each_ref().map(|side| match side {
                    &Number::Literal(number) => Some(number),
                    Number::Measure(measure, arguments) => measure.ask(arguments, graph, bindings),
                });
                left.zip(right).is_some_and(|(left, right)| accepts(left.cmp(&right)))
            }
        };
        (!holds).then_some(self)
    }
}
