; The distance between two shared pointers is stored in global memory. Right: no address leaks, so the loaded pointer is global.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [64 x i32] undef
define ptx_kernel void @k(ptr %views, ptr %out, i32 %i) { %j = and i32 %i, 63
 %e = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @s to ptr), i32 %j
 %a = ptrtoint ptr %e to i64
 %d = sub i64 %a, ptrtoint (ptr addrspacecast (ptr addrspace(3) @s to ptr) to i64)
 %t = trunc i64 %d to i32
 %p = load ptr, ptr %views
 store i32 %t, ptr %p
 ret void }
