//! `--best-of`, for the commands that take it.

#[derive(clap::Args, Clone, Copy)]
pub(super) struct BestOf {
    /// Have ptxas judge up to N plans for each kernel, and keep the best
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Rules and costs")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    best_of: u8,
}

impl BestOf {
    /// None if there is nothing to judge.
    pub fn plans(self) -> Option<usize> {
        (self.best_of > 1).then_some(self.best_of.into())
    }
}
