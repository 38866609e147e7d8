; Inline asm writes through a register of its own plus an immediate operand of 0. Right: the later load is coherent.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %a, ptr noalias %out) {
 call void asm sideeffect "{ .reg .u64 t; cvta.to.global.u64 t, $0; st.global.u32 [t+$1], 1; }", "l,n,~{memory}"(ptr %a, i32 0)
 %y = load i32, ptr %a
 store i32 %y, ptr %out
 ret void }
