; An external function fills in a pointer through its argument. Right: it may be shared, so the load stays generic.
; RUN: no
; LACKS: ld\.global
target triple = "nvptx64-nvidia-cuda"
declare void @scratch(ptr captures(none)) memory(argmem: write)
define ptx_kernel void @k(ptr %out) { %v = alloca ptr
 call void @scratch(ptr %v)
 %p = load ptr, ptr %v
 %x = load i32, ptr %p
 store i32 %x, ptr %out
 ret void }
