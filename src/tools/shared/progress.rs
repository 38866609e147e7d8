//! A progress bar that shows only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar of `steps` steps on standard error, which clears itself when dropped. Call `inc(1)` after
/// each step, and print from inside `suspend`.
pub(crate) fn bar(label: &'static str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len} {eta}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    // indicatif draws nothing where standard error is not a terminal.
    ProgressBar::new(steps)
        .with_style(style)
        .with_prefix(label)
        .with_finish(ProgressFinish::AndClear)
}
