//! What is known of a module's variable before any code runs.

pub(crate) struct Variable {
    /// Never written.
    pub constant: bool,
}
