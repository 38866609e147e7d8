; A by-value argument holds vectors of 4-bit lanes. Right: its first byte is read in place.
; EXPECT: stack=0 local=0 generic=0
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @first_byte(ptr %out, ptr byval([4 x <3 x i4>]) align 2 %lanes) {
  %byte = load i8, ptr %lanes
  store i8 %byte, ptr %out
  ret void
}
