; Moves a written argument to the output. Right: the bytes arrive; LLVM drops a long memmove between two named spaces.
; EXPECT: generic=0
; HAS: st\.global
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr byval([32 x i64]) align 8 %a, i32 %n) {
  %p = getelementptr inbounds i64, ptr %a, i32 %n
  store i64 5, ptr %p
  call void @llvm.memmove.p0.p0.i64(ptr align 8 %out, ptr align 8 %a, i64 256, i1 false)
  ret void
}

declare void @llvm.memmove.p0.p0.i64(ptr,ptr,i64,i1)
