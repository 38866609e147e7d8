; `alignstack(4)` declares a by-value table of vectors with 4 bytes of alignment, which puts it at
; byte 12. The load claims 4 too. Right: no read of the table claims more than that.
; HAS: \.param \.align 4 \.b8 low_param_2\[64\]
; LACKS: ld\.param\.v[24]
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @low(ptr %out, i32 %n, ptr byval([4 x <4 x i32>]) alignstack(4) %table) {
  %index = and i32 %n, 3
  %entry = getelementptr <4 x i32>, ptr %table, i32 %index
  %words = load <4 x i32>, ptr %entry, align 4
  store <4 x i32> %words, ptr %out, align 4
  ret void
}
