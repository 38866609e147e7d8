; Gathers three small arguments in one array by memcpy. Right: it compiles whatever the allocator does with freed memory.
; EXPECT: stack<=48 generic=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, ptr byval([4 x i32]) align 4 %a, ptr byval([4 x i32]) align 4 %b, ptr byval([4 x i32]) align 4 %c, i32 %i) {
  %m = alloca [12 x i32]
  %m1 = getelementptr i8, ptr %m, i64 16
  %m2 = getelementptr i8, ptr %m, i64 32
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %m, ptr align 4 %a, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %m1, ptr align 4 %b, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %m2, ptr align 4 %c, i64 16, i1 false)
  %j = urem i32 %i, 12
  %p = getelementptr i32, ptr %m, i32 %j
  %v = load i32, ptr %p
  store i32 %v, ptr %out
  ret void
}
