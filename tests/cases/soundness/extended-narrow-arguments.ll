; Integers of under 8 bits that are marked as extended, as clang marks a _BitInt(4).
; Right: each is read from its own byte, and not from its neighbour's too.
; ARGS: -O0
; LACKS: _param_\d\+1\]
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @levels(ptr %out, i4 zeroext %a, i7 signext %b, i8 %c) {
  %x = zext i4 %a to i32
  %y = sext i7 %b to i32
  %z = zext i8 %c to i32
  %xy = mul i32 %x, %y
  %sum = add i32 %xy, %z
  store i32 %sum, ptr %out
  ret void
}
