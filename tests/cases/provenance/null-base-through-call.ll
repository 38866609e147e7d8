; A callee adds an absolute address to a null base and writes there. Right: the later load of that memory is coherent.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"
define internal void @put(ptr %base, i64 %off) noinline { %p = getelementptr i8, ptr %base, i64 %off
 store i32 5, ptr %p
 ret void }
define ptx_kernel void @k(ptr %a, ptr noalias %out) { %i = ptrtoint ptr %a to i64
 call void @put(ptr null, i64 %i)
 %x = load i32, ptr %a
 store i32 %x, ptr %out
 ret void }
