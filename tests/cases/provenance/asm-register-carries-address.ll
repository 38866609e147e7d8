; One asm statement keeps a shared address in a named register, and another hands it back. Right: pointers loaded from where it is stored stay generic.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [4 x i32] undef
define ptx_kernel void @k(ptr %out, ptr %tab, i64 %i) {
 call void asm sideeffect ".reg .u64 keep; mov.u64 keep, $0;", "l"(ptr addrspacecast (ptr addrspace(3) @s to ptr))
 %r = call ptr asm sideeffect "mov.u64 $0, keep;", "=l"()
 store ptr %r, ptr %tab
 %a = getelementptr ptr, ptr %tab, i64 %i
 %p = load ptr, ptr %a
 %x = load i32, ptr %p
 store i32 %x, ptr %out
 ret void }
