; A device function hands its own by-value argument to a helper that writes it. Right: the helper knows that the address is local.
; EXPECT: generic=0
target triple = "nvptx64-nvidia-cuda"
define internal void @bump(ptr %s, i32 %i) noinline { %p = getelementptr i32, ptr %s, i32 %i
 %x = load i32, ptr %p
 %y = add i32 %x, 1
 store i32 %y, ptr %p
 ret void }
define internal i32 @f(ptr byval([4 x i32]) align 4 %s, i32 %i) noinline { call void @bump(ptr %s, i32 %i)
 %x = load i32, ptr %s
 ret i32 %x }
define ptx_kernel void @k(ptr byval([4 x i32]) align 4 %a, ptr %out, i32 %i) { %j = and i32 %i, 3
 %x = call i32 @f(ptr byval([4 x i32]) align 4 %a, i32 %j)
 store i32 %x, ptr %out
 ret void }
