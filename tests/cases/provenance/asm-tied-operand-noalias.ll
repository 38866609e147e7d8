; An empty asm hands a restrict pointer back through a tied operand, and the kernel writes through the result. Right: the load is coherent.
; EXPECT: nc=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr noalias %a, ptr noalias %out) { 
 %r = call ptr asm sideeffect "", "=l,0"(ptr %a)
 store i32 1, ptr %r
 %y = load i32, ptr %a
 store i32 %y, ptr %out
 ret void }
