; Pointers go through llvm.ptrmask and freeze on their way to a callee. Right: they keep their spaces.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [64 x i32] undef
define internal void @fill(ptr %p, ptr %q) noinline { store i32 1, ptr %p
 store i32 2, ptr %q
 ret void }
define ptx_kernel void @k(ptr %out) { %e = getelementptr i8, ptr %out, i64 15
 %p = call ptr @llvm.ptrmask.p0.i64(ptr %e, i64 -16)
 %q = freeze ptr addrspacecast (ptr addrspace(3) @s to ptr)
 call void @fill(ptr %p, ptr %q)
 ret void }
