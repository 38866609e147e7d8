; A kernel acquires a flag, then reads a restrict argument that is not marked read-only. Right: the load is coherent, as with llc.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr noalias %data, ptr %flag, ptr %out) { %f = load atomic i32, ptr %flag acquire, align 4
 %x = load i32, ptr %data
 store i32 %x, ptr %out
 ret void }
