; Inline asm stores a shared address below the pointer that it is given. Right: the pointer read back from there is not taken as global.
; LACKS: ld\.global
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [4 x i32] undef
define ptx_kernel void @k(ptr %out, ptr %g) {
 %v = alloca [2 x ptr]
 store ptr %g, ptr %v
 %e = getelementptr i8, ptr %v, i64 8
 store i32 3, ptr addrspace(3) @s
 call void asm sideeffect "st.u64 [$0+-8], $1;", "l,l,~{memory}"(ptr %e, ptr addrspacecast (ptr addrspace(3) @s to ptr))
 %p = load ptr, ptr %v
 %x = load i32, ptr %p
 store i32 %x, ptr %out
 ret void }
