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
    pub fn new(options: &Options, target: Target, rules: RuleSet) -> Result<Self, Error> {
        let (file, keys) = (options.cost_file.as_deref(), rules.cost_keys());
        let costs = Profile::new(file, &options.costs, target.sm, &keys)?.model();
        let assume = Assumptions {
            no_alias: options.assume.contains(&Assumption::NoAlias),
            scoped_restrict: options.assume.contains(&Assumption::ScopedRestrict),
        };
        Ok(Self { target, level: options.level, rules, costs, assume, pick: Pick::Cheapest })
    }
}
