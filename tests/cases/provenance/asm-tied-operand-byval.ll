; An empty asm hands the address of a by-value argument back, and the kernel writes through it. Right: the argument is copied, and the load sees the write.
; LACKS: cvta\.param
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr byval([4 x i32]) align 4 %a, ptr %out) { 
 %r = call ptr asm sideeffect "", "=l,0"(ptr %a)
 store i32 1, ptr %r
 %y = load i32, ptr %a
 store i32 %y, ptr %out
 ret void }
