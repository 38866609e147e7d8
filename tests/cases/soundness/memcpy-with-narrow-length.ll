; Copies 128 bytes or more, with a length of type i8. Right: the length is unsigned.
; LACKS: cvt\.s64\.s8
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([64 x i32]) align 4 %a, ptr %o, i8 %n) {
  %m = or i8 %n, 128
  call void @llvm.memcpy.p0.p0.i8(ptr align 4 %o, ptr align 4 %a, i8 %m, i1 false)
  ret void
}
