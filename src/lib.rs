//! ptxsat compiles NVPTX LLVM IR to PTX.
#![allow(dead_code, unused_imports)]

mod cost;
mod extract;
mod diagnostic;
mod llvm;
mod optimise;
mod rules;
mod target;
