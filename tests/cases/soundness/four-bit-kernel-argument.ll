; A kernel takes a 4-bit integer, as a Zig u4 or a C _BitInt(4) can be.
; Right: the parameter is declared as a byte, since PTX has no narrower type.
; HAS: \.param \.[ub]8 level_param_1
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @level(ptr %out, i4 %n) {
  %wide = zext i4 %n to i32
  store i32 %wide, ptr %out, align 4
  ret void
}
