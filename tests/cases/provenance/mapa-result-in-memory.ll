; The result of mapa goes through a stack slot to a callee. Right: it is an address in cluster shared memory, and is not read as global.
; RUN: no
; LACKS: ld\.global
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [4 x i32] undef
define internal i32 @get(ptr %v) noinline { %p = load ptr, ptr %v
 %x = load i32, ptr %p
 ret i32 %x }
define ptx_kernel void @k(ptr %out) { %v = alloca ptr
 %r = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @s to ptr), i32 1)
 store ptr %r, ptr %v
 %x = call i32 @get(ptr %v)
 store i32 %x, ptr %out
 ret void }
