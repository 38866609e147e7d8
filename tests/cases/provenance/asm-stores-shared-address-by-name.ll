; Inline asm with no operands stores a generic shared address in a variable. Right: the pointer loaded from it stays generic.
; EXPECT: generic=1 nc=0
target triple = "nvptx64-nvidia-cuda"
@s = internal addrspace(3) global [4 x i32] undef
@t = internal addrspace(3) global ptr undef
define ptx_kernel void @k(ptr noalias %out) { 
 call void asm sideeffect "{ .reg .u64 x; cvta.shared.u64 x, s; st.shared.u64 [t], x; }", "~{memory}"()
 store volatile i32 1, ptr addrspace(3) @s
 %p = load ptr, ptr addrspace(3) @t
 %y = load i32, ptr %p
 store i32 %y, ptr %out
 ret void }
