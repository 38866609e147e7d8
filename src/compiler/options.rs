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
    /// Print a large module in parts, side by side. The machine code is the same either way.
    pub split: bool,
    /// Drop what no kernel reaches, and hide the other device functions.
    pub whole_program: bool,
    /// Symbols to keep beside the kernels. Any makes this a whole program, in which every other
    /// function and variable is hidden.
    pub export: Vec<String>,
    /// Run LLVM's optimiser, at [`level`](Self::level), after linking.
    pub optimise: bool,
    /// Modules or archives from which to take the definitions that the input lacks.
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
    /// Which multiplies and adds may be fused: llc's `-fp-contract`.
    pub fp_contract: FpContract,
    /// llc's `-nvptx-fma-level`. Above 0, LLVM also fuses some operations that lack `contract`, and
    /// lets ptxas fuse the rest.
    pub fma_level: Option<u32>,
    /// How to divide `float`s: llc's `-nvptx-prec-divf32`. By default, as each one's flags allow.
    pub division: Option<Division>,
    /// Whether square roots of `float`s are precise: llc's `-nvptx-prec-sqrtf32`. It also decides
    /// for a linked libdevice, whose own default is approximate.
    pub precise_sqrt: Option<bool>,
    /// Answers to `__nvvm_reflect`, such as `("__CUDA_FTZ", 1)`: llc's `-nvvm-reflect-add`.
    pub reflect: Vec<(String, u32)>,
    /// Give pointers to shared, constant and local memory 32 bits, whatever the module's layout.
    pub(crate) short_pointers: bool,
    /// The process ends after this compilation, so the module is not worth freeing.
    pub(crate) is_last: bool,
    /// The words of `-mllvm`.
    pub(crate) for_llvm: Vec<String>,
}

impl Options {
    pub(crate) fn is_whole_program(&self) -> bool {
        self.whole_program || !self.export.is_empty()
    }

    /// Whether LLVM is to report on its own work, which it does for a whole process and not by thread.
    pub(crate) fn watches_llvm(&self) -> bool {
        const SIGNS: [&str; 10] = [
            "print", "dump", "debug", "view", "time", "stat", "remark", "bisect", "stop-", "start-",
        ];
        self.for_llvm.iter().any(|word| SIGNS.iter().any(|sign| word.contains(sign)))
    }

    /// What has to be said on LLVM's command line, as it cannot be said in the IR.
    pub(crate) fn llvm_options(&self) -> Vec<String> {
        // `contract` does not reach the operations that the back end makes itself.
        let fuses_all = self.fp_contract == FpContract::Fast && self.level > 0;
        let numbers = [
            ("nvptx-fma-level", self.fma_level.or(fuses_all.then_some(2))),
            ("nvptx-prec-divf32", self.division.map(|division| division as u32)),
            ("nvptx-prec-sqrtf32", self.precise_sqrt.map(u32::from)),
        ];
        let numbers =
            numbers.into_iter().filter_map(|(name, value)| Some(format!("-{name}={}", value?)));
        let answers =
            self.reflect.iter().map(|(name, value)| format!("-nvvm-reflect-add={name}={value}"));
        self.for_llvm.iter().cloned().chain(numbers).chain(answers).collect()
    }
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
            split: true,
            whole_program: false,
            export: Vec::new(),
            optimise: false,
            link: Vec::new(),
            rules: Vec::new(),
            default_rules: true,
            disabled_rules: Vec::new(),
            cost_file: None,
            costs: Vec::new(),
            assume: Vec::new(),
            fp_contract: FpContract::On,
            fma_level: None,
            division: None,
            precise_sqrt: None,
            reflect: Vec::new(),
            short_pointers: false,
            is_last: false,
            for_llvm: Vec::new(),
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

/// Which multiplies and adds may be fused. Those that the IR marks `contract` always may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum FpContract {
    /// Any
    Fast,
    /// Those of llvm.fmuladd, and those marked contract
    On,
    /// Only those marked contract
    Off,
}

/// The instruction that divides `float`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "tools", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Division {
    /// div.approx
    #[cfg_attr(feature = "tools", value(name = "0"))]
    Approximate = 0,
    /// div.full, which is within 2 ulp over the full range
    #[cfg_attr(feature = "tools", value(name = "1"))]
    FullRange = 1,
    /// div.rn, as IEEE 754 has it
    #[cfg_attr(feature = "tools", value(name = "2"))]
    Precise = 2,
    /// div.rn, which keeps subnormals even where the function flushes them
    #[cfg_attr(feature = "tools", value(name = "3"))]
    PreciseWithSubnormals = 3,
}
