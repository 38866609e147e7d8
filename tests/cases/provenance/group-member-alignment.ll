; A returned struct holds a 16-aligned global pointer and a 4-aligned shared one. Right: the shared store is not widened.
; LACKS: st\.shared\.v[24]
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [16 x i32] undef, align 16
define internal {ptr, ptr addrspace(3)} @mk(ptr %a) noinline {
 %g = insertvalue {ptr, ptr addrspace(3)} poison, ptr %a, 0
 %h = insertvalue {ptr, ptr addrspace(3)} %g, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @s, i64 4), 1
 ret {ptr, ptr addrspace(3)} %h }
define ptx_kernel void @k(ptr align 16 %a, ptr %out) {
 %g = call {ptr, ptr addrspace(3)} @mk(ptr %a)
 %p = extractvalue {ptr, ptr addrspace(3)} %g, 1
 %v = load <4 x i32>, ptr %a, align 4
 store <4 x i32> %v, ptr addrspace(3) %p, align 4
 %x = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @s, i64 8)
 store i32 %x, ptr %out
 ret void }
