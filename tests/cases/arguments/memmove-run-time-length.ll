; Moves a run-time number of bytes from an argument to the output. Right: the bytes arrive.
; HAS: st\.global
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([32 x i64]) align 8 %a, i32 %n) {
  %bytes = zext i32 %n to i64
  call void @llvm.memmove.p0.p0.i64(ptr align 8 %out, ptr align 8 %a, i64 %bytes, i1 false)
  ret void
}

declare void @llvm.memmove.p0.p0.i64(ptr,ptr,i64,i1)
