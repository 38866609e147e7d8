//! Why a compilation failed.

/// Each variant holds a whole message, which names the file, the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module, an option, a rule file or a cost file is at fault, or LLVM gave up on it.
    #[error("{0}")]
    Input(String),
    /// ptxsat caught itself making invalid IR or unsafe PTX.
    #[error("internal error: {0}\nThis is a fault in ptxsat or in a rule; --stock avoids it.")]
    Internal(String),
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Input(message)
    }
}
