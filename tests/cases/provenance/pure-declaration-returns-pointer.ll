; An external function that touches no memory returns a pointer, which goes through a stack slot. Right: it may be shared, so the load stays generic.
; RUN: no
; LACKS: ld\.global
target triple = "nvptx64-nvidia-cuda"
declare ptr @scratch() memory(none)
define internal i32 @get(ptr %v) noinline { %p = load ptr, ptr %v
 %x = load i32, ptr %p
 ret i32 %x }
define ptx_kernel void @k(ptr %out) { %v = alloca ptr
 %r = call ptr @scratch()
 store ptr %r, ptr %v
 %x = call i32 @get(ptr %v)
 store i32 %x, ptr %out
 ret void }
