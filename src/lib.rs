//! ptxsat compiles NVPTX LLVM IR to PTX. It decides how all of a kernel's arguments and pointers
//! are accessed together, with an e-graph and a cost model, and leaves the rest to LLVM.
//!
//! ```
//! let ir = "define ptx_kernel void @fill(ptr %out) {
//!             store i32 42, ptr %out
//!             ret void
//!           }";
//! let mut options = ptxsat::Options::default();
//! options.arch = Some("sm_80".into());
//!
//! let ptx = String::from_utf8(ptxsat::compile("fill.ll", ir.as_bytes(), &options)?.bytes)?;
//! assert!(ptx.contains(".target sm_80") && ptx.contains("st.global"));
//!
//! let error = ptxsat::compile("bad.ll", b"define oops", &options).unwrap_err();
//! assert!(error.to_string().contains("bad.ll:1:8"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(unsafe_code)]
// The compiler offers the tools more than `compile` needs. The default build checks for dead code.
#![cfg_attr(not(feature = "tools"), allow(dead_code, unused_imports))]

mod base;
#[cfg(feature = "tools")]
#[doc(hidden)]
pub mod cli;
mod compiler;
#[allow(unsafe_code)]
mod llvm;
#[cfg(feature = "tools")]
mod tools;

pub use base::Error;
pub use compiler::options::{Assumption, Division, Emit, FpContract, Options};
pub use compiler::{pipeline::Output, session::compile};
