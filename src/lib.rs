//! ptxsat compiles NVPTX LLVM IR to PTX.
