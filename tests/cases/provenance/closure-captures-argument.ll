; A closure on the stack holds the address of a by-value argument, and its body only reads through it. Right: only the closure is on the stack.
; EXPECT: stack<=8
target triple = "nvptx64-nvidia-cuda"
define internal void @body(ptr %c, i32 %i) noinline { %s = load ptr, ptr %c
 %p = getelementptr i8, ptr %s, i64 8
 %x = load i32, ptr %p
 %o = load ptr, ptr %s
 store i32 %x, ptr %o
 ret void }
define ptx_kernel void @k(ptr byval({ptr, [30 x i32]}) align 8 %a, i32 %i) { %c = alloca ptr
 store ptr %a, ptr %c
 call void @body(ptr %c, i32 %i)
 ret void }
