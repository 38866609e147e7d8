; A callee asks whether its by-value argument is in local memory. Right: it is, so the argument is not shared with the kernel parameter.
; LACKS: cvta\.param
target triple = "nvptx64-nvidia-cuda"
define internal i32 @f(ptr byval([4 x i32]) align 4 %s) noinline { %l = call i1 @llvm.nvvm.isspacep.local(ptr %s)
 %x = load i32, ptr %s
 %r = select i1 %l, i32 %x, i32 0
 ret i32 %r }
define ptx_kernel void @k(ptr byval([4 x i32]) align 4 %a, ptr %out) { %x = call i32 @f(ptr byval([4 x i32]) align 4 %a)
 store i32 %x, ptr %out
 ret void }
