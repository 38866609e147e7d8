; An internal kernel takes a half and a bfloat, which LLVM declares as arrays of bytes.
; Right: they keep their alignment of 2.
; LACKS: \.align 16
target triple = "nvptx64-nvidia-cuda"

define internal ptx_kernel void @k(i8 %c, half %h, bfloat %b, ptr %o) {
  store half %h, ptr %o
  %q = getelementptr i8, ptr %o, i64 2
  store bfloat %b, ptr %q
  ret void
}
