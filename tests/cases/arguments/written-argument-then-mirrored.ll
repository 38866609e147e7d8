; Writes one field, copies the whole argument to a temporary, and indexes the untouched array. Right: no copy.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval({i64, [32 x i64]}) align 8 %a, i64 %n) {
  %m = alloca {i64, [32 x i64]}
  store i64 %n, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %m, ptr align 8 %a, i64 264, i1 false)
  %j = and i64 %n, 31
  %p = getelementptr inbounds {i64, [32 x i64]}, ptr %m, i64 0, i32 1, i64 %j
  %v = load i64, ptr %p
  store i64 %v, ptr %out
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr,ptr,i64,i1)
