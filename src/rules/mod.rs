//! Rule files, and the saturation that applies them.

#[derive(Clone, Default)]
pub(crate) struct RuleSet;

impl RuleSet {
    /// The rules that are built into the binary.
    pub fn builtin() -> Self {
        Self
    }

    /// Adds the rules of one file. The error is a whole diagnostic that quotes the source.
    pub fn add(&mut self, _file_name: &str, _text: &str) -> Result<(), String> {
        Ok(())
    }

    /// The error suggests a name.
    pub fn disable(&mut self, _rule: &str) -> Result<(), String> {
        Ok(())
    }
}
