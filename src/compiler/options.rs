//! What a caller chooses.

use std::path::PathBuf;

/// How to compile. Each field is a flag of the command line, and the defaults are the same.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The GPU, such as `sm_90`. By default the module's, else `sm_90`.
    pub arch: Option<String>,
    /// The PTX version, such as 87 for 8.7. By default the module's, else 8.7, raised to what the
    /// GPU and the kernels' parameters need.
    pub ptx: Option<u32>,
    /// Replaces the module's triple. A bare `nvptx` or `nvptx64` replaces only its first part.
    pub triple: Option<String>,
    /// The optimisation level, 0 to 3.
    pub level: u8,
    /// What to produce.
    pub emit: Emit,
    /// Skip all of ptxsat's stages, and give what `llc` would.
    pub stock: bool,
    /// Drop what no kernel reaches, and hide the other device functions.
    pub whole_program: bool,
    /// Modules from which to take the definitions that the input lacks.
    pub link: Vec<PathBuf>,
    /// More rule files, or folders of `.rules` files.
    pub rules: Vec<PathBuf>,
    /// Whether to use the built-in rules.
    pub default_rules: bool,
    /// The names of rules to leave out.
    pub disabled_rules: Vec<String>,
    /// A cost profile to use in place of the GPU's own.
    pub cost_file: Option<PathBuf>,
    /// Costs to override, each as `KEY=VALUE`.
    pub costs: Vec<String>,
    /// What the caller promises and the compiler cannot prove.
    pub assume: Vec<Assumption>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            arch: None,
            ptx: None,
            triple: None,
            level: 3,
            emit: Emit::Ptx,
            stock: false,
            whole_program: false,
            link: Vec::new(),
            rules: Vec::new(),
            default_rules: true,
            disabled_rules: Vec::new(),
            cost_file: None,
            costs: Vec::new(),
            assume: Vec::new(),
        }
    }
}

/// The kind of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(clap::ValueEnum))]
pub enum Emit {
    /// PTX assembly
    Ptx,
    /// The lowered module as text, ready for llc
    LlvmIr,
    /// The lowered module as bitcode, ready for llc
    LlvmBc,
}

/// A promise about the program. If it is false, the output may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Assumption {
    /// Every pointer argument of a kernel behaves as if it were __restrict__
    NoAlias,
    /// What any helper, inlined or called, only reads through __restrict__ is never written in the launch
    ScopedRestrict,
}
