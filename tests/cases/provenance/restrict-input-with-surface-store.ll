; A kernel reads a restrict, read-only argument and writes a surface. Right: the load is non-coherent, as with llc.
; RUN: no
; EXPECT: nc=1
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr noalias readonly %in, i64 %surf) { %x = load i32, ptr %in
 call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %surf, i32 0, i32 %x)
 ret void }
