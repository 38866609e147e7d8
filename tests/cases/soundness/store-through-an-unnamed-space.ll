; A store goes through address space 2, which LLVM prints as generic. Right: a later load is coherent.
; EXPECT: nc=0
; RUN: no
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr addrspace(2) %o, ptr noalias %r) {
  store i32 1, ptr addrspace(2) %o
  %v = load i32, ptr %in
  store i32 %v, ptr %r
  ret void
}
