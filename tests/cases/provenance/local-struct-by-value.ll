; A stack slot goes by value to a function that only hands it on to a reader. Right: the reader knows that it is local, and there is one copy of the bytes.
; EXPECT: generic=0 stack<=128
target triple = "nvptx64-nvidia-cuda"
define internal i32 @rd(ptr %s, i32 %i) noinline { %p = getelementptr i32, ptr %s, i32 %i
 %x = load i32, ptr %p
 ret i32 %x }
define internal i32 @f(ptr byval([32 x i32]) align 4 %s, i32 %i) noinline { %x = call i32 @rd(ptr %s, i32 %i)
 ret i32 %x }
define ptx_kernel void @k(ptr %in, ptr %out, i32 %i) { %j = and i32 %i, 3
 %a = alloca [32 x i32]
 call void @llvm.memcpy.p0.p0.i64(ptr align 4 %a, ptr align 4 %in, i64 128, i1 false)
 %x = call i32 @f(ptr byval([32 x i32]) align 4 %a, i32 %j)
 store i32 %x, ptr %out
 ret void }
