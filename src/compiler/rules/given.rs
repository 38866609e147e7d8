//! Makes the facts that a test's `:given` asks for. Each variable is the atom of its own number.

use super::guard::{Argument, Guard, Number, Test};
use crate::compiler::{
    analysis::AccessPattern,
    target::{Space, Target},
    terms::{
        GuardFacts, Kind, ObjectFacts, OffsetFacts, Role, SiteFacts, Sort, Spaces, ValueFacts,
    },
};

/// GPUs and PTX versions, newest first. A test gets the first that lacks what it says is lacking.
const TARGETS: [(u32, u32); 4] = [(90, 87), (80, 78), (60, 70), (30, 32)];

/// Nothing is known of any site or pointer, in an optimised kernel for the newest target.
pub(super) fn nothing_known(sorts: &[Sort]) -> GuardFacts {
    let site = |sort: &Sort| SiteFacts {
        role: if let Kind::Site(role) = sort.kind { role } else { Role::default() },
        alignment: 1,
        pattern: AccessPattern { spread: 1, ..AccessPattern::default() },
        ..SiteFacts::default()
    };
    let value = |sort: &Sort| {
        let space = sort.space.unwrap_or(Space::Generic);
        ValueFacts { space, points_into: Spaces::of(space) }
    };
    GuardFacts {
        sites: sorts.iter().map(site).collect(),
        values: sorts.iter().map(value).collect(),
        objects: vec![ObjectFacts { size: 1, alignment: 1 }; sorts.len()],
        offsets: vec![OffsetFacts::default(); sorts.len()],
        target: target(TARGETS[0]),
        optimising: true,
        kernel: true,
    }
}

fn target((sm, ptx): (u32, u32)) -> Target {
    Target { arch: format!("sm_{sm}"), sm, ptx, cuda: true }
}

/// Does what it can to make a guard come out as `holds`. The caller checks that it does.
pub(super) fn assume(facts: &mut GuardFacts, guard: &Guard, holds: bool) {
    match &guard.test {
        Test::All(parts) if holds => parts.iter().for_each(|part| assume(facts, part, true)),
        Test::Not(part) => assume(facts, part, !holds),
        Test::TargetHas(feature) if !holds && (feature.present)(&facts.target) => {
            let lacking = TARGETS.map(target).into_iter().find(|it| !(feature.present)(it));
            lacking.into_iter().for_each(|lacking| facts.target = lacking);
        }
        Test::Fact(fact, arguments) => match (flag(facts, fact.name, subject(arguments)), holds) {
            (Some(flag), _) => *flag = holds,
            (None, true) => add_sources(facts, fact.name, arguments),
            (None, false) => {}
        },
        Test::Compare(_, [Number::Measure(measure, arguments), Number::Literal(number)]) => {
            set_measure(facts, measure.name, subject(arguments), *number);
        }
        _ => {}
    }
}

fn subject(arguments: &[Argument]) -> Option<usize> {
    match arguments.first()? {
        &Argument::Variable(variable) => Some(variable),
        Argument::Space(_) => None,
    }
}

fn flag<'a>(facts: &'a mut GuardFacts, name: &str, subject: Option<usize>) -> Option<&'a mut bool> {
    Some(match (name, subject.map(|site| &mut facts.sites[site])) {
        ("optimising", _) => &mut facts.optimising,
        ("in-kernel", _) => &mut facts.kernel,
        ("plain", Some(site)) => &mut site.plain,
        ("pristine", Some(site)) => &mut site.pristine,
        ("invariant", Some(site)) => &mut site.invariant,
        ("marked-invariant", Some(site)) => &mut site.marked_invariant,
        ("single", Some(site)) => &mut site.single,
        ("forwardable", Some(site)) => &mut site.forwardable,
        ("counted", Some(site)) => &mut site.counted,
        ("starts-launched", Some(site)) => &mut site.starts_launched,
        ("dead", Some(site)) => &mut site.dead,
        ("by-value", Some(site)) => &mut site.by_value,
        ("takes-global", Some(site)) => &mut site.takes_global,
        ("takes-shared", Some(site)) => &mut site.takes_shared,
        ("lendable", Some(site)) => &mut site.lendable,
        ("specialisable", Some(site)) => &mut site.specialisable,
        ("can-lend", Some(site)) => &mut site.can_lend,
        ("uniform", Some(site)) => &mut site.pattern.uniform,
        ("contiguous", Some(site)) => &mut site.pattern.contiguous,
        ("read-once", Some(site)) => &mut site.pattern.read_once,
        ("write-only", Some(site)) => &mut site.pattern.write_only,
        _ => return None,
    })
}

fn add_sources(facts: &mut GuardFacts, name: &str, arguments: &[Argument]) {
    let Some(pointer) = subject(arguments) else { return };
    let sources = &mut facts.values[pointer].points_into;
    let named = arguments.iter().fold(Spaces::default(), |all, argument| match *argument {
        Argument::Space(space) => all.union(Spaces::of(space)),
        Argument::Variable(_) => all,
    });
    *sources = match name {
        "in" => sources.intersection(Spaces::NULL.union(Spaces::COPY)).union(named),
        "may-be-in" | "straddles" | "first-space" => sources.union(named),
        "may-be-null" => sources.union(Spaces::NULL),
        "may-be-copy" => sources.union(Spaces::COPY).union(Spaces::of(Space::Param)),
        _ => return,
    };
}

/// A number that does not fit its field is set to 0, which the caller's check then refuses.
fn set_measure(facts: &mut GuardFacts, name: &str, subject: Option<usize>, number: i64) {
    fn fit<T: TryFrom<i64> + Default>(number: i64) -> T {
        number.try_into().unwrap_or_default()
    }
    match (name, subject) {
        ("target-sm", _) => facts.target = target((fit(number), facts.target.ptx)),
        ("target-ptx", _) => facts.target.ptx = fit(number),
        ("size", Some(at)) => {
            (facts.sites[at].size, facts.objects[at].size) = (Some(fit(number)), fit(number));
        }
        ("alignment", Some(at)) => {
            (facts.sites[at].alignment, facts.objects[at].alignment) = (fit(number), fit(number));
        }
        ("offset", Some(at)) => {
            (facts.sites[at].offset, facts.offsets[at].fixed) = (Some(number), Some(number));
        }
        ("spread", Some(at)) => facts.sites[at].pattern.spread = fit(number),
        ("lane-stride", Some(at)) => facts.sites[at].pattern.lane_stride = Some(number),
        ("loop-depth", Some(at)) => facts.sites[at].pattern.loop_depth = fit(number),
        ("trip-count", Some(at)) => facts.sites[at].pattern.trip_count = Some(fit(number)),
        ("stores", Some(at)) => facts.sites[at].stores = fit(number),
        _ => {}
    }
}
