; The only write goes through a restrict pointer that a helper returns in a span. Right: the input is read non-coherently.
; EXPECT: nc=1
target triple = "nvptx64-nvidia-cuda"
define internal {ptr, i64} @sub(ptr %p, i64 %n) noinline { %g = insertvalue {ptr, i64} poison, ptr %p, 0
 %h = insertvalue {ptr, i64} %g, i64 4, 1
 ret {ptr, i64} %h }
define ptx_kernel void @k(ptr %in, ptr noalias %out) { %g = call {ptr, i64} @sub(ptr %out, i64 4)
 %p = extractvalue {ptr, i64} %g, 0
 %x = load i32, ptr %in
 store i32 %x, ptr %p
 ret void }
