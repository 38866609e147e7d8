//! What is known of a module's variable before any code runs.

pub(crate) struct Variable {
    /// Never written.
    pub constant: bool,
    pub class: VariableClass,
}

pub(crate) enum VariableClass {
    /// Anything may lie in it, for all we know: the host and other modules can get at it.
    Open,
    /// A constant that holds addresses, with all its bytes.
    Table(Vec<Column>),
    /// Shared memory that only this module's instructions name.
    Shared { zeroed: bool },
    /// Shared memory that a launch sizes. All such variables lie over each other, each perhaps
    /// at its own alignment.
    DynamicShared { alone: bool },
}

/// The like members of a table, from `first` to `last` in steps of `stride`.
pub(crate) struct Column {
    pub first: u64,
    pub last: u64,
    pub stride: u64,
    pub bytes: u64,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Content {
    Zero,
    /// An address in a variable, with the bits of a generic pointer.
    Address {
        variable: usize,
        in_const_space: bool,
    },
    /// Anything else.
    Data,
}
