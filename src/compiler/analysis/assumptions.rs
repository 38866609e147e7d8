//! Promises that the analysis takes on trust.

/// What the user promises and the compiler cannot prove.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Assumptions {
    pub no_alias: bool,
    pub scoped_restrict: bool,
}
