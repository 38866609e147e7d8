; A memset fills one field of the argument with poison, and the struct is copied out.
; Right: %n and the launched third field still reach %out.
; HAS: ld\.param\.\w+\s+%\w+, \[k_param_2\]
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval({i16,i16,i32}) align 8 %s, ptr %out, i16 %n) {
  call void @llvm.memset.p0.i64(ptr %s, i8 poison, i64 2, i1 false)
  %f = getelementptr i8, ptr %s, i64 2
  store i16 %n, ptr %f
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %s, i64 8, i1 false)
  store i16 0, ptr %out
  ret void
}
