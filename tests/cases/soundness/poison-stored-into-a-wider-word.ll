; Writes a slot as one 64-bit word, puts poison in its low half, and copies it out.
; Right: the high half is still 5.
; HAS: st\.global\.b(32|64)
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %slot = alloca i64, align 8
  store i64 21474836480, ptr %slot, align 8
  store i32 poison, ptr %slot, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %slot, i64 8, i1 false)
  store i32 1, ptr %out, align 8
  ret void
}
