; Inline asm writes through an address that it is given in a double. Right: the load of that memory is coherent.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr noalias %out, ptr %a) { 
 %i = ptrtoint ptr %a to i64
 %d = bitcast i64 %i to double
 call void asm sideeffect "st.global.u32 [$0], 1;", "d,~{memory}"(double %d)
 %y = load i32, ptr %a
 store i32 %y, ptr %out
 ret void }
