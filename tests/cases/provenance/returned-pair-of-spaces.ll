; A helper returns a struct of a shared and a global pointer. Right: each keeps its space.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [64 x i32] undef
define internal {ptr, ptr} @both(ptr %a, ptr %b) noinline { %g = insertvalue {ptr, ptr} poison, ptr %a, 0
 %h = insertvalue {ptr, ptr} %g, ptr %b, 1
 ret {ptr, ptr} %h }
define ptx_kernel void @k(ptr %out) { %g = call {ptr, ptr} @both(ptr addrspacecast (ptr addrspace(3) @s to ptr), ptr %out)
 %a = extractvalue {ptr, ptr} %g, 0
 %b = extractvalue {ptr, ptr} %g, 1
 store i32 1, ptr %a
 store i32 2, ptr %b
 ret void }
