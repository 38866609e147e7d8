; An empty asm hands a shared address back through a tied operand, and it is stored in global memory. Right: pointers loaded from there stay generic.
; EXPECT: generic=1
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [4 x i32] undef
define ptx_kernel void @k(ptr %tab, ptr %out, i64 %i) { 
 %r = call ptr asm sideeffect "", "=l,0"(ptr addrspacecast (ptr addrspace(3) @s to ptr))
 store ptr %r, ptr %tab
 %a = getelementptr ptr, ptr %tab, i64 %i
 %p = load ptr, ptr %a
 %y = load i32, ptr %p
 store i32 %y, ptr %out
 ret void }
