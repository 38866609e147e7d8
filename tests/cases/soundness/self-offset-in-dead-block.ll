; A block that nothing reaches copies from a pointer that is an offset from itself. Right: it compiles.
; EXPECT: stack=0 local=0
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, ptr byval([4 x i32]) align 4 %a, i32 %i) {
  %s = alloca [4 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %a, i64 16, i1 false)
  %at = getelementptr i32, ptr %s, i32 %i
  %v = load i32, ptr %at
  store i32 %v, ptr %out
  ret void
dead:
  %p = getelementptr i8, ptr %p, i64 16
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 16, i1 false)
  br label %dead
}
