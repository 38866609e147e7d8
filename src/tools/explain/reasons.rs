//! Why a fact could not be proved: the instruction in the way, and what the user could change.

use super::{
    model::{Place, Reason},
    view::SolutionView,
};
use crate::compiler::{
    analysis::{Cause, SiteId, SiteKind, VersionId},
    ir::{Callee, FunctionId, Op, ValueId},
    target::Space,
};
use rustc_hash::FxHashSet;

const DEFINE: &str = "define the callee in this module, or bring it in with --link";
const WHOLE_PROGRAM: &str = "pass --whole-program if nothing outside the module calls it";

impl Reason {
    pub(super) fn new(because: impl Into<String>) -> Self {
        Self { because: because.into(), ..Self::default() }
    }

    pub(super) fn at(self, place: Place) -> Self {
        Self { forced_by: Some(place), ..self }
    }

    pub(super) fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }
}

/// Where a pointer comes from.
pub(super) struct Sources {
    /// The values that it starts from, each with its space where that is known.
    pub starts: Vec<(ValueId, Option<Space>)>,
    /// The last select or phi on the way.
    pub choice: Option<ValueId>,
}

impl Sources {
    /// The known spaces, in a fixed order.
    pub fn spaces(&self) -> Vec<&'static str> {
        let present = |space: &Space| self.starts.iter().any(|start| start.1 == Some(*space));
        Space::ALL.into_iter().filter(present).map(Space::name).collect()
    }

    /// Leaves out the starts that are known not to be global.
    pub fn global(mut self) -> Self {
        self.starts.retain(|start| start.1.is_none_or(|space| space == Space::Global));
        self
    }
}

impl SolutionView<'_> {
    fn cause(&self, cause: Cause) -> Reason {
        let at = |(function, at): (FunctionId, ValueId), because: &str| {
            Reason::new(because).at(self.module.listings[function].place(at))
        };
        match cause {
            Cause::Write(place) => at(place, "this write may touch the same memory"),
            Cause::Synchronisation(place) => {
                at(place, "this can make the writes of other threads or the host visible")
            }
            Cause::GridWait(place) => at(place, "an earlier grid may write until this wait"),
            Cause::UnknownCode(place) => {
                at(place, "this calls unknown code, which may write anything").advise(DEFINE)
            }
            Cause::Leak(place) => at(place, "an address that is not global reaches memory here")
                .advise("keep an index, not a shared or local address, in memory"),
            Cause::LeakElsewhere => {
                Reason::new("another kernel or an initializer leaves such an address in memory")
            }
            Cause::UnknownCaller if self.solution.input.function.discardable => {
                Reason::new("this version of the function serves any caller")
                    .advise(self.module.language.inline())
            }
            Cause::UnknownCaller => {
                Reason::new("any kernel may call this function").advise(WHOLE_PROGRAM)
            }
            Cause::OpenCl => Reason::new("under this triple a generic pointer need not be global")
                .advise(self.module.language.global_pointer()),
            Cause::NotOptimising => Reason::new("the function is optnone, or the level is -O0")
                .advise(self.module.language.optimise()),
        }
    }

    /// Why a read is not invariant, and whether the source could be changed to make it so.
    pub fn why_coherent(&self, site: SiteId) -> Option<(Reason, bool)> {
        let input = self.solution.input;
        let causes = &input.version.coherent_because;
        let cause = causes[causes.binary_search_by_key(&site, |entry| entry.0).ok()?].1;
        let reason = self.cause(cause);
        let (Cause::Write((function, at)) | Cause::Synchronisation((function, at))) = cause else {
            return Some((reason, !matches!(cause, Cause::GridWait(_))));
        };
        let starts = self.sources(input.facts.sites[site].pointer).global().starts;
        let sites_there = match function == input.version.function {
            true => &input.facts.sites[input.facts.sites_at(at)],
            false => &[],
        };
        let mut written = (sites_there.iter().filter(|site| site.writes || !site.plain))
            .flat_map(|site| self.sources(site.pointer).starts);
        let parameters: Option<Vec<_>> =
            starts.iter().map(|start| input.function.params.get(start.0)).collect();
        let parameters = parameters.filter(|_| input.function.kernel);
        if written.any(|start| starts.contains(&start))
            || parameters.as_ref().is_some_and(|all| all.iter().all(|param| param.noalias))
        {
            let because = "the kernel also writes or polls this memory".into();
            return Some((Reason { because, ..reason }, false));
        }
        let advice = match parameters {
            Some(_) => self.module.language.restrict_argument(),
            None => self.module.language.restrict_loaded_pointer(),
        };
        Some((reason.advise(advice), true))
    }

    /// Why parameter space cannot stand in for the copy at a site.
    pub fn why_spoiled(&self, site: SiteId) -> Reason {
        let input = self.solution.input;
        let spoiler = input.facts.storage.effects[site].spoiled_by.unwrap_or(site);
        let culprit = &input.facts.sites[spoiler];
        let (language, has_cvta_param) = (self.module.language, input.target.has_cvta_param());
        let share_address = language.share_address(has_cvta_param);
        let unknown_callee = matches!(&input.function.values[culprit.at].op,
            Op::Call(call) if matches!(call.callee, Callee::Opaque(_)));
        let reason = match culprit.kind {
            SiteKind::Read | SiteKind::Write if !culprit.plain => {
                Reason::new("this access is volatile or atomic, which parameter space cannot serve")
            }
            SiteKind::Write => Reason::new("this writes to it, and parameters are read-only")
                .advise("keep the values that change in variables of their own"),
            SiteKind::Read => Reason::new("this may read bytes that did not come from an argument"),
            SiteKind::Pass if unknown_callee => {
                Reason::new("its address goes to unknown code, which may write or keep it")
                    .advise(share_address)
            }
            SiteKind::Pass if culprit.captures => {
                Reason::new("its address goes to a function that keeps or compares it")
                    .advise(share_address)
            }
            SiteKind::Pass => Reason::new("its address goes to a function that writes to it")
                .advise("pass only the fields that change by address"),
            SiteKind::Escape => {
                Reason::new("its address becomes data, so anything may write to it")
                    .advise(share_address)
            }
            SiteKind::Compare => {
                Reason::new("this comparison could tell the copy from the parameter")
                    .advise(language.compare_address(has_cvta_param))
            }
        };
        reason.at(self.site_place(spoiler))
    }

    pub fn sources(&self, pointer: ValueId) -> Sources {
        let input = self.solution.input;
        let (function, storage) = (input.function, &input.facts.storage);
        let mut sources = Sources { starts: Vec::new(), choice: None };
        let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
        while let Some(value) = pending.pop() {
            let op = &function.values[value].op;
            if !seen.insert(value) || matches!(op, Op::Undefined | Op::Zero) {
                continue;
            }
            let narrowed = matches!(op, Op::SpaceCast).then(|| &function.values[value].args[..1]);
            if let Some(operands) = function.pointer_sources(value).or(narrowed) {
                pending.extend(operands.iter().rev());
                sources.choice = sources.choice.or((operands.len() > 1).then_some(value));
                continue;
            }
            let known = &input.version.knowledge.spaces;
            let known = known.binary_search_by_key(&value, |entry| entry.0).map(|at| known[at].1);
            let launched =
                storage.object_at(value).is_some_and(|id| storage.objects[id].launched())
                    || input.version.passing.get(value)
                        == Some(&crate::compiler::analysis::Passing::Lent);
            let typed = function.space_of(value).filter(|&space| space != Space::Generic);
            sources.starts.push((value, launched.then_some(Space::Param).or(typed).or(known.ok())));
        }
        sources
    }

    /// Why the space of a pointer that starts at `value` is not known.
    pub fn why_unknown(&self, value: ValueId) -> Reason {
        let input = self.solution.input;
        let general = self.solution.id == VersionId::as_it_stands(input.version.function);
        let here = |because: &str| Reason::new(because).at(self.place(value));
        match (&input.function.values[value].op, input.version.loaded_unknown_because) {
            _ if !input.function.optimise => self.cause(Cause::NotOptimising),
            (_, Some(cause @ (Cause::NotOptimising | Cause::OpenCl))) => self.cause(cause),
            (Op::Param, _) if general && !input.function.kernel && !input.function.discardable => {
                Reason::new("this version of the function serves any caller, with any pointer")
                    .advise(WHOLE_PROGRAM)
            }
            (Op::Param, _) => Reason::new(
                "the caller's pointer is a parameter's generic address, or in no one known space",
            )
            .advise(self.module.language.inline()),
            (Op::Load(_) | Op::Member { .. }, Some(cause)) => {
                let reason = self.cause(cause);
                let because =
                    format!("a pointer from memory may be in any space: {}", reason.because);
                Reason { because, ..reason }
            }
            (Op::Load(_) | Op::Member { .. }, None) => {
                here("the pointer is loaded from memory that may hold addresses of several spaces")
            }
            (Op::Call(_), _) => here("the pointer is the result of a call, in no one known space"),
            (Op::IntToPtr | Op::Gep(_), _) => here("the pointer is computed as an integer")
                .advise(self.module.language.offset_pointer()),
            _ => here("the space of this pointer is not known"),
        }
    }
}
