//! All that decides a plan, beside the module. The pipeline hands each stage its part.

use crate::base::Error;
use crate::compiler::{
    analysis::Assumptions,
    cost::{CostModel, Profile},
    options::{Assumption, Options},
    plan::Pick,
    rules::RuleSet,
    target::Target,
};

#[derive(Clone)]
pub(crate) struct Settings {
    pub target: Target,
    /// 0 to 3.
    pub level: u8,
    pub rules: RuleSet,
    pub costs: CostModel,
    pub assume: Assumptions,
    pub pick: Pick,
}

impl Settings {
    /// Also gives the warnings about the cost file. `kernels` are the module's.
    pub fn new(
        options: &Options,
        target: Target,
        rules: RuleSet,
        kernels: &[String],
    ) -> Result<(Self, Vec<String>), Error> {
        let (file, keys) = (options.cost_file.as_deref(), rules.cost_keys());
        let profile = Profile::new(file, &options.costs, target.sm, &keys)?;
        let mut doubts = profile.likely_slips(&keys);
        // One profile serves all the modules of a build, and each has only some of its kernels.
        if options.is_whole_program() {
            doubts.extend(profile.stray_sections(kernels));
        }
        let in_file = |doubt: &String| Some(format!("{}: {doubt}", file?.display()));
        let (costs, warnings) = (profile.model(), doubts.iter().filter_map(in_file).collect());
        let assume = Assumptions {
            no_alias: options.assume.contains(&Assumption::NoAlias),
            scoped_restrict: options.assume.contains(&Assumption::ScopedRestrict),
        };
        let (level, pick) = (options.level, Pick::Cheapest);
        Ok((Self { target, level, rules, costs, assume, pick }, warnings))
    }
}
