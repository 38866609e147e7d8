; A recursive walk of a tree reads a by-value argument of the kernel by reference. Right: every level reads it with ld.param::entry.
; EXPECT: generic=0 cvta_param=0
target triple = "nvptx64-nvidia-cuda"
define internal i32 @walk(ptr %node, ptr %t, i32 %d) noinline { e: %z = icmp eq ptr %node, null
 br i1 %z, label %a, label %b
a: ret i32 0
b: %j = and i32 %d, 7
 %p = getelementptr i32, ptr %t, i32 %j
 %x = load i32, ptr %p
 %n = add i32 %d, 1
 %left = load ptr, ptr %node
 %l = call i32 @walk(ptr %left, ptr %t, i32 %n)
 %at = getelementptr i8, ptr %node, i64 8
 %right = load ptr, ptr %at
 %r = call i32 @walk(ptr %right, ptr %t, i32 %n)
 %m = mul i32 %l, %r
 %y = add i32 %m, %x
 ret i32 %y }
define ptx_kernel void @k(ptr byval([8 x i32]) align 4 %a, ptr %root, ptr noalias %out) {
 %x = call i32 @walk(ptr %root, ptr %a, i32 0)
 store i32 %x, ptr %out
 ret void }
