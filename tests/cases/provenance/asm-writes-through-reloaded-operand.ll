; Inline asm replaces a tied operand by a pointer that it loads, and writes there. Right: other memory is read coherently.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr noalias %tab, ptr %a, ptr noalias %out) {
 %r = call ptr asm sideeffect "ld.u64 $0, [$0]; st.u32 [$0], 1;", "=l,0,~{memory}"(ptr %tab)
 %y = load i32, ptr %a
 store i32 %y, ptr %out
 ret void }
