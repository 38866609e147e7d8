//! All that decides a plan, beside the module. The pipeline hands each stage its part.

use crate::base::Error;
use crate::compiler::{
    analysis::Assumptions,
    cost::CostModel,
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
        let mut costs = match &options.cost_file {
            Some(path) => CostModel::load(path, target.sm)?,
            None => CostModel::for_sm(target.sm),
        };
        for setting in &options.costs {
            costs.apply(setting)?;
        }
        let assume = Assumptions {
            no_alias: options.assume.contains(&Assumption::NoAlias),
            scoped_restrict: options.assume.contains(&Assumption::ScopedRestrict),
        };
        Ok(Self { target, level: options.level, rules, costs, assume, pick: Pick::Cheapest })
    }
}
