//! Writes a random kernel in CUDA that needs no header.
//!
//! Each thread writes only its own variables, and its own rows of global and shared memory.

mod calls;
mod places;
mod signature;
mod statements;
mod types;
mod writer;

use super::dice::Dice;
use crate::compiler::target::Target;
use writer::Writer;

const PRELUDE: &str = "\
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(threads) __attribute__((launch_bounds(threads)))
#define TID ((unsigned)__nvvm_read_ptx_sreg_tid_x())
#define NTID ((unsigned)__nvvm_read_ptx_sreg_ntid_x())
#define BLOCK ((unsigned)__nvvm_read_ptx_sreg_ctaid_x())
#define THREAD (BLOCK * NTID + TID)
typedef unsigned long long Sum;
typedef unsigned Row[4];
typedef const Row *Input;
typedef Row *Output;
template <class F> __device__ __attribute__((noinline)) Sum apply(F f, unsigned n) { return f(n); }
";

pub(super) fn write(dice: &mut Dice, target: &Target) -> String {
    let mut writer = Writer::new(dice, target);
    let kernel = writer.kernel();
    format!("{PRELUDE}{}\n{kernel}", writer.declarations)
}
