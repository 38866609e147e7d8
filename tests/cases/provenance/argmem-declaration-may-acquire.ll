; An external function that touches only its argument may be a lock, as it lacks nosync. Right: no load after it is inferred non-coherent.
; RUN: no
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"
declare void @lock(ptr captures(none)) memory(argmem: readwrite)
define ptx_kernel void @k(ptr %in, ptr noalias %out, ptr noalias %l) { call void @lock(ptr %l)
 %x = load i32, ptr %in
 store i32 %x, ptr %out
 ret void }
