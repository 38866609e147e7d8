; A const temporary, marked with llvm.invariant.start, mirrors an argument. Right: no copy.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([8 x i32]) align 4 %a, i32 %i) {
  %m = alloca [8 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %m, ptr align 4 %a, i64 32, i1 false)
  %t = call ptr @llvm.invariant.start.p0(i64 32, ptr %m)
  %q = getelementptr inbounds i32, ptr %m, i32 %i
  %v = load i32, ptr %q
  store i32 %v, ptr %out
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr,ptr,i64,i1)
