//! The exit status.

/// How a command ended, when it had no error to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Done = 0,
    /// A check or a test failed.
    Failed = 1,
    /// `check` could not run a kernel.
    NotChecked = 3,
}
